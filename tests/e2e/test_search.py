"""`ufo test`: its virtual clock, and what it reports. Runs bound each search, and never time."""

import re

from harness import CASES, UfoTest


class SearchTest(UfoTest):
    def search(self, runs, *arguments, status=0):
        options = ["--explore", runs, "--budget", "100", "--verbose"]
        return self.check(*options, *arguments, verb="test", status=status)

    def runs_with_no_hold(self):
        """The status of each, and how often its clock skipped."""
        lines = re.findall(r"with no hold.*status (\d+)(.*)", self.last.stderr)
        return [
            (int(status), sum(map(int, re.findall(r"clock: (\d+)", rest))))
            for status, rest in lines
        ]

    def test_every_clock_and_wait_follows_a_skip(self):
        self.build("search/clocks_agree.c")
        self.search(1, "./program")
        ((status, skips),) = self.runs_with_no_hold()
        self.assertEqual(status, 0)
        self.assertGreater(skips, 0)

    def test_time_does_not_skip_while_another_process_is_awaited(self):
        self.build("search/awaits_child.c")
        self.search(1, "./program")
        self.assertEqual(self.runs_with_no_hold(), [(0, 0)])

    def test_a_fault_after_a_skip_recurs_on_the_real_clock_and_gives_its_delay(self):
        self.build("search/gives_up.c")
        (finding,) = self.search(1000, "--fail-fast", "./program", "frees", status=66)["findings"]
        self.assertEqual(finding["status"], "confirmed")
        self.assertGreater(finding["delay_microseconds"], 1_000_000)
        self.assertRegex(self.last.stderr, r"on the real clock.*stopped at a fault.*clock: 0")

    def test_no_hold_outlasts_the_longest_delay(self):
        self.build("search/gives_up.c")
        report = self.search(60, "--max-delay", "0.1", "./program", "frees")
        self.assertEqual((report["findings"], report["stats"]["suspects_left"]), ([], 0))

    def test_a_hold_gives_way_to_a_thread_that_stops_working_and_spins(self):
        self.search(90, self.build("search/works_then_spins.c"))
        self.assertRegex(self.last.stderr, r"suspects \(light, sites: 1, holds.* 1 gave way")

    def test_a_test_that_fails_under_delay_is_counted_and_leaves_the_status_alone(self):
        self.build("search/gives_up.c")
        report = self.search(200, "./program")
        self.assertEqual(report["findings"], [])
        self.assertGreater(report["stats"]["failed_under_delay"], 0)

    def test_an_incident_fails_the_run_only_on_request(self):
        self.build("incidents.c")
        options = ["--fail-fast", "--fail-on", "incident"]
        self.assertTrue(self.search(1000, *options, "./program", "x", status=66)["incidents"])
        self.assertTrue(self.search(40, "./program", "x")["incidents"])

    def test_a_finding_keeps_only_the_holds_that_matter_and_replays(self):
        self.build(CASES / "field/pool_one_request.bug.c")
        (finding,) = self.search(1000, "--fail-fast", "./program", status=66)["findings"]
        self.assertIn("ufo: found ", self.last.stderr)
        self.assertEqual(finding["schedule"][-1]["role"], "use")
        self.call("ufo", "replay", status=66)

    def test_a_clean_search_says_what_it_covered_and_keeps_no_runs(self):
        self.build(CASES / "core/mutex_pointer_nulled.ok.c")
        stats = self.search(20, "./program")["stats"]
        self.assertEqual(stats["runs"], 21)
        self.assertRegex(
            self.last.stderr, rf"searched 21 runs: .* {stats['frees_checked']} frees checked"
        )
        self.assertGreater(stats["frees_checked"], 0)
        self.assertEqual(list(self.folder.glob("ufo.trace/runs/*")), [])
