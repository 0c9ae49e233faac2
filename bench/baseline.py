#!/usr/bin/env python3
"""Counts the runs that ufo needs for each buggy case, beside the sanitizers with random delays.

docs/exploring-baseline.md has the method. Needs ufo on PATH and tests/cases on PYTHONPATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Optional

import contenders
from bench import positive
from run import KINDS, Case
from table import markdown

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"
PEERS = ("ASan", "TSan", "TSan, races too")
GENEROSITY = 10


@dataclass(frozen=True)
class Outcome:
    case: Case
    ufo: Optional[int]  # runs until the bug is reported; None if it never is
    budget: int  # the runs that ufo had
    peers: tuple[Optional[int], ...]

    def is_found(self, peer: int, factor: int) -> bool:
        runs = self.peers[peer]
        return runs is not None and runs <= factor * self.budget


def compete(case: Case, folder: Path, seed: int) -> Outcome:
    ufo = contenders.ufo_runs(case, folder)
    budget = ufo or contenders.MOST_EXPLORED + 1
    address, thread = (
        contenders.sanitizer_runs(case, folder, sanitizer, GENEROSITY * budget, seed)
        for sanitizer in contenders.SANITIZERS
    )
    outcome = Outcome(case, ufo, budget, (address[0], *thread))
    print(*case_row(outcome), file=sys.stderr)
    return outcome


def case_row(outcome: Outcome) -> list[str]:
    peers = [str(runs or f"over {GENEROSITY * outcome.budget}") for runs in outcome.peers]
    return [f"`{outcome.case.path.name}`", str(outcome.ufo or "missed"), *peers]


def folder_row(name: str, outcomes: list[Outcome]) -> list[str]:
    runs = [outcome.ufo for outcome in outcomes if outcome.ufo]
    peers = [
        " / ".join(
            str(sum(o.is_found(peer, factor) for o in outcomes)) for factor in (1, GENEROSITY)
        )
        for peer in range(len(PEERS))
    ]
    spread = f"{median(runs):g}, {max(runs)}" if runs else ""
    return [name, str(len(outcomes)), str(len(runs)), spread, *peers]


def print_tables(outcomes: list[Outcome]) -> None:
    folders: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        folders.setdefault(outcome.case.path.parent.name, []).append(outcome)
    heading = ["Folder", "Cases", "ufo", "ufo's runs: median, most", *PEERS]
    print(f"Bugs found. For a sanitizer: in as many runs as ufo / in {GENEROSITY} times as many.\n")
    print(
        markdown(heading, [folder_row(*group) for group in [*folders.items(), ("all", outcomes)]])
    )
    print("Runs until the first report.\n")
    print(markdown(["Case", "ufo", *PEERS], map(case_row, outcomes)), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[CASES], help="cases or folders")
    parser.add_argument("--seed", type=int, default=1, help="of the delays (default 1)")
    parser.add_argument("--jobs", type=positive, default=12, help="cases at once (default 12)")
    options = parser.parse_args()
    files = [f for path in options.paths for f in (path.rglob("*") if path.is_dir() else [path])]
    cases = [case for file in sorted(files) if KINDS.get((case := Case(file.resolve())).category)]
    if not cases:
        parser.error("the paths hold no buggy case; see tests/cases/run.py for their names")
    with tempfile.TemporaryDirectory(prefix="ufo-baseline-") as scratch:
        folders = {case: Path(scratch, str(number)) for number, case in enumerate(cases)}
        delays = contenders.build_delays(Path(scratch))
        print(f"Building {len(cases)} cases", file=sys.stderr)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda case: contenders.build(case, folders[case], delays), cases))
        with ThreadPoolExecutor(options.jobs) as pool:
            print_tables(list(pool.map(lambda c: compete(c, folders[c], options.seed), cases)))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
