"""What a job needs, and what the machine has left for it."""

import re
import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from samples import sample

from shiftod import DOD, MOD, AutoShift, MODPlus, RandomSwap, kneighbors, sweep_k
from shiftod.baselines import ABOD, KNN, NC, QUE
from shiftod.estimators.input import memory

GB = 10**9
NO_LIMIT = 9223372036854771712  # how version 1 says it


@pytest.mark.parametrize(
    "run",
    [lambda X: kneighbors(X, 900_000), MODPlus(900_000).fit, lambda X: sweep_k(X, "knn", range(1, 500_000))],
)
def test_a_job_too_large_for_memory_is_refused_with_its_estimate(run):
    with pytest.raises(ValueError, match=r"needs about [\d,]+\.\d GB"):
        run(np.arange(1e6)[:, None])


def peak_bytes(detector, X):
    detector.fit(X)  # so that no kernel is loaded while we measure
    tracemalloc.start()
    try:
        detector.fit(X)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", [AutoShift, QUE, MOD, DOD, KNN, NC, ABOD])
def test_a_wide_tables_estimate_is_near_its_peak(kind, monkeypatch):
    X = sample("gaussian", 100, 3000)
    peak = peak_bytes(kind(), X)
    assert peak < X.shape[1] ** 2 * 8  # no matrix of columns by columns
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "memory_limit", lambda: 2.5 * peak)
    kind().fit(X)
    monkeypatch.setattr(memory, "memory_limit", lambda: 0.75 * peak)
    with pytest.raises(ValueError, match=re.escape("needs about")):
        kind().fit(X)


def test_random_swap_copies_no_row_for_each_swap():
    X = sample("gaussian", 10, 1000)
    assert peak_bytes(RandomSwap(2, n_swaps=2000), X) < 50 * X.nbytes


V2 = "0::/slurm/job_7/step_0", "/ {} rw shared:4 - cgroup2 cgroup2 rw"
V1 = "5:cpu:/other\n4:hugetlb,memory:/slurm/job_7\n0::/", "/ {} rw - cgroup cgroup rw,hugetlb,memory"
IN_CONTAINER = "4:memory:/docker/abc/inner", "/docker/abc {} ro - cgroup cgroup rw,memory"
NO_SWAP = {"slurm/memory.swap.max": 0}


@pytest.mark.parametrize(
    ("system", "files", "expected"),
    [
        (V2, {"slurm/job_7/step_0/memory.max": "max"}, 72),
        (V2, {"slurm/job_7/step_0/memory.max": 4 * GB} | NO_SWAP, 3),
        (V2, {"slurm/job_7/step_0/memory.max": 9 * GB, "slurm/job_7/memory.max": 5 * GB} | NO_SWAP, 4),
        (V2, {"memory.max": 6 * GB}, 13),
        (V2, {"slurm/job_8/memory.max": 2 * GB}, 72),
        (V2, {"memory.max": 6 * GB, "memory.swap.max": 3 * GB, "memory.swap.current": GB}, 7),
        (V2, {"memory.max": 9 * GB, "memory.current": 8 * GB, "memory.stat": f"inactive_file {5 * GB}"} | NO_SWAP, 6),
        (V1, {"memory.limit_in_bytes": NO_LIMIT, "other/memory.limit_in_bytes": 2 * GB}, 72),
        (V1, {"slurm/job_7/memory.limit_in_bytes": 4 * GB, "slurm/job_7/memory.usage_in_bytes": 2 * GB}, 10),
        (V1, {"slurm/memory.limit_in_bytes": 4 * GB, "slurm/memory.memsw.limit_in_bytes": 5 * GB}, 4),
        (IN_CONTAINER, {"memory.limit_in_bytes": 4 * GB}, 11),
        (IN_CONTAINER, {"inner/memory.limit_in_bytes": 3 * GB}, 10),
        (None, {}, 72),
    ],
)
def test_a_limit_counts_in_any_group_above_the_process(system, files, expected, tmp_path, monkeypatch):
    """The machine has 64 GB and 8 GB of swap free, and the process holds 1 GB."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=8 * GB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=GB))
    monkeypatch.setattr(memory, "_OWN_PROCESS", tmp_path)
    groups = tmp_path / "control groups"
    if system:
        mount = system[1].format(str(groups).replace(" ", r"\040"))
        (tmp_path / "cgroup").write_text(f"{system[0]}\n")
        (tmp_path / "mountinfo").write_text(f"21 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 21 0:26 {mount}\n")
    for name, text in files.items():
        (groups / name).parent.mkdir(parents=True, exist_ok=True)
        (groups / name).write_text(f"{text}\n")
    assert memory.memory_limit() == expected * GB
