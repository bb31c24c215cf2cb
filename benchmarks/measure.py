"""Timing whole commands, in floors.

One floor is the wall time of a fresh Python process in which DuckDB copies the `rounds` workload's
v1.csv, all columns as text, to zstd Parquet. Ratios to it carry over between machines.
"""

import argparse
import compileall
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

LINEAGE = (sys.executable, "-m", "lineage")
_FLOOR = """
import duckdb, sys
duckdb.read_csv(sys.argv[1], all_varchar=True).write_parquet(sys.argv[2], compression="zstd")
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str
    cpu_seconds: float = 0


def run(command: Sequence[object], folder: Path | None = None) -> Run:
    """A child's peak memory is at least this process's, so keep large data out of this one."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args, text)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, usage.ru_maxrss * unit, text, usage.ru_utime + usage.ru_stime)


def lineage(store: Path, *arguments: object) -> Run:
    return run([*LINEAGE, *arguments, "--store", store])


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Call it in a process of its own, so that its memory counts in no later `run`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def floor(v1_csv: Path, repeats: int = 3) -> tuple[float, int]:
    """One floor in seconds (a median), and the bytes of the Parquet file that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "floor.parquet"
        runs = [run([sys.executable, "-c", _FLOOR, v1_csv, target]) for _ in range(repeats)]
        return statistics.median(each.seconds for each in runs), target.stat().st_size


def parser(about: str, repeats: int | None = 3) -> argparse.ArgumentParser:
    """With the `rounds` workload's folder, and with `--repeats` unless its default is None."""
    # As pip does on installing. A checkout has no bytecode where Python is told to write none.
    compileall.compile_dir(Path(__file__).parent.parent / "lineage", quiet=1)
    made = argparse.ArgumentParser(description=about, formatter_class=argparse.RawTextHelpFormatter)
    made.add_argument("rounds", type=lambda name: Path(name).resolve(), help="that workload")
    if repeats:
        made.add_argument("--repeats", type=int, default=repeats)
    return made


def announced_floor(given: argparse.Namespace) -> float:
    seconds, _ = floor(given.rounds / "v1.csv")
    print(f"One floor: {seconds:.2f} s.\n", flush=True)
    return seconds


def report(given: argparse.Namespace, once: Callable[[Path], Mapping[str, Run]]) -> None:
    """Print the medians of what `once` times, in an empty folder for each repeat."""
    seconds, repeats = announced_floor(given), []
    for _ in range(given.repeats):
        with tempfile.TemporaryDirectory() as folder:
            repeats.append(once(Path(folder)))
    print_medians(repeats, seconds)


def print_medians(repeats: Sequence[Mapping[str, Run]], floor_seconds: float) -> None:
    print("| Command | Floors | Seconds | CPU seconds | Peak memory |\n|---|--:|--:|--:|--:|")
    for name in repeats[0]:
        median = statistics.median(runs[name].seconds for runs in repeats)
        peak = max(runs[name].peak_bytes for runs in repeats)
        cpu = statistics.median(runs[name].cpu_seconds for runs in repeats)
        times = f"{median / floor_seconds:.2f} | {median:.2f} | {cpu:.1f}"
        print(f"| {name} | {times} | {peak / 1e6:,.0f} MB |")


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
