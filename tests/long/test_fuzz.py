"""Each libFuzzer target of tests/fuzz, for UFO_FUZZ_SECONDS (default 600).

An input that breaks a target is left in UFO_FUZZ_FINDS (default: the temporary folder). Once the
fault is fixed, it belongs in tests/fuzz/inputs.
"""

import os
import re
import tempfile

from harness import TESTS
from own_build import OwnBuildTest

SECONDS = int(os.environ.get("UFO_FUZZ_SECONDS", "600"))
FINDS = os.environ.get("UFO_FUZZ_FINDS", tempfile.gettempdir())
INPUTS = TESTS / "fuzz/inputs"


class FuzzTest(OwnBuildTest):
    def test_no_input_breaks_a_target(self):
        names = sorted(folder.name for folder in INPUTS.iterdir())
        targets = [f"{name}_fuzz" for name in names]
        build = self.build_ufo("fuzzer-no-link,address,undefined", *targets, env={"CC": "clang"})
        for name, target in zip(names, targets):
            with self.subTest(name):
                (self.folder / name).mkdir()
                seeds = [INPUTS / name] + [TESTS / "unit/predict/traces"] * (name == "text")
                options = [f"-max_total_time={SECONDS}", "-timeout=30", "-rss_limit_mb=4096"]
                options += [f"-artifact_prefix={FINDS}/ufo-{name}-", "-verbosity=0"]
                command = [build / "tests/fuzz" / target, *options, "-print_final_stats=1"]
                env = {"G_SLICE": "always-malloc"}
                result = self.call(*command, name, *seeds, env=env, timeout=SECONDS + 300)
                count = int(re.search(r"number_of_executed_units: (\d+)", result.stderr)[1])
                print(f"{name}: {count} inputs in {SECONDS} s")
                self.assertGreater(count, SECONDS)
