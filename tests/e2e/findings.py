"""For tests that run ufo on a program with a bug, whose lines end with comments that name them."""

import json
import subprocess
import time
from pathlib import Path

from harness import PROGRAMS, UfoTest

LATE_USE = PROGRAMS / "late_use.c"


def line_of(source, comment):
    lines = enumerate(source.read_text().splitlines(), 1)
    [number] = [number for number, line in lines if line.endswith(f"// {comment}")]
    return number


def fingerprints(report):
    return [finding["fingerprint"] for finding in report["findings"]]


def statuses(report):
    return [finding["status"] for finding in report["findings"]]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class FindingsTest(UfoTest):
    source = LATE_USE

    def setUp(self):
        super().setUp()
        self.program = self.build(self.source)

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def analyze(self, *arguments, status=66, **keywords):
        command = ["ufo", "analyze", "--json", "analysis.json", *arguments]
        self.last = self.call(*command, status=status, **keywords)
        return self.read("analysis.json")

    def runs(self, how="plain"):
        """How often late_use has run in that way."""
        return (self.folder / f"{how}.runs").stat().st_size

    def forget_runs(self):
        """Makes the next run of late_use a first one, and so harmless."""
        for path in self.folder.glob("*.runs"):
            path.unlink()

    def start(self, *command, **keywords):
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen(command, cwd=self.folder, text=True, **pipes, **keywords)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never came about")
            time.sleep(0.01)

    def assert_at(self, operation, comment):
        """The innermost frame in the program is on the line that ends with the comment."""
        frame = next(frame for frame in operation["stack"] if not frame.get("library"))
        self.assertEqual(
            (frame["file"], frame["line"]), (str(self.source), line_of(self.source, comment))
        )

    def assert_found(self, report, status, use="the use", kind="use-after-free"):
        self.assertEqual(statuses(report), [status], report["unconfirmed"])
        [finding] = report["findings"]
        self.assertEqual((finding["id"], finding["kind"]), (1, kind))
        self.assertEqual(finding["uses"][0]["status"], status)
        self.assert_at(finding["uses"][0], use)
        self.assert_at(finding["free"], "the free")
        self.assert_at(finding["alloc"], "the allocation")
        return finding
