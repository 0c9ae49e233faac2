"""A fault that happens in every run does not keep a later one from being confirmed."""

from findings import FindingsTest, statuses
from harness import PROGRAMS


class KnownFaultTest(FindingsTest):
    source = PROGRAMS / "two_faults.c"

    def test_both_are_reported_and_replayed(self):
        report = self.check(self.program, status=66)
        self.assertEqual(sorted(statuses(report)), ["confirmed", "observed"])
        for number in 1, 2:
            self.call("ufo", "replay", "ufo.trace", number, status=66)

    def test_a_suppressed_one_hides_nothing(self):
        (self.folder / "known").write_text("use-after-free:careless_start\n")
        report = self.check("--suppressions", "known", self.program, status=66)
        self.assert_found(report, "confirmed")
