"""Other distributions, imitated; build tools; and libraries that hide something from ufo."""

import os
import re
from unittest import mock

from demo import DemoTest
from harness import PROGRAMS, TESTS, UfoTest

SYSTEMS = PROGRAMS / "systems"
SOURCE = TESTS.parent / "src"

STATIC_LIBRARY = """
cmake_minimum_required(VERSION 3.20)
project(archive C)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(one STATIC one.c)
"""


class DistributionTest(DemoTest):
    def test_ubuntus_fortification_hides_no_use(self):
        ubuntu = f"gcc -specs={SYSTEMS / 'ubuntu.specs'}"
        question = "-O2", "-dM", "-E", SYSTEMS / "archer.c"
        self.assertIn("_FORTIFY_SOURCE", self.call(*ubuntu.split(), *question).stdout)
        env = {"UFO_CC": ubuntu}
        self.assertNotIn("_FORTIFY_SOURCE", self.call("ufo-cc", *question, env=env).stdout)
        self.check("--", self.build("systems/fortified_format.c", "-O2", env=env), status=66)

    def test_interceptors_compile_with_older_and_newer_headers(self):
        files = sorted((SOURCE / "runtime" / "intercept").rglob("*.c"))
        flags = "-fsyntax-only", "-fno-builtin", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-I", SOURCE
        self.call("gcc", *flags, "-include", SYSTEMS / "other_headers.h", *files, timeout=300)

    def test_only_the_outer_level_of_flockfile_is_a_lock(self):
        self.assert_clean(self.build("systems/nested_flockfile.c", "-DCORRECT"))
        kinds = re.findall(r"^\S*\s*T\d+ (lock|unlock) ", self.call("ufo", "dump").stdout, re.M)
        self.assertEqual(kinds, ["lock", "unlock"] * 3)
        self.assert_bug_is_found(self.build("systems/nested_flockfile.c"))

    def test_cmake_finds_an_archiver_for_link_time_optimisation(self):
        (self.folder / "CMakeLists.txt").write_text(STATIC_LIBRARY)
        (self.folder / "one.c").write_text("int one(void) { return 1; }\n")
        for compiler in ["gcc", "clang"]:
            with self.subTest(compiler):
                env = {"CC": "ufo-cc", "UFO_CC": compiler}
                self.call("cmake", "-B", compiler, env=env)
                self.call("cmake", "--build", compiler, env=env)
                self.assertIn("T one", self.call("nm", f"{compiler}/libone.a").stdout)


class GObjectTest(DemoTest):
    def build_gobject(self, *flags):
        package = self.call("pkg-config", "--cflags", "--libs", "gobject-2.0").stdout
        return self.build("systems/gobject.c", *flags, *package.split())

    def has_slices(self):
        return (
            self.call("pkg-config", "--max-version=2.75", "glib-2.0", status=None).returncode == 0
        )

    def test_frees_are_seen_and_the_user_is_told_how(self):
        with mock.patch.dict(os.environ):
            os.environ.pop("G_SLICE", None)
            self.check("--", self.build_gobject(), status=66)
        self.assertEqual("ran with G_SLICE=always-malloc" in self.last.stderr, self.has_slices())

    def test_the_users_own_setting_stays_and_gets_a_warning(self):
        if not self.has_slices():
            self.skipTest("this GLib has no slice allocator")
        self.check("--", self.build_gobject(), env={"G_SLICE": ""})
        self.assertIn("warning: G_SLICE is set without always-malloc", self.last.stderr)

    def test_the_last_reference_comes_after_the_others(self):
        self.assert_clean(self.build_gobject("-DCORRECT"))


class UringTest(UfoTest):
    def test_liburing_is_shown_as_not_modelled(self):
        self.check("--", self.build("systems/uring.c", "-luring"))
        self.assertIn("synchronisation ufo does not model: 1", self.last.stderr)
