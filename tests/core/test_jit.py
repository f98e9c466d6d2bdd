"""Threads, forks and the kernel cache."""

import io
import multiprocessing
import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console
from samples import sample
from threadpoolctl import threadpool_info, threadpool_limits

import shiftod
from shiftod.runtime import progress
from shiftod.runtime.blas import one_blas_thread
from shiftod.runtime.threads import run_each


def fit_scores(_=None):
    return shiftod.MOD().fit(sample("gaussian", 20_000, 2)).decision_scores_


def test_two_threads_can_fit_at_once():
    with ThreadPoolExecutor(2) as pool:
        for scores in pool.map(fit_scores, range(4)):
            np.testing.assert_array_equal(scores, fit_scores())


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit():
    X = sample("gaussian", 20_000, 2)
    expected = shiftod.MOD().fit(X).decision_scores_
    with multiprocessing.get_context("fork").Pool(2) as pool:
        np.testing.assert_array_equal(pool.apply_async(shiftod.MOD().fit, [X]).get(60).decision_scores_, expected)


def test_an_interrupt_stops_the_remaining_pieces():
    done = []

    def work(piece):
        if piece == 3:
            raise KeyboardInterrupt
        done.append(piece)

    with pytest.raises(KeyboardInterrupt):
        run_each(work, range(10), threads=1)
    assert done == [0, 1, 2]


def test_progress_bars_nest_on_a_terminal(monkeypatch):
    terminal = Console(file=io.StringIO(), force_terminal=True, _environ={})
    monkeypatch.setattr(progress, "console", lambda: terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.progress("Sweeping", 2) as outer, progress.progress("Searching", 2) as inner:
        outer(1)
        inner(1)
    assert "Sweeping" in terminal.file.getvalue()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def blas_threads_after_a_fit():
    shiftod.AutoShift().fit(sample("gaussian", 50, 2))
    return blas_threads()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_inherit_the_blas_limit():
    with threadpool_limits(2, "blas"):
        before = blas_threads_after_a_fit()
        with one_blas_thread(), multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(blas_threads_after_a_fit).get(60) == before


def test_overlapping_limits_leave_blas_as_they_found_it():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


@pytest.fixture
def run_in_copy(tmp_path):
    shutil.copytree(Path(shiftod.__file__).parent, tmp_path / "shiftod", ignore=shutil.ignore_patterns("__pycache__"))

    def run(**variables):
        code = (
            "import numpy as np; from shiftod.core.norms import _paired, paired_distances as f;"
            "print(f(np.zeros((1, 1)), np.full((1, 1), 3.0), 1)[0], _paired.stats.cache_path is not None)"
        )
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True).split()

    return run


def test_a_change_in_another_file_retires_a_cached_kernel(run_in_copy, tmp_path):
    assert run_in_copy() == ["3.0", "True"]
    simd = tmp_path / "shiftod/core/simd/operations.py"
    simd.write_text(simd.read_text().replace('_unary("fabs")', '_unary("floor")'))
    assert run_in_copy() == ["-3.0", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux keeps caches")
def test_kernels_run_with_nowhere_to_cache(run_in_copy, tmp_path):
    blocked = tmp_path / "shiftod/core/__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert run_in_copy(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["3.0", "False"]


# Stands in for a node's processor. No kernel runs, so the real one needs none of its features.
ON_A_NODE = """
import sys
from llvmlite import binding
features = binding.get_host_cpu_features()
features["avx512f"] = sys.argv[1] == "avx512"
binding.get_host_cpu_features = lambda: features
from shiftod.core.simd import REGISTER_BYTES
print(REGISTER_BYTES)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names features of x86")
@pytest.mark.parametrize(
    ("variables", "host", "width"),
    [
        ({}, "avx512", 64),
        ({}, "avx2", 32),
        ({"NUMBA_CPU_NAME": "generic"}, "avx512", 32),
        ({"NUMBA_ENABLE_AVX": "0"}, "avx512", 32),
        ({"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}, "avx512", 32),
        ({"NUMBA_CPU_FEATURES": "+avx512f"}, "avx2", 64),
    ],
)
def test_vector_widths_follow_numbas_target_and_not_the_host(variables, host, width):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    assert int(subprocess.check_output([sys.executable, "-c", ON_A_NODE, host], env=environment)) == width
