"""ufo says what it leaves unchecked, and does not exit 0 where it should have checked."""

import contextlib
import itertools
import shutil
import socket

from findings import FindingsTest, statuses
from harness import CASES, PROGRAMS, UfoTest

AS_NOBODY = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"


class CutShortTest(FindingsTest):
    def test_a_command_that_was_stopped_says_so(self):
        report = self.check(
            "--no-confirm", "--duration=1", "sh", "-c", "./program; sleep 100", status=None
        )
        self.assertIn("stopped before it ended", self.last.stderr)
        self.assertIn("stopped before it ended", str(report["warnings"]))
        self.assertTrue(report["checked"][0]["stopped"])
        merged = self.call("ufo", "merge", "report.json", status=None)
        self.assertIn("stopped before it ended", merged.stderr)

    def test_a_command_that_ended_does_not(self):
        report = self.check("--no-confirm", "--duration=100", self.program, status=66)
        self.assertEqual((report["warnings"], report["checked"][0]["stopped"]), ([], False))

    def test_a_signal_between_the_command_and_its_analysis(self):
        """strace sends it as ufo removes the folder of trace buffers."""
        outputs = "--json", "report.json", "--sarif", "report.sarif", "--html", "report.html"
        for name in "TERM", "INT":
            with self.subTest(name):
                self.forget_runs()
                shutil.rmtree(self.folder / "ufo.trace", ignore_errors=True)
                inject = f"--inject=rmdir:signal={name}"
                strace = "strace", "-o", "log", "--trace=rmdir", inject
                env = {"ASAN_OPTIONS": "detect_leaks=0"}
                result = self.call(
                    *strace, "ufo", "run", *outputs, self.program, status=125, env=env
                )
                self.assertIn("a signal left", result.stderr)
                self.assertTrue(self.read("report.json")["stats"]["interrupted"])
                self.assertEqual(self.runs(), 1)
                for path in outputs[1::2]:
                    (self.folder / path).unlink()

    def test_the_last_line_names_the_limit_that_left_a_prediction_untried(self):
        self.check("--max-reruns=0", self.program)
        self.assertIn("--max-reruns left 1 prediction", self.last.stderr.splitlines()[-1])
        self.check("--budget=0.5", self.program, "safe")
        self.assertIn("the budget left 1", self.last.stderr.splitlines()[-1])

    def test_the_last_line_names_the_limit_that_ended_a_hold(self):
        self.check("--max-delay=0.1", self.program, "safe")
        self.assertIn("--max-delay cut a hold short", self.last.stderr.splitlines()[-1])


class ConfinedTest(FindingsTest):
    source = PROGRAMS / "verdicts/confined.c"

    def check_confined(self, *words, status):
        """Skips a kind of confinement that this user or this kernel cannot have."""
        self.folder.chmod(0o755)
        command = "sh", "-c", 'exec "$@" 3>>confined.runs', "sh", *words
        if self.call(*command, status=None).returncode:
            self.skipTest("it is refused here")
        self.forget_runs()
        return self.check("--", *command, status=status)

    def test_a_process_that_confines_itself_is_checked(self):
        for how, fork in itertools.product(["user", "chroot", "landlock"], [[], ["fork"]]):
            with self.subTest(how, fork=fork):
                report = self.check_confined("./program", how, *fork, status=66)
                self.assert_found(report, "confirmed")
                self.assertEqual(report["warnings"], [])
                self.assertEqual((self.folder / "ufo.trace").stat().st_mode & 0o777, 0o700)

    def test_a_program_that_another_user_runs_is_checked(self):
        for clearing in [], ["env", "-i"]:
            with self.subTest(clearing):
                report = self.check_confined(*AS_NOBODY, *clearing, "./program", "none", status=66)
                self.assert_found(report, "confirmed")

    def test_one_that_cannot_be_recorded_does_not_pass(self):
        for fork in [], ["fork"]:
            with self.subTest(fork):
                report = self.check_confined("./program", "descriptors", *fork, status=125)
                self.assertTrue(report["checked"][0]["denied"])
                self.assertIn("descriptors free", self.last.stderr)
                self.assertNotIn("disk", self.last.stderr)
                self.call("ufo", "merge", "report.json", status=125)

    def test_ufo_gives_no_file_to_a_process_outside_the_command(self):
        ufo = self.start("ufo", "record", "sh", "-c", "touch started; sleep 100")
        self.wait_until((self.folder / "started").exists)
        with socket.socket(socket.AF_UNIX) as stranger:
            stranger.connect(f"\0ufo-broker-{ufo.pid}")
            with contextlib.suppress(ConnectionError):
                stranger.send(b"\0")
                self.assertEqual(socket.recv_fds(stranger, 1, 1)[:2], (b"", []))
        ufo.terminate()
        ufo.wait()


