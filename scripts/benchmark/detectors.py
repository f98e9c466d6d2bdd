"""Detectors on numbers, through the library."""

from collections.abc import Iterator

import numpy as np
from pyod.models import abod, knn, lof

from scripts.benchmark import peers
from scripts.benchmark.harness import Case, Contender
from scripts.benchmark.inputs import generated, named
from shiftod import DOD, MOD, kneighbors, sweep_k
from shiftod.baselines import ABOD, NC
from shiftod.core.arrays import Array

_WIDTHS = {"mammography": 6, "shuttle": 9, "pendigits": 16, "kddcup99": 38, "campaign": 62, "mnist": 100}


def _refit_pyod(X: Array) -> None:
    for k in range(2, 101):
        knn.KNN(n_neighbors=k, n_jobs=-1).fit(X)
        lof.LOF(n_neighbors=k, n_jobs=-1).fit(X)


def _solve_nc(X: Array, neighbors: Array) -> Array:
    offsets = X[neighbors] - X[:, None]
    gram = offsets @ offsets.transpose(0, 2, 1)
    diagonal = np.einsum("nii->ni", gram)
    diagonal += 0.001 * diagonal.sum(axis=1, keepdims=True)
    return (np.linalg.solve(gram, np.ones(gram.shape[1])) < 0).sum(axis=1)


def cases() -> Iterator[Case]:
    mod = Contender(MOD(30).fit)
    planar = [named("birch1"), named("birch2"), generated("uniform", 100_000, 2), generated("blobs", 1_000_000, 2)]
    for source in planar:
        yield Case("MOD fit", *source, mod, peers.on_each_search(peers.mod, 2), target=5)
    for name, width in _WIDTHS.items():
        yield Case("MOD fit", *named(name), mod, peers.on_each_search(peers.mod, width))
    for name in "birch1", "shuttle", "kddcup99", "mnist":
        yield Case("DOD fit", *named(name), Contender(DOD(30).fit), {"our MOD": mod}, target=1 / 3)
    sweep = Contender(lambda X: sweep_k(X, ["knn", "lof"], range(2, 101)))
    yield Case("sweep_k, KNN and LOF, k=2..100", *named("pageblocks"), sweep, {"PyOD": Contender(_refit_pyod)}, 100)
    solve = Contender(lambda given: _solve_nc(*given), lambda X: (X, kneighbors(X, 30)[1]))
    yield Case("NC fit", *named("pageblocks"), Contender(NC(30).fit), {"NumPy, given the neighbours": solve}, 3)
    yield Case(
        "ABOD fit",
        *named("pageblocks"),
        Contender(ABOD(30).fit),
        {"PyOD": Contender(abod.ABOD(n_neighbors=30).fit)},
        50,
    )
