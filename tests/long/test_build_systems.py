"""One small project, a shared C++ library and a C program, under each build system."""

import re
import shutil

from installed import EXAMPLES, InstalledTest

# Some of these exist and some do not; ufo must change no answer.
FUNCTIONS = "memcpy malloc strlcpy pthread_create cos GOMP_parallel __atomic_load no_such".split()
LIBRARY = "#include <string>\nstd::string twice(const std::string &s) { return s + s; }\n"

AUTOCONF = f"""
AC_INIT([demo], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_PROG_CXX
LT_INIT
AC_CHECK_FUNCS([{" ".join(FUNCTIONS)}])
AC_CHECK_SIZEOF([long])
AC_FUNC_MALLOC
AC_C_BIGENDIAN
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
AUTOMAKE = """
lib_LTLIBRARIES = libtwice.la
libtwice_la_SOURCES = twice.cpp
libtwice_la_LDFLAGS = -Wl,--no-undefined
check_PROGRAMS = demo
demo_SOURCES = session_cache.c
demo_LDADD = libtwice.la -lpthread
TESTS = demo
"""
CMAKE = f"""
cmake_minimum_required(VERSION 3.20)
project(demo C CXX)
include(CheckFunctionExists)
foreach(name {" ".join(FUNCTIONS)})
  check_function_exists(${{name}} have_${{name}})
  file(APPEND ${{CMAKE_BINARY_DIR}}/config.h "${{name}} ${{have_${{name}}}}\\n")
endforeach()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
find_package(Threads REQUIRED)
add_library(twice SHARED twice.cpp)
target_precompile_headers(twice PRIVATE <string>)
add_executable(demo session_cache.c)
target_link_libraries(demo twice Threads::Threads)
enable_testing()
add_test(NAME demo COMMAND demo)
"""
MESON = f"""
project('demo', 'c', 'cpp', default_options: ['werror=true', 'warning_level=3'])
answers = configuration_data()
foreach name : {FUNCTIONS}
  answers.set10('have_' + name, meson.get_compiler('c').has_function(name))
endforeach
configure_file(output: 'config.h', configuration: answers)
twice = shared_library('twice', 'twice.cpp')
test('demo', executable('demo', 'session_cache.c', link_with: twice,
                        dependencies: dependency('threads')))
"""


class BuildSystemTest(InstalledTest):
    def check_project(self, files, configure, build, test):
        """The commands run in a build folder inside the project."""
        shutil.copy(EXAMPLES / "session_cache.c", self.folder)
        for name, text in {"twice.cpp": LIBRARY, **files}.items():
            (self.folder / name).write_text(text)

        def step(folder, command, env, status=0):
            (self.folder / folder).mkdir(exist_ok=True)
            self.call("sh", "-ec", f"cd {folder}; {command}", env=env, status=status, timeout=600)

        def answers(folder):
            return re.sub(r"/\*.*?\*/", "", (self.folder / folder / "config.h").read_text())

        for cc, cxx in [("gcc", "g++"), ("clang", "clang++")]:
            with self.subTest(cc):
                env = {"CC": "ufo-cc", "CXX": "ufo-c++", "UFO_CC": cc, "UFO_CXX": cxx}
                step(f"plain-{cc}", configure, {"CC": cc, "CXX": cxx})
                step(cc, f"{configure}; {build}", env)
                self.assertEqual(answers(cc), answers(f"plain-{cc}"))
                step(cc, f"ufo run --json report.json -- {test}", env, status=66)
                self.assert_confirmed(self.folder / cc / "report.json")

    def test_autotools(self):
        files = {"configure.ac": AUTOCONF, "Makefile.am": AUTOMAKE}
        configure = "test -e ../configure || autoreconf --install ..; ../configure"
        self.check_project(files, configure, "make all demo", "make check")

    def test_cmake(self):
        self.check_project({"CMakeLists.txt": CMAKE}, "cmake ..", "make", "ctest")

    def test_meson(self):
        self.check_project({"meson.build": MESON}, "meson setup ..", "ninja", "meson test")
