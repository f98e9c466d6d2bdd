import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import sample

import shiftod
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
