"""For tests that build ufo again, with sanitizers."""

import os

from harness import TESTS, UfoTest


class OwnBuildTest(UfoTest):
    def build_ufo(self, sanitizers, *targets, env=None):
        """Returns the build folder."""
        build = self.folder / "build"
        options = "-G", "Ninja", f"-DUFO_SANITIZE={sanitizers}"
        self.call("cmake", "-S", TESTS.parent, "-B", build, *options, env=env)
        self.call("ninja", "-C", build, "-j", os.cpu_count(), *targets, timeout=3000)
        return build
