import multiprocessing

import pytest
from samples import sample
from threadpoolctl import threadpool_info, threadpool_limits

import shiftod
from shiftod.runtime.blas import one_blas_thread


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
