"""Real programs report nothing as they are, and the bug once a safeguard is taken out."""

import dataclasses
import sys
from pathlib import Path

from harness import PROGRAMS, TESTS, UfoTest

sys.path.append(str(TESTS.parent / "bench"))
import variants  # noqa: E402
import workloads  # noqa: E402

CACHE = Path.home() / ".cache" / "ufo-bench"
UFO_GCC = variants.VARIANTS["ufo-gcc"]


class PlantedTest(UfoTest):
    def build_workload(self, name, file=None, removed=(), driver=None):
        """Returns the program, with the first of each text in `removed` replaced by its pair."""
        workload = workloads.REAL[name](CACHE, 1)
        if driver:
            sources = [PROGRAMS / driver, *workload.sources[1:]]
            workload = dataclasses.replace(workload, sources=sources)
        if file:
            original = next(source for source in workload.sources if source.name == file)
            text = original.read_text(errors="replace")
            for safeguard, rest in removed:
                self.assertIn(safeguard, text)
                text = text.replace(safeguard, rest, 1)
            (self.folder / file).write_text(text)
            sources = [self.folder / file if s == original else s for s in workload.sources]
            flags = (*workload.flags, f"-I{original.parent}")
            workload = dataclasses.replace(workload, sources=sources, flags=flags)
        return variants.build(workload, UFO_GCC, CACHE / "planted" / name)

    def pbzip2_command(self, program):
        text = Path(workloads.text_file(CACHE, 1))
        (self.folder / "text").write_bytes(text.read_bytes()[:350_000])
        return "--", program, "-p2", "-b1", "-k", "-f", "text"

    def assert_confirmed(self, report, freed_in):
        self.assertEqual({finding["status"] for finding in report["findings"]}, {"confirmed"})
        frames = [frame for finding in report["findings"] for frame in finding["free"]["stack"]]
        self.assertTrue(any(freed_in in (frame.get("function") or "") for frame in frames))

    def test_pbzip2_is_clean(self):
        command = self.pbzip2_command(self.build_workload("pbzip2"))
        for options in ((), ("--exact",)):
            report = self.check("--no-confirm", *options, *command)
            self.assertEqual(report["stats"]["undecided"], 0)
            self.call("sh", "-c", "bzip2 -dc text.bz2 | cmp - text")

    def test_pbzip2_that_does_not_join_its_consumers(self):
        join = ("pthread_join(fifo->consumers[i], NULL)", "0")
        command = self.pbzip2_command(self.build_workload("pbzip2", "pbzip2.cpp", [join]))
        self.assert_confirmed(self.check(*command, status=66), "queueDelete")

    def build_leveldb(self, *removed):
        return self.build_workload("leveldb", "db_impl.cc", removed, "leveldb_one_read.cpp")

    def test_leveldb_is_clean(self):
        report = self.check("--explore", "20", self.build_leveldb())
        self.assertEqual((report["unconfirmed"], report["stats"]["undecided"]), ([], 0))

    def test_leveldb_that_takes_no_reference_to_its_version(self):
        program = self.build_leveldb(
            ("  current->Ref();\n\n  bool have_stat_update", "  bool have_stat_update"),
            ("  current->Unref();\n  return s;", "  return s;"),
        )
        self.assert_confirmed(self.check(program, status=66), "leveldb::Version::Unref()")

    # Its free reads the version's count, which a delayed reader changes. So this needs a search.
    def test_leveldb_that_takes_no_reference_to_its_memtable(self):
        program = self.build_leveldb(
            ("  mem->Ref();\n  if (imm != nullptr) imm->Ref", "  if (imm != nullptr) imm->Ref"),
            ("  mem->Unref();\n  if (imm != nullptr) imm->Un", "  if (imm != nullptr) imm->Un"),
        )
        report = self.check(
            "--budget", "120", "--fail-fast", program, verb="test", status=66, timeout=600
        )
        self.assert_confirmed(report, "Unref")
