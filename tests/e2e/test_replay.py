"""`ufo replay`, alone and under real gdb."""

import re
import shlex
import shutil

from findings import FindingsTest, line_of


class ReplayTest(FindingsTest):
    def replay(self, *arguments, status=66, **keywords):
        return self.call("ufo", "replay", *arguments, status=status, **keywords)

    def test_a_stored_finding(self):
        self.check(self.program, "plain", "a b", status=66)
        result = self.replay()
        self.assertEqual(result.stdout, "")
        order = ["Freed by", "allocated by", "plain 'a b'", "\nrun ", "finding 1 happened again"]
        self.assertEqual(sorted(order, key=result.stderr.index), order)

    def test_from_another_folder(self):
        self.check("./program", status=66)
        self.call("sh", "-c", "mkdir away; cd away; ufo replay ../ufo.trace", status=66)

    def assert_commands_replay(self, report):
        for finding in report["findings"]:
            command = shlex.split(report["replay"][finding["fingerprint"]])
            freer = finding["free"]["stack"][1]["function"]
            self.assertIn(f"#1 {freer} ", self.call(*command, status=66).stderr)

    def test_a_trace_that_was_not_analysed(self):
        self.call("ufo", "record", self.program, "two")
        self.replay()
        report = self.analyze()
        self.assertEqual(len(report["findings"]), 2)
        self.assert_commands_replay(report)

    def test_analyze_offers_the_right_finding_after_a_run_that_numbered_otherwise(self):
        (self.folder / "known").write_text("use-after-free:retire\n")
        report = self.check("--suppressions", "known", self.program, "two", status=66)
        self.assert_commands_replay(report)
        self.assert_commands_replay(self.analyze())

    def test_a_recorded_server_is_stopped_again(self):
        self.call("ufo", "record", "--duration", "1", self.program, "server")
        self.replay(timeout=30)

    def test_a_fault_that_does_not_happen(self):
        self.call("ufo", "record", self.program, "once")
        self.assertIn("did not happen", self.replay(status=1).stderr)

    def test_input_and_reset(self):
        self.call("ufo", "record", "sh", "-c", "mkdir state && ./program input", stdin="go\n")
        self.replay(status=1)
        self.replay("--reset", "rmdir state")

    def test_only_kept_variables_come_back(self):
        env = {"LATE_USE": "secret-value"}
        self.check(self.program, "environment", env=env, status=66)
        self.assertIn("--keep-env", self.replay(status=1).stderr)
        self.forget_runs()
        self.check("--keep-env", "LATE_USE", self.program, "environment", env=env, status=66)
        self.replay()

    def test_a_rebuilt_program_is_refused(self):
        self.check(self.program, status=66)
        runs = self.runs()
        self.build(self.source, "-O0")
        for options in [], ["--gdb"]:
            self.assertRegex(self.replay(*options, status=125).stderr, "build id.*\n.*ufo run")
        self.assertEqual(self.runs(), runs)
        self.program.unlink()
        self.assertIn("is gone", self.replay(status=125).stderr)
        self.build(self.source)
        self.replay()

    def test_a_damaged_recipe_is_made_anew(self):
        self.check(self.program, status=66)
        (self.folder / "ufo.trace/findings/1.recipe").write_text("of another release")
        self.replay()

    def test_bad_input(self):
        self.check(self.program, status=66)
        (self.folder / "dump").write_text(self.call("ufo", "dump").stdout)
        for arguments, cause in [
            (["ufo.trace", "2"], "has no finding 2"),
            (["ufo.trace", "0"], "not the number"),
            (["ufo.trace", "first"], "not the number"),
            (["ufo.trace", "0123456789abcdef"], "has no finding"),
            (["dump"], "text form"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.replay(*arguments, status=125).stderr)

    def test_without_gdb(self):
        self.check(self.program, status=66)
        ufo = shutil.which("ufo")
        result = self.call(ufo, "replay", "--gdb", env={"PATH": "/absent"}, status=125)
        self.assertIn("gdb is not on PATH", result.stderr)

    def debug(self, comment, *arguments):
        """Checks that gdb's selected frame is on that line, and returns its next instruction."""
        commands = "echo <<\\n\nframe\nx/i $pc\necho >>\\n\n"
        result = self.replay("--gdb", *arguments, stdin=commands, env={"DEBUGINFOD_URLS": ""})
        self.assertRegex(result.stderr, "(?s)Freed by.*allocated by")
        self.assertNotIn("not defined", result.stderr)
        shown = re.search("<<(.*)>>", result.stdout, re.S)[1]
        self.assertIn(f"{self.source.name}:{line_of(self.source, comment)}\n", shown)
        return shown

    def test_gdb_stops_at_an_access(self):
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                self.forget_runs()
                self.build(self.source, env={"UFO_CC": compiler})
                self.check(self.program, status=66)
                self.assertRegex(self.debug("the use"), r"movq +\$0x1,")

    def test_gdb_stops_at_an_intercepted_call(self):
        self.check(self.program, "call", status=66)
        self.debug("the call")

    def test_gdb_stops_at_a_second_free(self):
        self.source = self.source.with_name("faults.c")
        self.check(self.build(self.source), "double thread", status=66)
        self.debug("the second free")

    def test_gdb_runs_the_process_alone(self):
        self.program.rename(self.folder / "my program")
        driver = "touch driven; './my program' input \"it's $(mktemp -u) \\$HOME\""
        self.check("sh", "-c", driver, stdin="go\n", status=66)
        (self.folder / "driven").unlink()
        self.debug("the use")
        self.assertFalse((self.folder / "driven").exists())

    def test_gdb_follows_other_schedules_and_processes(self):
        for how in "pool", "fork":
            with self.subTest(how):
                self.check(self.program, how, status=66)
                self.debug("the use")
