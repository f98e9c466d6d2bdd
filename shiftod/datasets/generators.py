"""Seeded generators of data and of outliers."""

import numpy as np

from shiftod.core.arrays import Floats, Ints


def make_xor(seed: int = 0) -> tuple[Floats, Ints]:
    """Four Gaussian clusters at the corners of a square, the two large ones on a diagonal.

    The sizes are the first paper's. It gives no places or spreads, so those are ours.
    """
    clusters = np.repeat(np.arange(4), [750, 750, 250, 250])
    corners = np.array([[0.0, 1.0], [1.0, 0.0], [0.0, 0.0], [1.0, 1.0]])
    return np.random.default_rng(seed).normal(corners[clusters], 0.12), clusters


def uniform_outliers(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Uniform rows that reach twice as far from the mean as the data does (the first paper, 5.4)."""
    mean = np.sort(X, axis=0).mean(axis=0)
    reach = 2 * np.abs(X - mean).max(axis=0)
    return rng.uniform(mean - reach, mean + reach, (count, X.shape[1]))
