"""Whatever goes wrong in recording: no false finding, no silent pass, no harm to the program."""

import itertools
import os
import random
import resource
import shutil
import signal

from findings import LATE_USE, FindingsTest, statuses
from harness import PROGRAMS

CALLS_THAT_WRITE = "write", "mkdir", "rename", "fallocate", "fsync"


class RecordingFaultsTest(FindingsTest):
    source = PROGRAMS / "dying.c"

    def assert_nothing_found(self, report):
        self.assertEqual(report["findings"] + report["unconfirmed"], [])

    def assert_cut_short(self, report):
        self.assert_nothing_found(report)
        self.assertGreater(report["stats"]["events"], 0)
        self.assertIn("events were lost", self.last.stderr)

    def test_the_program_dies_at_any_moment(self):
        moments = random.Random(9)
        endings = {"_exit": 9, "abort": 134, "segv": 139, "kill": 137}
        for (how, status), _ in itertools.product(endings.items(), range(4)):
            steps = moments.randrange(1, 5000)
            with self.subTest(how=how, steps=steps):
                report = self.check("--no-confirm", self.program, steps, how, status=status)
                self.assert_nothing_found(report)
                self.assertGreater(report["stats"]["events"], 2 * steps)

    def test_a_bug_before_the_death_is_found(self):
        self.build(LATE_USE, output="buggy")
        report = self.check("sh", "-c", "./buggy; exec ./program 100 kill", status=66)
        self.assertEqual(statuses(report), ["confirmed"])

    def test_a_trace_cut_at_any_size(self):
        sizes = random.Random(9)
        for size in [1024, *(sizes.randrange(2000, 30000) for _ in range(6))]:
            with self.subTest(size):
                limit = f"--max-trace-size={size}"
                report = self.check("--no-confirm", limit, self.program, 1000000, status=125)
                self.assertEqual(self.last.stdout, "1000000\n")
                self.assert_nothing_found(report)
                self.assertIn("events were lost", self.last.stderr)
                self.assert_nothing_found(self.analyze(status=125))

    def test_a_bug_before_the_size_limit_is_found(self):
        self.build(LATE_USE, output="buggy")
        report = self.check(
            "--max-trace-size=20k", "sh", "-c", "./buggy; ./program 999999", status=66
        )
        self.assertEqual(statuses(report), ["confirmed"])
        self.assertIn("events were lost", self.last.stderr)

    def test_busy_threads_do_not_outrun_ufo(self):
        """The events take 320 MB in the trace buffer, and a small part of that in the trace."""
        program = self.build(PROGRAMS / "outrunning.c", output="outrunning")
        one_core = "taskset", "-c", min(os.sched_getaffinity(0))
        result = self.call(*one_core, "ufo", "record", "--max-trace-size=100M", program, 40000)
        self.assertEqual(result.stdout, "4000000\n")
        self.assertRegex(result.stderr, r"101 threads and 80\d{5} events")
        self.assertNotIn("size limit", result.stderr)

    def test_busy_threads_do_not_wait_for_a_killed_ufo(self):
        self.build(PROGRAMS / "outrunning.c", output="outrunning")
        ufo = self.start("ufo", "record", "sh", "-c", "kill -9 $PPID; ./outrunning 6000")
        self.assertEqual(ufo.stdout.read(), "600000\n")

    def kill_ufo_while_recording(self):
        ufo = self.start("ufo", "run", "sh", "-c", "./program 50; kill -9 $PPID; ./program 20000")
        self.assertEqual(ufo.stdout.read(), "50\n20000\n")
        self.assertEqual(ufo.wait(), -signal.SIGKILL)

    def test_ufo_is_killed(self):
        self.kill_ufo_while_recording()
        self.assert_cut_short(self.analyze(status=125))
        self.assertIn("ufo was killed", self.last.stderr)
        self.assertEqual(self.call("ufo", "merge", "analysis.json", status=125).stdout, "")
        self.check(self.program, 10)

    def test_damage_to_the_buffers_that_a_killed_ufo_left(self):
        self.kill_ufo_while_recording()
        spool = max((self.folder / "ufo.trace/spool").iterdir(), key=lambda f: f.stat().st_size)
        intact = spool.read_bytes()
        used = [at for at, byte in enumerate(intact) if byte]
        chance = random.Random(9)
        for attempt in range(24):
            damaged = bytearray(intact[: chance.choice([len(intact), chance.choice(used)]) + 1])
            for at in chance.sample(used[: chance.choice([100, 2000, len(used)])], 3):
                damaged[(at + chance.randrange(4)) % len(damaged)] = chance.randrange(256)
            spool.write_bytes(damaged)
            with self.subTest(attempt):
                result = self.call("ufo", "analyze", "--solver-timeout=1", status=None)
                self.assertIn(result.returncode, [66, 125], result.stderr)

    def test_the_disk_fills(self):
        (self.folder / "disk").mkdir()
        mount = "mount -t tmpfs -o size=$0 none disk"
        if self.call("unshare", "-rm", "sh", "-c", mount, "1m", status=None).returncode:
            self.skipTest("a file system cannot be mounted here")
        script = f"{mount} && ufo run -o disk/trace --json report.json ./program 400000"
        for size in "16k", "64k", "300k", "1m", "3m":
            with self.subTest(size):
                self.last = self.call("unshare", "-rm", "sh", "-c", script, size, status=125)
                self.assertEqual(self.last.stdout, "400000\n")
                self.assertIn("disk", self.last.stderr)
                self.assertNotIn("ufo-cc", self.last.stderr)
        self.assert_cut_short(self.read("report.json"))

    def assert_whole_or_refused(self, result, output):
        """The run of 300 steps was checked in full, or ufo said why not."""
        self.assertIn(result.returncode, [0, 125], result.stderr)
        if result.returncode:
            self.assertRegex(result.stderr, r"ufo: .*\n  \w")
            self.assertIn(result.stdout, output)
        else:
            self.assertEqual(result.stdout, "300\n")
            self.assert_nothing_found(self.read("report.json"))
            self.assertGreater(self.read("report.json")["stats"]["events"], 600)

    def test_descriptors_run_short(self):
        run = "ufo run --json report.json"
        for limit in range(4, 20):
            with self.subTest(ufo=limit):
                script = f"ulimit -n {limit}; exec {run} ./program 300"
                result = self.call("sh", "-c", script, status=None)
                self.assert_whole_or_refused(result, ["", "300\n"])
        self.assertEqual(result.returncode, 0)
        for limit in range(4, 7):
            with self.subTest(program=limit):
                script = f"ulimit -n {limit}; exec ./program 300"
                result = self.call(*run.split(), "sh", "-c", script, status=None)
                self.assert_whole_or_refused(result, ["300\n"])

    def test_address_space_runs_short(self):
        if resource.getrlimit(resource.RLIMIT_AS)[1] != resource.RLIM_INFINITY:
            self.skipTest("address space is limited already")
        run = "ufo", "run", "--json", "report.json", "sh", "-c"
        for megabytes in 80, 120, 190, *range(100, 1300, 100), 1 << 14, 1 << 24:
            with self.subTest(megabytes):
                script = f"ulimit -s 256; ulimit -v {megabytes << 10}; ./program 300; echo $?"
                result = self.call(*run, script, status=None)
                self.assertEqual(result.stdout, "300\n0\n")
                self.assertIn(result.returncode, [0, 125])
                if result.returncode:
                    self.assertIn("ulimit -v", result.stderr)
        self.assertEqual(result.returncode, 0)

    def fail_each_write(self, *command):
        """Yields the result of the command with each of ufo's own writes failing in turn."""
        for call in CALLS_THAT_WRITE:
            for number in itertools.count(1):
                self.forget_runs()
                shutil.rmtree(self.folder / "ufo.trace", ignore_errors=True)
                fault = f"--inject={call}:error=ENOSPC:when={number}"
                strace = "strace", "-o", "log", f"--trace={call}", fault
                env = {"ASAN_OPTIONS": "detect_leaks=0"}  # which needs ptrace for itself
                result = self.call(*strace, *command, status=None, env=env)
                if "INJECTED" not in (self.folder / "log").read_text():
                    self.assertTrue(number > 1 or call != "write")
                    break
                yield f"{call} {number}", result

    def test_each_write_fails_in_a_clean_run(self):
        command = "ufo", "run", "--json", "report.json", self.program, 300
        for fault, result in self.fail_each_write(*command):
            with self.subTest(fault):
                self.assert_whole_or_refused(result, ["", "300\n"])

    def test_each_write_fails_in_a_run_with_a_bug(self):
        self.build(LATE_USE, output="buggy")
        for fault, result in self.fail_each_write("ufo", "run", "--json", "report.json", "./buggy"):
            with self.subTest(fault):
                self.assertIn(result.returncode, [66, 125], result.stderr)
                if result.returncode == 66:
                    self.assertEqual(statuses(self.read("report.json")), ["confirmed"])
                    self.call("ufo", "replay", status=66)
