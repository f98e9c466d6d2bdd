"""Detectors on numbers, through the library."""

from collections.abc import Iterator

from pyod.models import knn, lof

from scripts.benchmark import peers
from scripts.benchmark.harness import Case, Contender
from scripts.benchmark.inputs import generated, named
from shiftod import DOD, MOD, sweep_k
from shiftod.core.arrays import Array

_WIDTHS = {"mammography": 6, "shuttle": 9, "pendigits": 16, "kddcup99": 38, "campaign": 62, "mnist": 100}


def _refit_pyod(X: Array) -> None:
    for k in range(2, 101):
        knn.KNN(n_neighbors=k, n_jobs=-1).fit(X)
        lof.LOF(n_neighbors=k, n_jobs=-1).fit(X)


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
