"""A bug is found and confirmed, with the right stack, whatever its process did first."""

from harness import PROGRAMS, UfoTest


class ProcessTreeTest(UfoTest):
    def assert_found(self, *command):
        (finding,) = self.check("--", *command, status=66)["findings"]
        self.assertEqual(finding["status"], "confirmed")
        self.assertEqual(finding["uses"][0]["stack"][0]["function"].split("(")[0], "use_block")
        stack = [frame["function"].split("(")[0] for frame in finding["free"]["stack"]]
        self.assertEqual(stack[:3], ["free", "race", "main"])
        return stack

    def test_forks_signals_and_jumps(self):
        program = self.build("intercept/tree.c")
        stack = self.assert_found(program, "plain")
        for step in self.call(program).stdout.split():
            with self.subTest(step):
                self.assertEqual(self.assert_found(program, step), stack)

    def test_exceptions(self):
        for flags in [[], ["-static-libstdc++"]]:
            with self.subTest(flags):
                stack = self.assert_found(self.build("intercept/thrown.cpp", *flags))
                self.assertEqual(stack.count("main"), 1)

    def test_plugins(self):
        shared = ["-shared", "-fPIC", "-Wl,--no-undefined"]
        correct = self.build("intercept/locked_plugin.c", *shared, output="correct.so")
        buggy = self.build("intercept/plugin.c", *shared, output="buggy.so")
        self.call("cc", PROGRAMS / "intercept/host.c", "-o", "plain")
        for host in [self.build("intercept/host.c"), self.folder / "plain"]:
            with self.subTest(host.name):
                self.assert_found(host, correct, correct, buggy, correct)

    def test_allocator_in_a_shared_library_is_replaced(self):
        for library in ["-ljemalloc", "-ltcmalloc_minimal"]:
            with self.subTest(library):
                self.assert_found(self.build("intercept/plugin.c", "-Wl,--no-as-needed", library))

    def test_allocator_in_the_program_is_refused(self):
        for archive in ["libjemalloc_pic.a", "libtcmalloc_minimal.a"]:
            with self.subTest(archive):
                whole = ["-Wl,--whole-archive", f"-l:{archive}", "-Wl,--no-whole-archive"]
                program = self.build("intercept/plugin.c", *whole, "-lstdc++", "-lm")
                result = self.call("ufo", "run", "--", program, status=125)
                self.assertIn("allocator", result.stderr)
