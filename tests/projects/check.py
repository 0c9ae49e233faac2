#!/usr/bin/env python3
"""Builds real projects through their own build files, and runs their tests under the ufo on PATH.

A check passes if the command succeeds, and ufo has no finding and nothing unconfirmed or undecided.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# Its other thread-pool tests resolve names, or queue changes to the root folder and cancel them.
LIBUV_TESTS = """async async_null_cb async_ref barrier_1 barrier_2 barrier_3 barrier_serial_thread
    condvar_1 condvar_2 condvar_3 condvar_4 condvar_5 semaphore_1 semaphore_2 semaphore_3
    thread_create thread_equal thread_local_storage thread_mutex thread_mutex_recursive
    thread_rwlock thread_rwlock_trylock thread_stack_size thread_stack_size_explicit
    threadpool_cancel_random threadpool_cancel_single threadpool_cancel_work
    threadpool_queue_work_einval threadpool_queue_work_simple""".split()


@dataclass(frozen=True)
class Project:
    """Shell commands, which run in an empty folder with $SOURCE and $JOBS set."""

    build: str
    checks: dict[str, str]


PROJECTS = {
    "xz-utils": Project(
        """cp -a "$SOURCE"/. . && ./configure --disable-doc --disable-nls --disable-static
        make -j "$JOBS" && make -j "$JOBS" -C tests check TESTS=
        cat src/liblzma/*/*.c >text""",
        {
            "tests": "make check",
            "round-trip": "src/xz/xz -T2 -1 --block-size=64KiB <text | src/xz/xz -dT2 | cmp - text",
        },
    ),
    "libuv1": Project(
        """cmake "$SOURCE" -DCMAKE_BUILD_TYPE=RelWithDebInfo -DLIBUV_BUILD_BENCH=OFF
        make -j "$JOBS" uv_run_tests""",
        {"tests": f"for name in {' '.join(LIBUV_TESTS)}; do ./uv_run_tests $name; done"},
    ),
    "dav1d": Project(
        """meson setup . "$SOURCE" && ninja -j "$JOBS"
        cat "$SOURCE"/src/*.c | head -c $((320 * 192 * 3 / 2 * 8)) >frames.yuv
        aomenc -q -w 320 -h 192 --cpu-used=8 --tile-columns=1 --ivf -o clip.ivf frames.yuv
        aomdec --rawvideo -o decoded.yuv clip.ivf""",
        {
            "tests": "meson test --no-rebuild --timeout-multiplier 10",
            "decode": "tools/dav1d -q --threads 4 -i clip.ivf --muxer yuv -o - | cmp - decoded.yuv",
        },
    ),
    "memcached": Project(
        """cp -a "$SOURCE"/. . && ./configure --disable-docs && make -j "$JOBS" memcached""",
        {"load": f"'{sys.executable}' '{HERE}/load_memcached.py' ./memcached"},
    ),
}


def build(name: str, folder: Path, jobs: int) -> bool:
    sources = folder.parent / "sources"
    subprocess.run([ROOT / "scripts" / "fetch-source", sources, name], check=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    settings = {"CC": "ufo-cc", "CXX": "ufo-c++", "SOURCE": str(sources / name), "JOBS": str(jobs)}
    script = PROJECTS[name].build.replace(" && ", "\n")  # so that any failure ends it
    log_path = folder.with_suffix(".log")
    with open(log_path, "w") as log:
        status = subprocess.call(
            ["sh", "-exc", script], cwd=folder, env=os.environ | settings, stdout=log, stderr=log
        )
    if status != 0:
        print(f"FAILED {name}: it does not build; see {log_path}", flush=True)
    return status == 0


def check(folder: Path, name: str, command: str) -> bool:
    report_path, log_path = folder / f"ufo-{name}.json", folder / f"ufo-{name}.log"
    report_path.unlink(missing_ok=True)
    ufo = ["ufo", "run", "-o", f"ufo-{name}.trace", "--json", report_path.name, "--"]
    start = time.monotonic()
    with open(log_path, "w") as log:
        status = subprocess.call(
            [*ufo, "sh", "-ec", command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    counts = {"exit status": status}
    events = 0
    if report_path.exists():
        report = json.loads(report_path.read_text())
        events = report["stats"]["events"]
        counts |= {key: len(report[key]) for key in ("findings", "unconfirmed")}
        counts["undecided"] = report["stats"]["undecided"]
    faults = ", ".join(f"{key}: {count}" for key, count in counts.items() if count)
    summary = f"{folder.name} {name}: {events} events, {time.monotonic() - start:.1f} s"
    print(
        f"FAILED {summary}; {faults}; see {log_path}" if faults else f"passed {summary}", flush=True
    )
    return not faults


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
        if options.no_build or build(name, folder, options.jobs):
            results += [check(folder, *item) for item in PROJECTS[name].checks.items()]
        else:
            results.append(False)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
