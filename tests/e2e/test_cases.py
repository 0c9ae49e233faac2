"""The runner of tests/cases rejects wrong reports, and every case carries its markers."""

import sys
import unittest

from harness import CASES

sys.path.insert(0, str(CASES))
import run  # noqa: E402

FIGURE2 = run.Case(CASES / "core" / "figure2.bug.c")
CLEAN = {"findings": [], "unconfirmed": [], "stats": {"events": 9, "undecided": 0}}


def site(text, file=FIGURE2.path):
    lines = FIGURE2.path.read_text().splitlines()
    number = next(number for number, line in enumerate(lines, 1) if line.strip().startswith(text))
    return {"stack": [{"file": str(file), "line": number}]}


def report(**changes):
    finding = {"kind": "use-after-free", "status": "confirmed"}
    return {"findings": [{**finding, "free": site("free(q)"), "uses": [site("*q = 0")], **changes}]}


class CasesTest(unittest.TestCase):
    def test_only_the_marked_bug_passes(self):
        run.judge_buggy(FIGURE2, report(), 66, "confirmed")
        for complaint, wrong, status in [
            ("missed", CLEAN, 0),
            ("missed", report(kind="double-free"), 66),
            ("no use", report(uses=[]), 66),
            ("use is unmarked", report(uses=[site("*q = 0"), site("*p = 0")]), 66),
            ("use is unmarked", report(uses=[site("*q = 0", "other.c")]), 66),
            ("free is unmarked", report(free=site("free(p)")), 66),
            ("not confirmed", report(status="predicted"), 66),
            ("exit 0", report(), 0),
        ]:
            with self.subTest(complaint), self.assertRaisesRegex(run.Failure, complaint):
                run.judge_buggy(FIGURE2, wrong, status, "confirmed")

    def test_only_a_clean_report_passes(self):
        run.judge_correct(CLEAN, 0)
        for complaint, changes, status in [
            ("false report", report(), 66),
            ("nothing was recorded", {"stats": {"events": 0, "undecided": 0}}, 0),
            ("undecided", {"stats": {"events": 9, "undecided": 1}}, 0),
            ("unconfirmed", {"unconfirmed": [{}]}, 0),
            ("exit 125", {}, 125),
        ]:
            with self.subTest(complaint), self.assertRaisesRegex(run.Failure, complaint):
                run.judge_correct({**CLEAN, **changes}, status)

    def test_markers_end_lines_of_code(self):
        wanted = {"ok": set(), "double": {"FREE"}, "null": {"USE"}}
        for path in CASES.glob("*/*.c*"):
            if path.suffix not in (".c", ".cpp"):
                continue
            with self.subTest(path.name):
                parts = [line.rpartition("// ") for line in path.read_text().splitlines()]
                found = {text for code, _, text in parts if code.strip()} & {"USE", "FREE"}
                self.assertEqual(found, wanted.get(run.Case(path).category, {"USE", "FREE"}))
