"""How many CPUs this process may keep busy.

The quota's files are those of Linux's Documentation/admin-guide/cgroup-v2.rst, and for version 1
of Documentation/scheduler/sched-bwc.rst.
"""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cpus() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    count = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(count, quota() or count)


@functools.cache
def quota(root: Path = Path("/")) -> int | None:
    """Returns a container's CPU quota, rounded up, if there is one."""
    return min(filter(None, map(_quota_of, _groups(root))), default=None)


def _groups(root: Path) -> Iterator[Path]:
    """Yields our control groups and all that hold them, since each can set a limit."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            # A container may see only its own group, at the top, under the host's name for it.
            group = Path(path.lstrip("/"))
            top = root / "sys/fs/cgroup" / controllers
            yield from (top / each for each in (group, *group.parents))


def _quota_of(group: Path) -> int | None:
    files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    match " ".join(_read(group / name) for name in files).split():
        case [allowed, period] if allowed.isdigit():  # no limit is "max" or -1
            return math.ceil(int(allowed) / int(period))
    return None


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
