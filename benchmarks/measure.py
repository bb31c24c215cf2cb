"""Timing whole commands, in floors.

One floor is the wall time of a fresh Python process in which DuckDB copies the `rounds` workload's
v1.csv, all columns as text, to zstd Parquet. Ratios to it carry over between machines.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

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


def run(command: Sequence[object], folder: Path | None = None) -> Run:
    """A child's peak memory is at least this process's, so keep large data out of this one."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, usage.ru_maxrss * unit, output.read().decode())


def floor(v1_csv: Path, repeats: int = 3) -> tuple[float, int]:
    """One floor in seconds (a median), and the bytes of the Parquet file that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "floor.parquet"
        runs = [run([sys.executable, "-c", _FLOOR, v1_csv, target]) for _ in range(repeats)]
        return statistics.median(each.seconds for each in runs), target.stat().st_size


def print_medians(repeats: Sequence[Mapping[str, Run]], floor_seconds: float) -> None:
    print("| Command | Floors | Seconds | Peak memory |\n|---|--:|--:|--:|")
    for name in repeats[0]:
        median = statistics.median(runs[name].seconds for runs in repeats)
        peak = max(runs[name].peak_bytes for runs in repeats)
        print(f"| {name} | {median / floor_seconds:.2f} | {median:.2f} | {peak / 1e6:,.0f} MB |")


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
