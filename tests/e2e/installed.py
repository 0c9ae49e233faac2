"""For tests of ufo as users receive it: installed, packaged or freshly cloned."""

import json
import os
import shutil
from pathlib import Path

from harness import TESTS, UfoTest

SOURCE = TESTS.parent
EXAMPLES = SOURCE / "examples"
BUILD = Path(shutil.which("ufo-cc")).parent.parent


class InstalledTest(UfoTest):
    def path_with(self, prefix):
        """An environment in which ufo's commands come from the prefix, never the build tree."""
        others = [folder for folder in os.get_exec_path() if Path(folder) != BUILD / "bin"]
        return {"PATH": os.pathsep.join([str(prefix / "bin"), *others])}

    def assert_confirmed(self, report):
        findings = json.loads(report.read_text())["findings"]
        self.assertEqual([finding["kind"] for finding in findings], ["use-after-free"])
        self.assertIn(findings[0]["status"], ["confirmed", "observed"])
        self.assertIn("reap_expired", [frame["function"] for frame in findings[0]["free"]["stack"]])

    def assert_demo_works(self, prefix):
        demo = prefix / "share/doc/ufo/examples/demo"
        self.call(demo, "demo", env=self.path_with(prefix))
        self.assert_confirmed(self.folder / "demo/report.json")
        libraries = self.call("ldd", "demo/session_cache").stdout
        self.assertIn(str(prefix / "lib/ufo/libufo.so"), libraries)
