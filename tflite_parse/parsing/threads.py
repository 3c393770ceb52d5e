"""How many threads to use."""

from __future__ import annotations

import functools
import math
import operator
import os
from collections.abc import Iterator
from pathlib import Path

MOST_THREADS = 16
_MOST_DEFAULT_THREADS = 8


def _words(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).split()
    except OSError:
        return []


def _own_cgroups(root: Path) -> Iterator[Path]:
    """The folders of this process's CPU cgroups and of their parents, whose quotas bind it too."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or "cpu" in controllers.split(","):  # version 2 names none
            below_mount = Path(group.lstrip("/"))
            for folder in (below_mount, *below_mount.parents):
                yield root / "sys/fs/cgroup" / controllers / folder


@functools.cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's cgroups allow this process, or infinity."""
    cores = math.inf
    for folder in _own_cgroups(root):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        match [word for name in files for word in _words(folder / name)]:
            case [quota, period] if quota.isdigit():  # no quota is "max" or "-1"
                cores = min(cores, int(quota) / int(period))
    return cores


def usable_cores() -> int:
    """The cores that this process may run on, and has the quota to keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


def thread_count(num_threads: int | None) -> int:
    """Checks and caps a user's `num_threads`. None means the usable cores, up to 8."""
    if num_threads is None:
        return min(usable_cores(), _MOST_DEFAULT_THREADS)
    if operator.index(num_threads) < 1:
        raise ValueError(f"num_threads must be at least 1, not {num_threads}")
    return min(int(num_threads), MOST_THREADS)
