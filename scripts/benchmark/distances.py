"""The search under each distance."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from scripts.benchmark import peers
from scripts.benchmark.harness import Case, Contender
from scripts.benchmark.inputs import generated
from shiftod import DODPlus, kneighbors
from shiftod.datasets.downloads import fetch


def _random_strings(n: int, shortest: int, longest: int) -> tuple[str, Callable[[], list[str]]]:
    def make() -> list[str]:
        rng, letters = np.random.default_rng(0), np.array(list("abcdefghijklmnopqrstuvwxyz"))
        return ["".join(rng.choice(letters, length)) for length in rng.integers(shortest, longest + 1, n)]

    return f"{n:,} random strings of {shortest} to {longest}", make


def _birkbeck() -> list[str]:
    words = [word for word in fetch("strings/birkbeckU.txt").read_text().split() if 4 <= len(word) <= 15]
    return np.random.default_rng(0).choice(words, 20_000, replace=False).tolist()


def cases() -> Iterator[Case]:
    ours = Contender(partial(kneighbors, k=10, metric="levenshtein"))
    matrix = Contender(lambda words: cdist(words, words, scorer=Levenshtein.distance, dtype=np.uint8, workers=-1))
    for source, target in [
        (("20,000 Birkbeck words of 4 to 15", _birkbeck), 5),
        (_random_strings(20_000, 4, 15), 5),
        (_random_strings(4000, 50, 200), 2),
        (_random_strings(10_000, 20, 40), 2),
        (_random_strings(500, 4, 15), 1),
    ]:
        yield Case("kneighbors, levenshtein, k=10", *source, ours, {"RapidFuzz cdist": matrix}, target)
    yield Case("DOD+ fit, levenshtein", *_random_strings(200_000, 4, 15), Contender(DODPlus(metric="levenshtein").fit))
    for metric, shape, n, width in [("cosine", "Gaussian", 20_000, 384), ("cosine", "blobs", 20_000, 384)]:
        searches = peers.on_each_search(lambda X, search: search(X, 30), width, metric)
        ours = Contender(partial(kneighbors, k=30, metric=metric))
        yield Case(f"kneighbors, {metric}", *generated(shape, n, width), ours, searches)
