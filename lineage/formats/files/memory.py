"""Refusing a file that memory cannot hold, before a library aborts for the lack of it."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path

from lineage.errors import InputError


def too_large(name: str) -> InputError:
    return InputError(
        f"{name} is too large for the memory that is free",
        "Split it into smaller files, or use a machine with more memory.",
    )


def free_bytes() -> float:
    """What the machine leaves, and on Linux also a container and `ulimit -v`."""
    import psutil

    machine, container = psutil.virtual_memory().available, Path("/sys/fs/cgroup")
    with suppress(OSError, RuntimeError):  # Windows may have the counter turned off
        machine += psutil.swap_memory().free
    free: list[float] = [
        machine,
        _figure(container / "memory.max", "") - _figure(container / "memory.stat", "anon"),
        _address_space() - 1024 * _figure(Path("/proc/self/status"), "VmSize:"),
    ]
    return min(each for each in free if not math.isnan(each))


def spare_address_space() -> None:
    """Before Arrow loads: it reserves a gigabyte at a time, which `ulimit -v` counts as used."""
    if not math.isnan(_address_space()):
        os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # in KiB


def _address_space() -> float:
    return _figure(Path("/proc/self/limits"), "Max address space")


def _figure(file: Path, label: str) -> float:
    with suppress(OSError):
        if found := re.search(rf"^{label}\s*(\d+)", file.read_text("ascii", "replace"), re.M):
            return int(found[1])
    return math.nan
