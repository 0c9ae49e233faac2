"""Reading a trace runs and writes nothing, and what a trace keeps stays private and stays text."""

import re
import shutil

from findings import FindingsTest, statuses

ODD = "a \"b\" 'c' $(touch ran) <i> \033[2J \udcff"


class TraceIsDataTest(FindingsTest):
    def test_readers_run_nothing_and_write_only_their_outputs(self):
        self.check("--reset", "true", self.program, status=66)
        (self.folder / "ufo.trace/symbols").unlink()  # so that the program's files are read too
        changing = (
            r"O_WRONLY|O_RDWR|O_CREAT|\b(mkdir|rename|unlink|symlink|link|chmod|truncate)\w*\("
        )
        for words, status in [
            ("analyze --json out.json --sarif out.sarif --html out.html", 66),
            ("merge --html out.html report.json", 66),
            ("info", 0),
            ("dump", 0),
        ]:
            with self.subTest(words):
                strace = "strace", "-f", "-o", "log", "--trace=%file,connect"
                env = {"ASAN_OPTIONS": "detect_leaks=0"}  # which needs ptrace for itself
                self.call(*strace, "ufo", *words.split(), status=status, env=env)
                log = (self.folder / "log").read_text()
                self.assertEqual(re.findall(r"\b(execve|execveat|connect)\(", log), ["execve"])
                changes = [line for line in log.splitlines() if re.search(changing, line)]
                self.assertEqual([line for line in changes if '"out.' not in line], [])
                self.assertEqual(bool(changes), "out." in words)

    def test_a_trace_keeps_no_other_variable(self):
        env = {"LATE_USE": "kept-value", "TOKEN": "secret-value"}
        self.check("--keep-env=LATE_USE", self.program, "environment", env=env, status=66)
        trace = self.folder / "ufo.trace"
        self.assertEqual(trace.stat().st_mode & 0o777, 0o700)
        shown = "".join(
            self.call("ufo", command, folder).stdout
            for command in ("info", "dump")
            for folder in (trace, trace / "runs/2")
        )
        self.assertIn("kept-value", shown)
        self.assertNotIn("secret-value", shown)
        for path in self.folder.rglob("*"):
            self.assertFalse(path.is_file() and b"secret-value" in path.read_bytes(), path)

    def test_odd_paths(self):
        (self.folder / ODD).mkdir()
        source = shutil.copy(self.source, self.folder / ODD / f"{ODD}.c")
        program = self.build(source, output=f"{ODD}/{ODD}")
        outputs = "--sarif", "out.sarif", "--html", "out.html", "-o", f"{ODD}/trace"
        report = self.check(*outputs, program, "plain", ODD, status=66)
        self.assertEqual(statuses(report), ["confirmed"])
        file = report["findings"][0]["uses"][0]["stack"][0]["file"]
        self.assertEqual(file, str(source).replace("\udcff", "\ufffd"))
        self.assertEqual(len(self.read("out.sarif")["runs"][0]["results"]), 1)
        self.assertNotIn("<i>", (self.folder / "out.html").read_text())
        offered = re.search("To replay it: +(.*)", self.last.stderr)[1]
        replayed = self.call("bash", "-c", offered, status=66)
        shown = self.call("ufo", "info", f"{ODD}/trace").stdout
        self.assertNotIn("\033", self.last.stderr + replayed.stderr + shown)
        self.call("ufo", "replay", "--gdb", f"{ODD}/trace", status=66, env={"DEBUGINFOD_URLS": ""})
        self.assertFalse((self.folder / "ran").exists())
