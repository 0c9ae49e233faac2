"""`ufo test` runs a driver once, and then each test by itself."""

import os
import shutil
import unittest

from suites import UNTIL_FOUND, SuiteTest


class AloneTest(SuiteTest):
    def setUp(self):
        super().setUp()
        self.build("suites/one_test.c", output="t")

    def test_a_test_gets_what_its_driver_gave_it(self):
        script = """mkdir -p a; cd a; ulimit -n 77; umask 27; export READS=1
            echo other >input; ../t calm <input >calm.log
            echo hello >input; SECRET=$(cat ../secret) ../t buggy bug <input >buggy.log 3>extra.log
            echo later >input; env >environment.log"""
        (self.folder / "secret").write_text("swordfish")
        self.assert_found(self.drive(script, *UNTIL_FOUND))
        self.assertEqual(len(self.lines("driver")), 1)
        runs = self.lines("a/buggy.runs")
        self.assertGreater(len(runs), 2)
        self.assertEqual(set(runs), {"9 hello 77 27"})
        self.assertEqual(set(self.lines("a/calm.runs")), {"0 other 77 27"})
        self.assertEqual(self.lines("a/buggy.log"), ["buggy ran"])
        self.assertEqual(self.lines("a/buggy.result"), [str(len(runs[0]) + 1)])
        self.assertEqual(self.failures(), {"t calm": False, "t buggy bug": True})
        self.assertIn("in the test: t buggy bug", self.last.stderr)
        for path in (self.folder / "ufo.trace").rglob("*"):
            self.assertFalse(path.is_file() and b"swordfish" in path.read_bytes(), path)
        self.assertNotIn("swordfish", self.call("ufo", "dump").stdout)

        self.call("ufo", "replay", status=66)
        self.assertEqual(len(self.lines("driver")), 1)

    def test_piped_input_is_given_again(self):
        self.assert_found(self.drive("echo piped | READS=1 ./t buggy bug", *UNTIL_FOUND))
        self.assertEqual({run.split()[1] for run in self.lines("buggy.runs")}, {"piped"})

    def assert_falls_back(self, script, reason):
        logged = f"cat driver >driver.log; {script}"
        report = self.drive(logged, *UNTIL_FOUND)
        self.assert_found(report)
        self.assertRegex(self.last.stderr, f"the whole command runs again for .*{reason}")
        self.assertGreater(len(self.lines("driver")), 1)
        return report

    def test_a_test_that_needs_its_driver_gets_it(self):
        script = "echo $$ >pid.log; echo $$ >>pids; touch x; NEEDS=x ./t buggy bug"
        report = self.assert_falls_back(script, "another status")
        self.assertEqual(report["tests"][0]["searched"], "with the whole command")
        self.assertEqual(self.lines("pid.log"), self.lines("pids")[:1])

    def test_a_fault_in_one_control_run_is_not_forgotten(self):
        self.build("suites/faults_once.c", output="once")
        (finding,) = self.drive("./once; true", "--budget", "2")["findings"]
        self.assertEqual(finding["kind"], "use-after-free")
        self.assertEqual(self.failures(), {"once": True})

    def test_a_test_that_crashed_only_once_runs_alone(self):
        self.build("suites/faults_once.c", output="once")
        self.drive("./once crash; true", "--explore", "5", status=0)
        self.assertIn("searched 1 test: 1 alone", self.last.stderr)
        self.assertNotIn("the command failed in", self.last.stderr)

    def test_an_open_pipe_cannot_be_given_again(self):
        self.assert_falls_back("mkfifo pipe; ./t buggy bug 5<>pipe", "inherited a pipe")

    @unittest.skipUnless(shutil.which("setpriv"), "needs util-linux")
    def test_rights_that_a_driver_took_away_stay_away(self):
        self.assert_falls_back("setpriv --no-new-privs ./t buggy bug", "other rights")

    def test_a_server_is_checked_with_its_client(self):
        self.build("suites/server.c", output="server")
        self.assert_falls_back("./server & ./server client; wait", "other code|does not end")

    def test_shards_and_workers_share_the_tests(self):
        script = "./t a; ./t b bug; ./t c; ./t d"
        report = self.drive(script, "--parallel", "3", *UNTIL_FOUND)
        self.assert_found(report)
        self.assertEqual(len(report["tests"]), 4)
        self.assertEqual([name for name, has in self.failures().items() if has], ["t b bug"])
        self.call("ufo", "replay", status=66)

        for shard, names, options in (1, "ac", ["--budget", "0.5"]), (2, "bd", UNTIL_FOUND):
            report = self.drive(script, f"--shard={shard}/2", *options, status=(shard - 1) * 66)
            self.assertEqual("".join(test["name"][2] for test in report["tests"]), names)
            os.rename(self.folder / "report.json", self.folder / f"{shard}.json")
        self.assertIn("only 1 of the 2", self.call("ufo", "merge", "1.json").stderr)
        merged = self.call("ufo", "merge", "--junit", "all.xml", "1.json", "2.json", status=66)
        self.assertNotIn("shards", merged.stderr)
        self.assertEqual(len(self.failures("all.xml")), 4)

    def test_tests_that_share_their_suspects_share_one_part_of_the_budget(self):
        report = self.drive("for i in $(seq 40); do ./t $i; done; ./t z bug", *UNTIL_FOUND)
        self.assert_found(report)
        *others, own = [test["runs"] for test in report["tests"]]
        self.assertLess(sum(others), 3 * own)

    def test_a_name_stays_text_in_junit(self):
        self.drive("""./t "$(printf '<&"\\033\\377]]>')" """, "--budget", "0.01", status=0)
        self.assertEqual(list(self.failures()), ['t <&"\\x1b\ufffd]]>'])

    def test_tests_that_the_budget_leaves_out_are_counted(self):
        report = self.drive("./t a; ./t b bug", "--budget", "0.000001", status=0)
        self.assertEqual([test["searched"] for test in report["tests"]], ["not at all"] * 2)
        self.assertIn("2 of 2 tests were not searched", self.last.stderr)
        self.assertEqual((self.folder / "report.xml").read_text().count("<skipped"), 2)


