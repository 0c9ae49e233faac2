#!/usr/bin/env python3
"""Builds each case with the ufo on PATH, checks it, and compares the report with its markers.

NAME.ok.*      correct: no finding, nothing undecided or unconfirmed, exit 0
NAME.bug.*     a use after free that the recorded run itself predicts
NAME.deep.*    a use after free on a path that an ordinary run does not take
NAME.double.*  a double free
NAME.null.*    a null dereference

An ordinary run of a buggy case is harmless. `// USE` and `// FREE` end the lines of its bug, and
-DFLIP moves its sleeps so that the bug happens. A line `// flags: ...` adds compiler options.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

KINDS = {
    "ok": None,
    "bug": "use-after-free",
    "deep": "use-after-free",
    "double": "double-free",
    "null": "null-dereference",
}
EXIT_FINDING = 66
# A bug can happen unaided, which says nothing about prediction. In a case with no sleep to keep
# its threads apart, it does so in up to one run in ten.
RECORDINGS = 10
# A search is bounded by its runs and not by time, so that a busy machine gives the same result.
SEARCH_RUNS_IF_CORRECT = 20
SEARCH_RUNS_IF_BUGGY = 1000


class Failure(Exception):
    """Why a case did not pass."""


@dataclass(frozen=True)
class Case:
    path: Path

    @property
    def category(self) -> str:
        return self.path.stem.rpartition(".")[2]

    @property
    def flags(self) -> list[str]:
        line = re.search(r"^// flags: (.*)", self.path.read_text(), re.MULTILINE)
        return shlex.split(line[1]) if line else []

    def is_marked(self, site: Json, marker: str) -> bool:
        """Whether some frame of the site's stack is on a line that ends with the marker."""
        lines = enumerate(self.path.read_text().splitlines(), 1)
        marked = {number for number, line in lines if line.rstrip().endswith(f"// {marker}")}
        return any(
            Path(frame.get("file") or "").name == self.path.name and frame.get("line") in marked
            for frame in site["stack"]
        )


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def judge_correct(report: Json, status: int) -> None:
    require(not report["findings"], "false report")
    require(report["stats"]["events"], "nothing was recorded")
    require(not report["stats"]["undecided"], "candidates were left undecided")
    require(not report["unconfirmed"], "predictions were left unconfirmed")
    require(status == 0, f"exit {status}, not 0")


def judge_buggy(case: Case, report: Json, status: int, wanted: str) -> None:
    kind = KINDS[case.category]
    # One mistake can surface as another kind too. Only the case's own is held to the markers.
    own = [finding for finding in report["findings"] if finding["kind"] == kind]
    require(own, "missed")
    for finding in own:
        marker = "FREE" if kind == "double-free" else "USE"
        require(finding["uses"], "a finding has no use")
        require(all(case.is_marked(use, marker) for use in finding["uses"]), "a use is unmarked")
        if kind != "null-dereference":
            require(case.is_marked(finding["free"], "FREE"), "a free is unmarked")
    statuses = {finding["status"] for finding in report["findings"]}
    require(statuses == {wanted}, f"a finding is not {wanted}")
    require(status == EXIT_FINDING, f"exit {status}, not {EXIT_FINDING}")


def judge_searched(case: Case, report: Json, status: int) -> None:
    """A search may meet the mistake as any kind of fault, and from either side."""
    require(report["findings"], "missed")
    sites = [s for f in report["findings"] for s in (*f["uses"], f.get("free", {"stack": []}))]
    is_marked = any(case.is_marked(site, marker) for site in sites for marker in ("USE", "FREE"))
    require(is_marked, "no finding is on a marked line")
    require(status == EXIT_FINDING, f"exit {status}, not {EXIT_FINDING}")


