"""Whole processes, from start to exit, with kernels cached."""

import subprocess
import sys
from collections.abc import Iterator

from scripts.benchmark.harness import Case, Contender


def python(*words: str) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def _first_fit(module: str, name: str) -> Contender:
    code = f"import numpy; from {module} import {name}; {name}().fit(numpy.random.default_rng(0).random((1000, 5)))"
    return Contender(lambda _: python("-c", code))


def cases() -> Iterator[Case]:
    pyod = {"PyOD's KNN": _first_fit("pyod.models.knn", "KNN")}
    yield Case(
        "New process, import and MOD fit",
        "uniform 1,000 x 5",
        lambda: None,
        _first_fit("shiftod", "MOD"),
        pyod,
        1 / 1.5,
    )
