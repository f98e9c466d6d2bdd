"""The inputs, by the names that the table shows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shiftod.core.arrays import Array
from shiftod.datasets import CATALOGUE, load

Size = tuple[int, int]


def _blobs(rng: np.random.Generator, size: Size) -> Array:
    return rng.normal(size=size) + rng.uniform(-20, 20, (20, size[1]))[rng.integers(0, 20, size[0])]


def _grid(rng: np.random.Generator, size: Size) -> Array:
    side = int(np.ceil(size[0] ** (1 / size[1])))
    return np.column_stack(np.unravel_index(rng.permutation(size[0]), [side] * size[1])).astype(float)


SHAPES: dict[str, Callable[[np.random.Generator, Size], Array]] = {
    "blobs": _blobs,
    "Gaussian": lambda rng, size: rng.normal(size=size),
    "uniform": lambda rng, size: rng.random(size),
    "grid": _grid,
    "line": lambda rng, size: rng.random((size[0], 1)) * rng.normal(size=size[1]),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size),
    "90% duplicates": lambda rng, size: _blobs(rng, size)[rng.integers(0, size[0] // 10, size[0])],
    "binary": lambda rng, size: (rng.random(size) < 0.3).astype(float),
    "sorted": lambda rng, size: np.unique(_blobs(rng, size), axis=0),
    "float32": lambda rng, size: _blobs(rng, size).astype(np.float32),
}


def generated(shape: str, n: int, width: int) -> tuple[str, Callable[[], Array]]:
    """A seeded input's name, and its maker."""
    return f"{shape} {n:,} x {width:,}", partial(SHAPES[shape], np.random.default_rng(0), (n, width))


def named(name: str) -> tuple[str, Callable[[], Array]]:
    """A public set's name, and its reader."""
    return name, lambda: np.ascontiguousarray(load(name if name in CATALOGUE else f"adbench_{name}").scaled())
