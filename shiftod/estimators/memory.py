"""Refuse a job that cannot fit in memory, before it starts."""

import os
from pathlib import Path

from shiftod.core.arrays import Points
from shiftod.errors import NotApplicableError

_ALWAYS_FITS = 2**28
_BYTES_PER_NEIGHBOR = 12
# Where a container sees its own limit, under versions 2 and 1 of Linux's control groups.
_CONTAINER_LIMITS = [Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")]


def memory_limit() -> int:
    """The bytes that this process could still get."""
    import psutil

    limits = [path.read_text().strip() for path in _CONTAINER_LIMITS if os.access(path, os.R_OK)]
    in_container = [int(limit) - psutil.Process().memory_info().rss for limit in limits if limit.isdigit()]
    return int(max(0, min([psutil.virtual_memory().available, *in_container])) + psutil.swap_memory().free)


def check_memory(rows: Points, kept_neighbors: int = 0, copies: int = 0, results: int = 0) -> None:
    """Estimate a job on an array of points, from what it keeps for each row.

    That is its neighbours, further copies of the row, and 8-byte results, beside the sorted rows and their index.
    """
    n_rows, row_bytes = len(rows), getattr(rows, "nbytes", 0)
    needed = (2.5 + copies) * row_bytes + n_rows * (50 + _BYTES_PER_NEIGHBOR * kept_neighbors + 8 * results)
    if needed > _ALWAYS_FITS and needed > (limit := memory_limit()):
        raise NotApplicableError(
            f"A job on {n_rows:,} rows needs about {needed / 1e9:,.1f} GB, and {limit / 1e9:,.1f} GB are free. "
            "Use fewer rows or a smaller k; MOD, DOD, KNN and AutoShift keep no neighbours."
        )
