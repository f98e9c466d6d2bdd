"""Random swap clustering (Fränti, 2018).

k-means gets stuck when one region has a centroid too many and another has one too few. A *swap* moves a random
centroid to a random row and takes two k-means steps. It is kept only if the squared error has fallen.
"""

from functools import partial

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.kmeans import WeightedTree, kmeans_step, new_scratch, take_steps
from shiftod.core.jit import kernel
from shiftod.runtime.progress import progress
from shiftod.runtime.threads import free_threads, run_each

REAL_GAIN = 1e-9  # of the error; less may be rounding
_WORK_PER_ROUND = 4e8  # points times centroids times columns, were nothing filtered
_THREADED_WORK = 1e5  # in the same units: less is not worth a thread


@kernel
def _first_gain(
    weighted: WeightedTree,
    centroids: Floats,
    error: float,
    moved: Ints,
    points: Floats,
    targets: Ints,
    stops: Ints,
    trials: Floats,
    thread: int,
) -> float:
    """Try this thread's share of the swaps in order, until one gains or an earlier one has on another thread.

    Give the squared error after the gain, or else `error`.

    centroids : (n_clusters, n_columns)
    moved, targets : (n_swaps,), the centroid that each swap moves, and the point that it moves to
    points : (n_points, n_columns)
    stops : (n_threads,), the swap at which each thread gained, written
    trials : (n_threads, n_clusters, n_columns), each thread's centroids after its last swap, written
    """
    scratch, trial = new_scratch(weighted.tree, centroids), trials[thread]
    for swap in range(thread, len(moved), len(stops)):
        for stop in stops:
            if stop < swap:
                return error
        for centroid in range(len(centroids)):
            for column in range(centroids.shape[1]):
                trial[centroid, column] = (
                    points[targets[swap], column] if centroid == moved[swap] else centroids[centroid, column]
                )
        kmeans_step(weighted, trial, scratch)
        after = kmeans_step(weighted, trial, scratch)
        if after < error * (1 - REAL_GAIN):
            stops[thread] = swap
            return after
    return error


def random_swap(
    weighted: WeightedTree, centroids: Floats, moved: Ints, points: Floats, targets: Ints, threads: int
) -> Floats:
    """Take two k-means steps, and then try to move each centroid of `moved` to its row of `points[targets]` in turn.

    Most swaps fail, so threads try the coming ones at once. The first gain counts, and the rest
    are tried again after it: the result is that of one thread.
    """
    centroids = centroids.copy()
    error = take_steps(weighted, centroids, 2)
    work = weighted.weights.size * centroids.size
    threads = free_threads(threads) if work > _THREADED_WORK else 1
    trials, errors = np.empty((threads, *centroids.shape)), np.empty(threads)

    def try_swaps(span: slice, stops: Ints, thread: int) -> None:
        swaps = moved[span], points, targets[span]
        errors[thread] = _first_gain(weighted, centroids, error, *swaps, stops, trials, thread)

    done, size = 0, threads * (1 + int(_WORK_PER_ROUND / work * (30 if centroids.shape[1] < 4 else 1)))
    with progress("Swapping", len(moved)) as report:
        while done < len(moved) and error > 0:
            stops = np.full(threads, size)
            run_each(partial(try_swaps, slice(done, done + size), stops), range(threads), threads)
            if stops.min() < size:
                centroids, error = trials[stops.argmin()].copy(), errors[stops.argmin()]
            done += min(stops.min() + 1, size)
            report(done)
    return centroids
