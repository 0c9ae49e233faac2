"""The test suite, with ufo's own tools built under sanitizers. The runtime never is."""

import os

from harness import CASES
from own_build import OwnBuildTest

# A sanitizer's report must not pass for a finding, which has ThreadSanitizer's own status.
OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
    "TSAN_OPTIONS": "exitcode=99:halt_on_error=1",
    "G_SLICE": "always-malloc",
}


class SanitizersTest(OwnBuildTest):
    def test_address_and_undefined(self):
        build = self.build_ufo("address,undefined")
        selection = "-LE", "long", "-j", os.cpu_count(), "--output-on-failure", "--no-tests=error"
        self.call("ctest", "--test-dir", build, *selection, env=OPTIONS, timeout=3000)

    def test_parallel_analysis_under_thread(self):
        ufo = self.build_ufo("thread", "ufo") / "bin/ufo"
        sources = sorted([*CASES.glob("core/*.bug.c"), *CASES.glob("scale/*.c")])
        programs = [self.build(source, output=source.stem) for source in sources]
        self.call("ufo", "record", "sh", "-c", 'for each; do "$each"; done', "sh", *programs)
        alone = self.call("ufo", "analyze", "-j", "1", status=66)
        together = self.call(ufo, "analyze", "-j", "4", status=66, env=OPTIONS, timeout=1200)
        self.assertEqual(together.stdout, alone.stdout)
