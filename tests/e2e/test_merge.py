"""`ufo merge`, and the report options that it shares with `run` and `analyze`."""

import json
import os
import pty
import subprocess

from harness import UfoTest
from reports import finding, report


class MergeTest(UfoTest):
    def setUp(self):
        super().setUp()
        self.save("a.json", report(finding(1, status="predicted"), finding(2)))
        self.save("b.json", report(finding(1, use="reader"), finding(3)))

    def save(self, name, document):
        (self.folder / name).write_text(json.dumps(document))

    def merge(self, *arguments, status):
        self.last = self.call("ufo", "merge", "--json", "out.json", *arguments, status=status)
        return json.loads((self.folder / "out.json").read_text())

    def test_folds_duplicates(self):
        merged = self.merge("a.json", "b.json", "a.json", status=66)
        self.assertEqual([each["id"] for each in merged["findings"]], [1, 2, 3])
        uses = merged["findings"][0]["uses"]
        self.assertEqual([use["status"] for use in uses], ["confirmed", "predicted"])
        self.assertEqual(merged["stats"]["events"], 2 * 1590)
        self.assertEqual(self.last.stdout, "")

    def test_leaves_out_known_findings_and_still_writes_every_format(self):
        (self.folder / "known").write_text("use-after-free:^test_3$\n")
        known = ["--baseline", "a.json", "--suppressions", "known"]
        merged = self.merge(*known, "--sarif", "s", "--html", "h", "a.json", "b.json", status=0)
        self.assertEqual((merged["stats"]["baselined"], merged["stats"]["suppressed"]), (2, 1))
        self.assertEqual(json.loads((self.folder / "s").read_text())["runs"][0]["results"], [])
        self.assertIn("no new findings", (self.folder / "h").read_text())

    def test_sarif_paths_start_at_the_source_root(self):
        bug = finding(1)
        bug["uses"][0]["stack"][0]["file"] = "/builder/app/src/queue.c"
        self.save("c.json", report(bug))
        self.merge("--sarif", "s", "--source-root", "/builder/app", "c.json", status=66)
        result = json.loads((self.folder / "s").read_text())["runs"][0]["results"][0]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "src/queue.c")

    def test_unconfirmed_predictions_fail_only_on_request(self):
        doubt = dict(finding(1, status="predicted"), reason="blocked")
        self.save("doubt.json", report(unconfirmed=[doubt]))
        self.merge("doubt.json", status=0)
        self.merge("--fail-on", "predicted", "doubt.json", status=66)

    def test_lost_events_are_not_a_pass(self):
        part = {"identity": "x", "shards": 1, "shards_done": [1], "lost_events": True}
        self.save("lost.json", report(checked=[part]))
        self.merge("lost.json", status=125)
        self.assertIn("events were lost", self.last.stderr)

    def test_refuses_mistakes_and_changes_no_file(self):
        (self.folder / "cut.json").write_text('{"version": 1, "findings": [')
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for arguments, cause in [
            ([], "REPORT"),
            (["--json", "new.json", "a.json", "none.json"], "none.json"),
            (["--json", "b.json", "a.json", "cut.json"], "cut.json"),
            (["--html", "no/folder", "a.json"], "no/folder"),
            (["--sarif", ".", "a.json"], "directory"),
            (["--json", "x", "--html", "./x", "a.json"], "would overwrite"),
            (["--baseline", "a.json", "--json", "a.json", "b.json"], "would overwrite"),
            (["--suppressions", "a.json", "b.json"], "a.json:1:"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.call("ufo", "merge", *arguments, status=125).stderr)
                self.assertEqual({p: p.read_bytes() for p in self.folder.iterdir()}, before)

    def on_terminal(self, no_color):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        self.save("one.json", report())
        environment = dict(os.environ, TERM="xterm", NO_COLOR=no_color)
        subprocess.run(
            ["ufo", "merge", "one.json"], cwd=self.folder, env=environment, stderr=writer
        )
        return os.read(reader, 4096)

    def test_colours_only_a_terminal(self):
        self.assertIn(b"\033[", self.on_terminal(no_color=""))
        self.assertNotIn(b"\033", self.on_terminal(no_color="1"))
        self.assertNotIn("\033", self.call("ufo", "merge", "a.json", status=66).stderr)