class EverythingIsTriedTest(FindingsTest):
    source = PROGRAMS / "verdicts/real_bug_last.c"

    def test_false_predictions_do_not_use_up_the_reruns(self):
        report = self.check("--fail-fast", self.program, status=66)
        self.assert_found(report, "confirmed")
        self.assertEqual(len(report["unconfirmed"]), 12)

    def test_an_undecided_candidate_gets_a_rerun(self):
        """Only the solver can decide this one, and it gives no answer."""
        program = self.build(CASES / "core/same_value_other_write.bug.c")
        self.call(
            "cc", "-shared", "-fPIC", PROGRAMS / "generated/faulty_solver.c", "-o", "faulty.so"
        )
        env = {
            "LD_PRELOAD": str(self.folder / "faulty.so"),
            "SOLVER_FAULT": "shrug",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        report = self.check("--exact", program, env=env, status=66)
        if statuses(report) == ["observed"]:
            self.skipTest("the machine stalled a thread, and the bug happened unaided")
        self.assertEqual((statuses(report), report["stats"]["undecided"]), (["confirmed"], 1))

    def test_a_counter_in_an_allocation_wrapper_hides_nothing(self):
        report = self.check(self.build("verdicts/counted_allocations.c"), status=66)
        self.assertEqual(len(report["findings"]), 1)


class HiddenHeapTest(UfoTest):
    def test_threads_and_no_free(self):
        self.assertIn(
            "no free was seen", str(self.check(self.build("verdicts/own_allocator.c"))["warnings"])
        )

    def assert_refused(self, program):
        self.assertTrue(self.check(program, status=125)["checked"][0]["own_allocator"])
        self.assertIn("system's allocator", self.last.stderr)

    def test_an_allocator_with_prefixed_names_in_the_program(self):
        for prefix, *flags in ["je_"], ["mi_", "-s", "-fvisibility=hidden"], ["tc_", "-no-pie"]:
            with self.subTest(prefix):
                self.assert_refused(
                    self.build("verdicts/own_allocator.c", f"-DPREFIX={prefix}", *flags)
                )

    def test_the_same_in_a_shared_library(self):
        source = PROGRAMS / "verdicts/own_allocator.c"
        self.call("cc", "-shared", "-fPIC", "-DPREFIX=mi_", "-DALLOCATOR", source, "-o", "mi.so")
        library = "-Wl,--no-as-needed", self.folder / "mi.so"
        for flag in "-fplt", "-fno-plt":
            self.assert_refused(self.build(source, "-DPREFIX=mi_", "-DUSER", flag, *library))
        self.check(self.build(source, *library))  # it is linked, and never called


class BlindSpotsTest(UfoTest):
    def test_each_is_counted_or_named(self):
        (self.folder / "plain.c").write_text("void nothing(void) {}")
        self.call("cc", "-shared", "-fPIC", "plain.c", "-o", "plain.so")
        library = self.folder / "plain.so"
        report = self.check(self.build("verdicts/blind_spots.c", "-Wl,--no-as-needed", library))
        [checked] = report["checked"]
        self.assertEqual(checked["counters"]["unsupported"], 3)
        self.assertIn("does not model: 3", self.last.stderr)
        self.assertGreater(checked["counters"]["skipped"], 0)
        self.assertIn("signal handlers that interrupted", self.last.stderr)
        self.assertEqual(checked["uninstrumented"], [str(library)])
        self.assertIn("being uninstrumented: plain.so", self.last.stderr)

    def test_a_run_that_recorded_nothing(self):
        self.assertIn("nothing was recorded", self.call("ufo", "run", "true", status=125).stderr)
