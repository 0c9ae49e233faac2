"""What the heap does to save memory and time, and that it still catches faults when it does."""

import itertools
import re
from collections import Counter

from harness import UfoTest

# For small and for large blocks: how many take a megabyte, and their size in words.
SIZES = [(2048, 62), (16, 8000)]


class Heap(UfoTest):
    def printed(self, *arguments):
        self.check(*arguments)
        return int(self.last.stdout)

    def test_addresses_are_reused_only_in_a_large_heap(self):
        program = self.build("heap/survivors.c")
        for blocks, words in SIZES:
            with self.subTest(words=words):
                few, many = [program, 20 * blocks, words], [program, 150 * blocks, words]
                self.assertGreaterEqual(self.printed("--", *few), 19)
                self.assertLess(self.printed("--", *many), 75)
                self.assertRegex(self.call("ufo", "info").stdout, r"heap:? +auto")
                self.assertGreaterEqual(self.printed("--heap", "fresh", "--", *many), 149)

    def test_a_recent_or_rare_free_is_still_remembered(self):
        program = self.build("heap/survivors.c", "-O0")
        for (blocks, words), which in itertools.product(SIZES, ["last", "rare"]):
            with self.subTest(words=words, which=which):
                report = self.check("--", program, 150 * blocks + 2, words, which, status=66)
                self.assertEqual([each["status"] for each in report["findings"]], ["observed"])
                if which == "last":
                    self.assertIn("release", str(report["findings"][0]["free"]))

    def test_a_message_changes_hands_in_one_step(self):
        messages = self.printed("--", self.build("heap/messages.c"))
        counts = dict(re.findall(r"(read|summary) +(\d+)", self.call("ufo", "info").stdout))
        # Word by word, a message would take 9 reads and 17 summaries, with its pointer's.
        self.assertLess(int(counts["read"]), 3 * messages)
        self.assertLess(int(counts["summary"]), 4 * messages)

    def test_a_shrinking_block_moves_at_first_and_then_seldom(self):
        program = self.build("heap/shrinks.c")
        for heap in ("auto", "reuse"):
            with self.subTest(heap=heap):
                self.assertIn(self.printed("--heap", heap, "--", program), range(16, 32))

    def test_a_private_region_faults_once_another_thread_frees_it(self):
        program = self.build("heap/freed_under_its_user.c")
        report = self.check("--no-confirm", "--", program, status=66)
        self.assertIn("observed", [finding["status"] for finding in report["findings"]])

    def test_each_part_of_very_many_mappings_is_freed_once(self):
        self.check("--", self.build("heap/many_mappings.c"))
        sizes = re.findall(r" free \S+ size (\d+)", self.call("ufo", "dump").stdout)
        pages = Counter(int(size) // 4096 for size in sizes if int(size) % 4096 == 0)
        self.assertEqual(pages, {5: 69000, 3: 1000, 1: 2000})

    def test_a_light_run_checks_the_accesses_of_hot_sites(self):
        program = self.build("heap/faults_when_rerun.c")
        for kind in ("small", "dead", "large", "null"):
            with self.subTest(kind):
                (self.folder / "has-run").unlink(missing_ok=True)
                self.check(
                    "--verbose", "--explore=1", "--", program, kind, verb="test", status=None
                )
                self.assertRegex(self.last.stderr, r"no hold \(light\): stopped at a fault")
