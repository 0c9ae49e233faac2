#!/usr/bin/env python3
"""Builds real projects through their own build files, and runs their tests under the ufo on PATH.

A check passes if the command succeeds, and ufo has no finding and nothing unconfirmed or undecided.
A planted mistake passes if `ufo test` has a finding for it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from projects import PROJECTS, Mistake

ROOT = Path(__file__).resolve().parent.parent.parent
SEARCH = ["test", "--fail-fast", "--budget", "300"]


def run_script(folder: Path, script: str, jobs: int) -> bool:
    source = folder.parent / "sources" / folder.name
    settings = {"CC": "ufo-cc", "CXX": "ufo-c++", "SOURCE": str(source), "JOBS": str(jobs)}
    script = script.replace(" && ", "\n")  # so that any failure ends it
    log_path = folder.parent / f"{folder.name}.log"
    with open(log_path, "a") as log:
        status = subprocess.call(
            ["sh", "-exc", script], cwd=folder, env=os.environ | settings, stdout=log, stderr=log
        )
    if status != 0:
        print(f"FAILED {folder.name}: it does not build; see {log_path}", flush=True)
    return status == 0


def build(folder: Path, jobs: int) -> bool:
    fetch = ROOT / "scripts" / "fetch-source"
    subprocess.run([fetch, folder.parent / "sources", folder.name], check=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder.parent / f"{folder.name}.log").unlink(missing_ok=True)
    project = PROJECTS[folder.name]
    return run_script(folder, f"{project.build}\n{project.compile}", jobs)


def run_under_ufo(folder: Path, name: str, command: str, how: list[str]) -> tuple[int, Any, str]:
    """Returns the exit status, the report or None, and a line that describes the run."""
    report_path, log_path = folder / f"ufo-{name}.json", folder / f"ufo-{name}.log"
    report_path.unlink(missing_ok=True)
    options = ["-o", f"ufo-{name}.trace", "--json", report_path.name]
    start = time.monotonic()
    with open(log_path, "w") as log:
        status = subprocess.call(
            ["ufo", *how, *options, "--", "sh", "-ec", command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    report = json.loads(report_path.read_text()) if report_path.exists() else None
    events = report["stats"]["events"] if report else 0
    seconds = time.monotonic() - start
    return status, report, f"{folder.name} {name}: {events} events, {seconds:.1f} s"


def conclude(folder: Path, name: str, summary: str, faults: str) -> bool:
    log_path = folder / f"ufo-{name}.log"
    print(
        f"FAILED {summary}; {faults}; see {log_path}" if faults else f"passed {summary}", flush=True
    )
    return not faults


def check(folder: Path, name: str, command: str) -> bool:
    status, report, summary = run_under_ufo(folder, name, command, ["run"])
    counts = {"exit status": status}
    if report:
        counts |= {key: len(report[key]) for key in ("findings", "unconfirmed")}
        counts["undecided"] = report["stats"]["undecided"]
    faults = ", ".join(f"{key}: {count}" for key, count in counts.items() if count)
    return conclude(folder, name, summary, faults)


def finds(folder: Path, mistake: Mistake) -> bool:
    command = PROJECTS[folder.name].checks[mistake.check]
    name = f"mistake-{mistake.check}"
    _, report, summary = run_under_ufo(folder, name, command, SEARCH)
    statuses = [
        use["status"]
        for finding in (report["findings"] if report else [])
        if finding["kind"] == mistake.kind
        for use in finding["uses"]
        if any(mistake.function in (frame.get("function") or "") for frame in use["stack"])
    ]
    summary += f", {statuses[0]}" if statuses else ""
    faults = "" if statuses else f"no {mistake.kind} in {mistake.function}"
    return conclude(folder, name, summary, faults)


def check_mistake(folder: Path, mistake: Mistake, jobs: int) -> bool:
    """Leaves the project as it was, and built."""
    path, script = folder / mistake.file, PROJECTS[folder.name].compile
    original = path.read_text()
    planted = original
    for old, new in mistake.edits.items():
        planted = planted.replace(old, new)
    if any(original.count(old) != 1 for old in mistake.edits):
        print(f"FAILED {folder.name}: the mistake does not fit this version of {path}", flush=True)
        return False
    try:
        path.write_text(planted)
        is_found = run_script(folder, script, jobs) and finds(folder, mistake)
    finally:
        path.write_text(original)
    return run_script(folder, script, jobs) and is_found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "projects")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="for the builds")
    parser.add_argument("--no-build", action="store_true", help="use the last builds")
    options = parser.parse_args()
    if os.geteuid() == 0 and (refusing := sorted({"libuv1", "memcached"} & set(options.projects))):
        parser.error(f"{' and '.join(refusing)} will not run as root; use an ordinary account")
    results = []
    for name in options.projects:
        folder = options.folder.resolve() / name
        if options.no_build and not folder.is_dir():
            parser.error(f"{folder} has not been built; leave out --no-build")
        if options.no_build or build(folder, options.jobs):
            results += [check(folder, *item) for item in PROJECTS[name].checks.items()]
            results += [check_mistake(folder, one, options.jobs) for one in PROJECTS[name].mistakes]
        else:
            results.append(False)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
