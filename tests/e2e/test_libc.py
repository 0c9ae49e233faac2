"""A program gets from libc under ufo what it gets without: dormant, recorded and steered."""

from harness import PROGRAMS, UfoTest

FLAGS = "-w", "-fno-builtin"


class LibcTest(UfoTest):
    def output_of(self, *command):
        output = self.folder / "output"
        output.unlink(missing_ok=True)
        self.call(*command, timeout=60)
        return output.read_text()

    def compare(self, source):
        program = self.build(source, *FLAGS)
        self.call("cc", "-O1", "-pthread", *FLAGS, PROGRAMS / source, "-o", "plain")
        for name in self.call("./plain").stdout.split():
            plain = self.output_of("./plain", name)
            self.assertIn("errno", plain)
            for mode, launcher, runs in [
                ("dormant", [], 1),
                ("own allocator", ["ufo", "record", "--heap", "reuse", "--"], 1),
                ("recorded and steered", ["ufo", "run", "--max-reruns", "1", "--"], 2),
            ]:
                with self.subTest(name, mode=mode):
                    self.assertEqual(self.output_of(*launcher, program, name), plain * runs)

    def test_odd_arguments(self):
        self.compare("libc/arguments.c")

    def test_threads(self):
        self.compare("libc/threads.c")

    def test_signals_and_processes(self):
        self.compare("libc/processes.c")

    def test_dlerror_keeps_its_message(self):
        program = self.build("libc/loader_error.cpp")
        self.call(program)
        self.check("--", program)

    def test_reallocarray_reaches_the_programs_realloc(self):
        self.call(self.build("libc/own_allocator.c", *FLAGS))

    def test_operator_new_reaches_the_programs_malloc(self):
        self.call(self.build("libc/own_malloc.cpp", *FLAGS))

    def test_correct_programs_get_no_prediction(self):
        program = self.build("libc/correct.c", *FLAGS)
        for name in self.call(program).stdout.split():
            with self.subTest(name):
                report = self.check("--no-confirm", "--", program, name)
                self.assertEqual(report["stats"]["undecided"], 0)
