"""Seeded data of the shapes that trip neighbour searches."""

import numpy as np

SHAPES = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "grid": lambda rng, size: rng.integers(0, 4, size).astype(float),
    "tenths": lambda rng, size: rng.integers(0, 30, size) / 10,
    "binary": lambda rng, size: (rng.random(size) < 0.1).astype(float),
    "duplicates": lambda rng, size: rng.normal(size=size)[rng.integers(0, size[0] // 5, size[0])],
    "offset": lambda rng, size: rng.normal(size=size) + 1.7e9,
    "far_clusters": lambda rng, size: rng.normal(size=size) + 1e7 * rng.integers(0, 3, (size[0], 1)),
    "heavy_tails": lambda rng, size: rng.standard_cauchy(size) ** 3,
    "line": lambda rng, size: rng.normal(size=(size[0], 1)) * np.ones(size[1]),
    "huge": lambda rng, size: rng.normal(size=size) * 1e80,
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-80,
}


def sample(shape, n, width, seed=0):
    return SHAPES[shape](np.random.default_rng([seed, n, width]), (n, width))


def col(values):
    return np.array(values, float)[:, None]