class KindsOfTest(SuiteTest):
    def test_holds_aim_at_one_forked_child(self):
        self.assert_found(self.search(*UNTIL_FOUND, self.build("suites/forking.c")))
        self.assertEqual(list(self.failures().values()), [False, True, False])
        self.call("ufo", "replay", status=66)

    def test_a_google_test_runs_by_itself(self):
        program = self.build("suites/google.cpp", "-lgtest_main", "-lgtest")
        finding = self.assert_found(self.search(*UNTIL_FOUND, program, "--gtest_output=xml:g.xml"))
        self.assertEqual(finding["test"], "All/Jobs.give_up/1")
        self.assertIn("in the test: All/Jobs.give_up/1", self.last.stderr)
        self.assertIn('tests="3"', self.lines("g.xml")[1])
        self.assertEqual(
            self.failures(),
            {"program All/Jobs.give_up/0": False, "program All/Jobs.give_up/1": True},
        )
        self.call("ufo", "replay", status=66)
        self.assertEqual(self.lines("ran").count("plain"), 1)

    def test_a_test_that_crashes_under_its_driver_is_named(self):
        self.build("suites/crash.c")
        report = self.drive("./program; exit 8", "--budget", "0.1", status=8)
        self.assertEqual(report["crashes"], ["'program' did not exit, but crashed or was killed"])
        self.assertNotIn("no findings", self.last.stderr)

    def test_a_program_in_a_temporary_folder(self):
        self.build("suites/simple_bug.c")
        script = "d=$(mktemp -d -p .); cp program $d/t; $d/t; rm -r $d"
        [predicted] = self.check("--", "sh", "-c", script, status=66)["findings"]
        self.call("ufo", "replay", status=66)
        [searched] = self.drive(script, *UNTIL_FOUND)["findings"]
        for finding in predicted, searched:
            self.assertNotEqual(finding["status"], "predicted")
            self.assertTrue(finding["uses"][0]["stack"][0]["file"].endswith("simple_bug.c"))
