"""Seeded generators of data and of outliers."""

import numpy as np

from shiftod.core.arrays import Array, Floats, Ints

_NAMES = """
albania andorra armenia austria azerbaijan belarus belgium bosnia bulgaria croatia cyprus czechia denmark estonia
finland france georgia germany greece hungary iceland ireland italy kosovo latvia liechtenstein lithuania
luxembourg macedonia malta moldova monaco montenegro netherlands norway poland portugal romania russia sanmarino
serbia slovakia slovenia spain sweden switzerland ukraine unitedkingdom
"""
COUNTRIES = _NAMES.split()


def make_xor(seed: int = 0) -> tuple[Floats, Ints]:
    """Four Gaussian clusters at the corners of a square, the two large ones on a diagonal.

    The sizes are the first paper's. It gives no places or spreads, so those are ours.

    Parameters
    ----------
    seed : int, default=0
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (2000, 2)
        The rows.
    clusters : ndarray of shape (2000,)
        Each row's cluster, from 0.

    Examples
    --------
    >>> X, clusters = make_xor()
    >>> np.bincount(clusters).tolist()
    [750, 750, 250, 250]
    """
    clusters = np.repeat(np.arange(4), [750, 750, 250, 250])
    corners = np.array([[0.0, 1.0], [1.0, 0.0], [0.0, 0.0], [1.0, 1.0]])
    return np.random.default_rng(seed).normal(corners[clusters], 0.12), clusters


def uniform_outliers(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Uniform rows that reach twice as far from the mean as the data does.

    This is how Yang, Rahardja and Fränti (2021, section 5.4) add outliers to a clean set.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The clean rows.
    count : int
        How many outliers to draw.
    rng : numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (count, n_columns)
        The outliers alone.

    Examples
    --------
    >>> uniform_outliers(make_xor()[0], 5, np.random.default_rng(0)).shape
    (5, 2)
    """
    mean = np.sort(X, axis=0).mean(axis=0)
    reach = 2 * np.abs(X - mean).max(axis=0)
    return rng.uniform(mean - reach, mean + reach, (count, X.shape[1]))


def make_countries(seed: int = 0) -> tuple[Array, Ints]:
    """Fifty copies of each country's name, each with random inserts and deletes on 30% of its length.

    This follows the description in Yang, Rahardja and Fränti (2021), and is not their data.

    Parameters
    ----------
    seed : int, default=0
        Seeds the misspellings.

    Returns
    -------
    X : ndarray of shape (2400,)
        The misspelt names.
    clusters : ndarray of shape (2400,)
        Each name's country, from 0.

    Examples
    --------
    >>> X, clusters = make_countries()
    >>> len(X), len(set(clusters))
    (2400, 48)
    """
    rng, letters = np.random.default_rng(seed), list("".join(COUNTRIES))

    def misspell(name: str) -> str:
        spelling = list(name)
        for _ in range(int(0.3 * len(name) + 0.5)):
            if rng.random() < 0.5:
                spelling.insert(int(rng.integers(len(spelling) + 1)), letters[rng.integers(len(letters))])
            else:
                del spelling[rng.integers(len(spelling))]
        return "".join(spelling)

    clusters = np.repeat(np.arange(len(COUNTRIES)), 50)
    return np.array([misspell(COUNTRIES[cluster]) for cluster in clusters], object), clusters


def fake_countries(_: Array, count: int, rng: np.random.Generator) -> Array:
    """Meaningless strings with the lengths and letter frequencies of the countries' names."""
    letters, lengths = np.array(list("".join(COUNTRIES))), rng.choice([len(name) for name in COUNTRIES], count)
    return np.array(["".join(rng.choice(letters, length)) for length in lengths], object)
