"""Options, help, man pages, completion, and traces from earlier releases."""

import re
import shutil
from pathlib import Path

from harness import TESTS, UfoTest


class CommandLineTest(UfoTest):
    def setUp(self):
        super().setUp()
        self.share = Path(shutil.which("ufo")).parent.parent / "share"

    def test_bad_usage_names_the_cause(self):
        for words, cause in [
            ("", "no command"),
            ("./program", "ufo run --"),
            ("record", "no program"),
            ("record --fast true", "--fast"),
            ("record --json x true", "does not take --json"),
            ("record -j2 -- true", "does not take --jobs"),
            ("record --duration 0 true", "--duration"),
            ("record --duration nan true", "--duration"),
            ("record --max-trace-size 5X true", "--max-trace-size"),
            ("record --max-trace-size 99999999999T true", "--max-trace-size"),
            ("record --heap old true", "fresh|reuse"),
            ("record --keep-env A=1 true", "--keep-env"),
            ("record -o a -o b true", "more than once"),
            ("info a b", "too many"),
            ("info missing", "missing"),
            ("info .", "not a trace"),
            ("dump /dev/zero", "zero byte"),
        ]:
            with self.subTest(words):
                message = self.call("ufo", *words.split(), status=125).stderr
                self.assertIn(cause, message)
                self.assertIn("\n  ", message, "no remedy")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_program_keeps_its_arguments(self):
        words = ["-j4", "--exact", "--", "-o", ""]
        for before in [], ["--"], ["--exact"], ["-o", "t"]:
            result = self.call("ufo", "record", *before, "printf", "%s,", *words, status=125)
            self.assertEqual(result.stdout, ",".join(words) + ",")

    def test_every_stored_format_still_opens(self):
        dumps = list((TESTS / "traces").glob("*.txt"))
        self.assertTrue(dumps)
        for dump in dumps:
            result = self.call("ufo", "dump", dump.with_suffix(""))
            self.assertEqual(result.stdout, dump.read_text())

    def test_help_manual_and_completion_agree(self):
        options = re.findall(
            r"^  (?:-\w, )?(--[\w-]+)", self.call("ufo", "record", "-h").stdout, re.M
        )
        self.assertIn("--max-trace-size", options)
        page = (self.share / "man/man1/ufo-record.1").read_text().replace("\\-", "-")
        for option in options:
            self.assertIn(option, page)
        script = '. "$0"; COMP_WORDS=(ufo record --) COMP_CWORD=2; _ufo; echo "${COMPREPLY[@]}"'
        offered = self.call("bash", "-c", script, self.share / "bash-completion/completions/ufo")
        self.assertEqual(offered.stdout.split(), options)
