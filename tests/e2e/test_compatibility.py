"""What docs/compatibility.md promises, held against files that earlier releases wrote."""

import json

from findings import fingerprints
from harness import TESTS, UfoTest

STORED = sorted((TESTS / "traces").glob("format-*-findings"))


def fields(value, path=""):
    """The path and the type of everything in a JSON value."""
    if isinstance(value, dict):
        return {field for key in value for field in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return {(path, type(value))}


class CompatibilityTest(UfoTest):
    def setUp(self):
        super().setUp()
        self.assertTrue(STORED)

    def report_of(self, *command, status=66):
        self.call("ufo", command[0], "--json", "out.json", *command[1:], status=status)
        return json.loads((self.folder / "out.json").read_text())

    def test_a_stored_trace_gives_its_stored_findings(self):
        for trace in STORED:
            stored = json.loads((trace / "findings/report.json").read_text())
            self.assertEqual(fingerprints(self.report_of("analyze", trace)), fingerprints(stored))

    def test_a_stored_report_is_merged_with_every_field(self):
        for path in (trace / "findings/report.json" for trace in STORED):
            stored, merged = json.loads(path.read_text()), self.report_of("merge", path)
            self.assertEqual(fields(stored) - fields(merged), set())
            self.assertEqual(fingerprints(merged), fingerprints(stored))

    def test_a_stored_report_is_still_a_baseline(self):
        for trace in STORED:
            baseline = "--baseline", trace / "findings/report.json"
            report = self.report_of("analyze", *baseline, trace, status=0)
            self.assertEqual(report["stats"]["baselined"], 2)

    def test_replay_gets_as_far_as_looking_for_the_program(self):
        for trace in STORED:
            result = self.call("ufo", "replay", trace, "2", status=125)
            self.assertRegex(result.stderr, "(?s)finding 2: use-after-free.*#1 cancel .*is gone")

    def test_later_formats_are_refused_by_name(self):
        (self.folder / "trace").mkdir()
        (self.folder / "trace/manifest").write_text("ufo trace, format 999\n")
        self.assertIn("does not know", self.call("ufo", "analyze", "trace", status=125).stderr)
        (self.folder / "in.json").write_text('{"version": 999, "findings": []}')
        self.assertIn("version", self.call("ufo", "merge", "in.json", status=125).stderr)
