"""Programs that reuse memory: their own allocator, pools and mappings."""

from harness import PROGRAMS, UfoTest

REUSE = ("--heap", "reuse")
POOLS = (["-DFREE_LIST"], ["-DSLAB"], ["-DARENA"], ["-DMAPPING"], ["-DMAPPING", "-DMOVED"])


def marked(source, marker):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))


class ReuseTest(UfoTest):
    def assert_clean(self, *options):
        report = self.check(*options, "--", "./program")
        self.assertEqual((report["unconfirmed"], report["stats"]["undecided"]), ([], 0))
        return report

    def assert_found(self, source, *options, status="confirmed"):
        (finding,) = self.check(*options, "--", "./program", status=66)["findings"]
        self.assertEqual(finding["status"], status)
        places = {"FIRST": finding["alloc"], "FREE": finding["free"], "USE": finding["uses"][0]}
        for marker, place in places.items():
            self.assertIn(marked(source, marker), [frame.get("line") for frame in place["stack"]])

    def test_only_the_reusing_heap_repeats_an_address(self):
        self.build("reuse/figure4.c")
        self.assert_clean(*REUSE)
        self.assertEqual(self.last.stdout, "reused\n")
        self.assert_clean()
        self.assertEqual(self.last.stdout, "fresh\n")

    def test_figure_4_names_the_block_that_the_pointer_came_from(self):
        for order in ([], ["-DORDERED"]):
            with self.subTest(order=order):
                self.build("reuse/figure4.c", "-DSTALE", *order)
                self.assert_found("reuse/figure4.c", *REUSE, "--no-confirm", status="predicted")
                self.assertEqual(self.last.stdout, "reused\n")
                self.assert_found("reuse/figure4.c", *REUSE)
                self.call("ufo", "replay", status=66)

    def test_a_gap_finds_what_no_origin_can(self):
        self.build("reuse/indexed_gap.c")
        self.assert_found("reuse/indexed_gap.c", *REUSE)
        self.build("reuse/indexed_gap.c", "-DORDERED")
        self.assertEqual(self.assert_clean(*REUSE)["stats"]["unknown_origins"], 1)

    def test_jemalloc_and_tcmalloc_stay_in_charge(self):
        for library in ("-ljemalloc", "-ltcmalloc_minimal"):
            with self.subTest(library=library):
                self.build("reuse/indexed_gap.c", "-Wl,--no-as-needed", library)
                self.assert_found("reuse/indexed_gap.c", *REUSE)
                self.build("reuse/indexed_gap.c", "-DORDERED", "-Wl,--no-as-needed", library)
                self.assertEqual(self.assert_clean(*REUSE)["stats"]["unknown_origins"], 1)

    def test_correct_pools_and_mappings_report_nothing(self):
        for pool in POOLS:
            self.build("reuse/pools.c", *pool)
            for options in ((), REUSE, ("--exact",)):
                with self.subTest(pool=pool, options=options):
                    self.assert_clean(*options)

    def test_a_piece_taken_back_early_is_confirmed_and_replayed(self):
        for pool in POOLS:
            self.build("reuse/pools.c", "-DEARLY", *pool)
            for options in ((), REUSE):
                with self.subTest(pool=pool, options=options):
                    self.assert_found("reuse/pools.c", *options)
                    self.call("ufo", "replay", status=66)

    def test_a_fixed_mapping_over_a_freed_one_is_no_fault(self):
        self.build("reuse/mapped_again.c")
        report = self.check("--", "./program")
        self.assertEqual(len(report["unconfirmed"]), 1)

    def test_the_header_needs_no_runtime_under_another_compiler(self):
        include = PROGRAMS.parent.parent / "src/runtime/include"
        source = PROGRAMS / "reuse/pools.c"
        self.call("cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-DSLAB", "-I", include, source)
        self.call("./a.out")
