#!/usr/bin/env python3
"""Measures the ufo on PATH against plain builds and the sanitizers, and prints Markdown."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import table
from measure import measure
from variants import VARIANTS, build
from workloads import REAL, STRESS

Commands = dict[tuple[str, str], list[str]]  # by workload and variant


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ufo-bench"
    workloads, variants = [*REAL, *STRESS], list(VARIANTS)
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=workloads, default=workloads, help="default: all")
    add("--variants", nargs="+", choices=variants, default=variants, help="plain always runs")
    add("--scale", type=positive, default=1, help="multiplies the real workloads' work")
    add("--rounds", type=positive, default=3, help="the table has the median (default 3)")
    add("--cache", type=Path, default=cache, help="for sources and builds (default %(default)s)")
    options = parser.parse_args()
    if any(VARIANTS[name].ufo for name in options.variants) and not shutil.which("ufo"):
        parser.error("ufo is not on PATH; use `make bench`")
    return options


def build_all(options: argparse.Namespace) -> Commands:
    cache = options.cache.resolve()
    commands = {}
    for name in options.workloads:
        workload = STRESS[name] if name in STRESS else REAL[name](cache, options.scale)
        programs = {}
        for variant in dict.fromkeys(["plain", *options.variants]):
            if name in REAL or not VARIANTS[variant].sanitizer:
                base = VARIANTS[variant].built_as or variant
                if base not in programs:
                    programs[base] = build(workload, VARIANTS[base], cache / base / name)
                commands[name, variant] = [str(programs[base]), *workload.arguments]
    return commands


def measure_all(commands: Commands, rounds: int) -> table.Results:
    """Each round runs every build once, so that a busy spell does not fall on one alone."""
    results: table.Results = {}
    for number in range(1, rounds + 1):
        for (workload, variant), command in commands.items():
            print(f"Round {number} of {rounds}: {workload}, {variant}", file=sys.stderr)
            rows = results.setdefault(workload, {})
            for name, sample in measure(variant, VARIANTS[variant], command).items():
                rows.setdefault(name, []).append(sample)
                if not sample.problem and sample.output not in (None, rows["plain"][0].output):
                    sample.problem = "the output differs from the plain run's"
                if sample.problem:
                    print(f"FAILED {workload}, {name}: {sample.problem}", file=sys.stderr)
    return results


def main() -> int:
    options = parse_options()
    try:
        results = measure_all(build_all(options), options.rounds)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\n`make bench` installs the tools that the benchmark needs.")
    cores = len(os.sched_getaffinity(0))
    print(f"Scale {options.scale}, median of {options.rounds}, {cores} cores.\n")
    print(table.details(results), table.means(results), sep="\n", end="")
    return any(table.has_problem(row) for rows in results.values() for row in rows.values())


if __name__ == "__main__":
    sys.exit(main())