def call(command: list[str], folder: Path, options: argparse.Namespace) -> int:
    """Runs a command with its output in folder/log. A time-out ends its whole process group."""
    cxx = options.compiler.replace("clang", "clang++").replace("gcc", "g++")
    with open(folder / "log", "w") as log:
        return subprocess.call(
            ["timeout", "--kill-after=5", str(options.timeout), *command],
            cwd=folder,
            env={**os.environ, "UFO_CC": options.compiler, "UFO_CXX": cxx},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def run_ufo(case: Case, folder: Path, options: argparse.Namespace) -> tuple[Json, int]:
    flags = shlex.split(options.flags)
    if options.no_confirm:
        flags += ["--no-confirm"]
    elif options.search:
        runs = SEARCH_RUNS_IF_CORRECT if case.category == "ok" else SEARCH_RUNS_IF_BUGGY
        flags += ["--fail-fast", "--explore", str(runs), "--budget", str(options.timeout)]
    elif case.category not in ("ok", "bug"):
        flags += ["--explore", "20"]
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    command = ["ufo", "test" if options.search else "run", "--json", report.name, *flags]
    status = call([*command, "--", "./program"], folder, options)
    require(status != 124, f"no answer in {options.timeout} s")
    require(report.exists(), f"no report, exit {status}")
    return json.loads(report.read_text()), status


def check(case: Case, folder: Path, options: argparse.Namespace) -> None:
    compiler = ["ufo-cc"] if case.path.suffix == ".c" else ["ufo-c++", "-std=c++20"]
    if options.libcxx:
        compiler.append("-stdlib=libc++")
    build = [*compiler, f"-O{options.O}", "-pthread", str(case.path), "-o", "program", *case.flags]
    require(call(build, folder, options) == 0, "does not build")
    for _ in range(RECORDINGS):
        report, status = run_ufo(case, folder, options)
        if case.category == "ok":
            return judge_correct(report, status)
        if all(finding["status"] != "observed" for finding in report["findings"]):
            if options.search:
                return judge_searched(case, report, status)
            wanted = "predicted" if options.no_confirm else "confirmed"
            return judge_buggy(case, report, status, wanted)
    raise Failure("the bug happened in every recorded run: recording upsets the schedule")


def passes(case: Case, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory(prefix="ufo-case-") as folder:
        try:
            check(case, Path(folder), options)
        except Failure as failure:
            log = Path(folder, "log").read_text(errors="replace")
            print(f"FAILED {case.path.name}: {failure}\n{log[-3000:]}", flush=True)
            return False
    return True


def is_selected(case: Case, options: argparse.Namespace) -> bool:
    if case.category not in KINDS:
        sys.exit(f"{case.path}: the name has none of the categories {', '.join(KINDS)}")
    if "clang" in options.compiler and "-fopenmp" in case.flags:
        print(f"skipped {case.path.name}: OpenMP is supported with gcc only")
        return False
    if options.libcxx and case.path.suffix == ".c":
        return False
    only = options.only or ("ok,bug" if options.no_confirm else ",".join(KINDS))
    return case.category in only.split(",")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    here = Path(__file__).parent
    parser.add_argument("paths", nargs="*", type=Path, default=[here], help="cases or folders")
    parser.add_argument("--only", help="categories, such as ok,bug")
    parser.add_argument("--libcxx", action="store_true", help="the C++ cases, with clang's library")
    parser.add_argument("--compiler", default="gcc", help="such as clang-19 (default gcc)")
    parser.add_argument("-O", default="1", help="optimisation level (default 1)")
    parser.add_argument("--no-confirm", action="store_true", help="judge predictions alone")
    parser.add_argument("--search", action="store_true", help="use ufo test, as field/ needs")
    parser.add_argument("--flags", default="", help="options for ufo run, as --flags=--exact")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one command")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    files = [f for path in options.paths for f in (path.rglob("*") if path.is_dir() else [path])]
    found = [Case(file.resolve()) for file in sorted(files) if file.suffix in (".c", ".cpp")]
    results = [passes(case, options) for case in found if is_selected(case, options)]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
