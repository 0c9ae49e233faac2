"""How many runs ufo, or a sanitizer with random delays, takes to report one case's bug."""

import json
import re
import subprocess
import zlib
from pathlib import Path
from typing import Optional

from run import RECORDINGS, Case, Failure, judge_buggy

SANITIZERS = ("address", "thread")
MOST_EXPLORED = 20
TIMEOUT = ["timeout", "--kill-after=5", "120"]
FAULT = "heap-use-after-free|attempting double-free|SEGV"


def build_delays(folder: Path) -> list[str]:
    """The options that link the delays in. --wrap reaches libstdc++ only in its archive."""
    source, target = Path(__file__).with_name("random_delays.c"), folder / "random_delays.o"
    subprocess.run(
        ["gcc", "-O1", "-fno-omit-frame-pointer", "-c", source, "-o", target], check=True
    )
    names = re.findall(r"__wrap_(\w+)", subprocess.check_output(["nm", target], text=True))
    return [str(target), "-static-libstdc++", *(f"-Wl,--wrap={name}" for name in names)]


def build(case: Case, folder: Path, delays: list[str]) -> None:
    folder.mkdir()
    is_c = case.path.suffix == ".c"
    real, wrapper = ("gcc", "ufo-cc") if is_c else ("g++", "ufo-c++")
    common = [*([] if is_c else ["-std=c++20"]), "-O1", "-g", "-w", "-pthread", str(case.path)]
    commands = {name: [real, *common, f"-fsanitize={name}", *delays] for name in SANITIZERS}
    commands["ufo"] = ["env", "UFO_CC=gcc", "UFO_CXX=g++", wrapper, *common]
    for name, command in commands.items():
        subprocess.run([*command, *case.flags, "-o", folder / name], check=True)


def execute(command: list[str], folder: Path) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(
        [*TIMEOUT, *command], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
    )


def ufo_runs_with(case: Case, folder: Path, budget: int) -> Optional[int]:
    explore = ["--explore", str(budget)] if budget else []
    path = folder / "report.json"
    for _ in range(RECORDINGS):
        path.unlink(missing_ok=True)
        result = execute(["ufo", "run", "--json", path.name, *explore, "--", "./ufo"], folder)
        if not path.exists():
            raise OSError(f"ufo gave no report on {case.path}:\n{result.stderr.decode()}")
        report = json.loads(path.read_text())
        # A bug that happened unaided is luck, and no credit to ufo.
        if all(finding["status"] != "observed" for finding in report["findings"]):
            break
    try:
        judge_buggy(case, report, result.returncode, "confirmed")
    except Failure:
        return None
    return int(report["stats"]["runs"])


def ufo_runs(case: Case, folder: Path) -> Optional[int]:
    """All the runs made under the smallest budget that confirms the bug, the first included."""
    counts = (ufo_runs_with(case, folder, budget) for budget in range(MOST_EXPLORED + 1))
    return next(filter(None, counts), None)


def is_reported(case: Case, log: str, kinds: str) -> bool:
    """Whether a report of one of the kinds has a frame on a marked line."""
    for report in re.split(r"(?:ERROR|WARNING): \w+Sanitizer: ", log)[1:]:
        frames = re.findall(r"(\S+):(\d+)", report)
        site = {"stack": [{"file": file, "line": int(line)} for file, line in frames]}
        if re.match(kinds, report) and (
            case.is_marked(site, "USE") or case.is_marked(site, "FREE")
        ):
            return True
    return False


def sanitizer_runs(
    case: Case, folder: Path, sanitizer: str, limit: int, seed: int
) -> tuple[Optional[int], Optional[int]]:
    """The first run that reports the fault, and the first that reports it or a race."""
    race = None
    for number in range(1, limit + 1):
        own_seed = zlib.crc32(f"{seed} {case.path.name} {sanitizer} {number}".encode())
        settings = ["env", f"DELAY_SEED={own_seed}", "ASAN_OPTIONS=detect_leaks=0"]
        # Sanitizers cannot start under the address randomisation of recent kernels.
        result = execute([*settings, "setarch", "--addr-no-randomize", f"./{sanitizer}"], folder)
        log = result.stderr.decode(errors="replace")
        if re.search(r"^(setarch:|FATAL: \w+Sanitizer)", log, re.MULTILINE):
            raise OSError(f"the {sanitizer} sanitizer cannot run {case.path}:\n{log}")
        if is_reported(case, log, FAULT):
            return number, race or number
        if not race and is_reported(case, log, "data race"):
            race = number
    return None, race
