"""Slow, obvious twins of the kernels. Every row stands for itself: nothing is collapsed."""

from functools import cache
from itertools import combinations

import numpy as np


@cache
def edit_distance(left, right):
    row = list(range(len(right) + 1))
    for number, mine in enumerate(left, 1):
        above, row = row, [number]
        for column, theirs in enumerate(right):
            row.append(min(above[column] + (mine != theirs), above[column + 1] + 1, row[-1] + 1))
    return row[-1]


def distances(A, B, metric="euclidean"):
    if metric == "levenshtein":
        return np.array([[edit_distance(a, b) for b in B] for a in A], float)
    if metric == "cosine":
        return 1 - (A @ B.T) / np.outer(np.linalg.norm(A, axis=1), np.linalg.norm(B, axis=1))
    reduced = np.zeros((len(A), len(B)))
    for a, b in zip(np.transpose(A), np.transpose(B), strict=True):
        difference = a[:, None] - b[None, :]
        reduced += np.abs(difference) if metric == "manhattan" else difference * difference
    return reduced if metric == "manhattan" else np.sqrt(reduced)


def value_ranks(X):
    return np.unique(X, axis=0 if X.ndim > 1 else None, return_inverse=True)[1].ravel()


def kneighbors(X, k, metric="euclidean", queries=None):
    D = distances(X if queries is None else queries, X, metric)
    if queries is None:
        np.fill_diagonal(D, np.inf)
    ranks = value_ranks(X)
    indices = np.array([np.lexsort((ranks, row))[:k] for row in D])
    return np.take_along_axis(D, indices, axis=1), indices


def center_of(rows, center, metric):
    if center == "mean":
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows
        return np.clip(sum(rows[1:], rows[0]) / len(rows), rows.min(axis=0), rows.max(axis=0))
    sums = distances(rows, rows, metric).sum(axis=1)
    return rows[np.argmax(sums <= sums.min() * (1 + 1e-12))]


def shift(X, k, n_iter, center, metric="euclidean", queries=None):
    def shift_once(reference, moving):
        return np.array([center_of(reference[i], center, metric) for i in kneighbors(reference, k, metric, moving)[1]])

    for _ in range(n_iter):
        X, queries = shift_once(X, None), None if queries is None else shift_once(X, queries)
    return X if queries is None else queries


def shift_scores(X, k, center, plus, n_iter=3, metric="euclidean", queries=None):
    scores = np.diag(distances(X if queries is None else queries, shift(X, k, n_iter, center, metric, queries), metric))
    if plus:
        fitted = shift_scores(X, k, center, False, n_iter, metric)
        scores = scores + fitted[kneighbors(X, k, metric, queries)[1]].sum(axis=1)
    return scores


def knn(X, k, metric="euclidean", queries=None):
    return kneighbors(X, k, metric, queries)[0][:, -1]


def odin(X, k, metric="euclidean", queries=None):
    if queries is not None:
        return -(distances(queries, X, metric) <= knn(X, k, metric)).sum(axis=1)
    degrees, ranks = np.bincount(kneighbors(X, k, metric)[1].ravel(), minlength=len(X)), value_ranks(X)
    return -np.array([degrees[ranks == rank].mean() for rank in ranks])


def lof(X, k, metric="euclidean", queries=None):
    ranks = value_ranks(X)

    def surroundings(to_all, row=None):
        """The rows around one, and the distance to the k-th distinct of them."""
        others = [i for i in np.lexsort((ranks, to_all)) if row is None or ranks[i] != ranks[row]]
        chosen = list(dict.fromkeys(ranks[others]))[:k]
        members = [i for i in others if ranks[i] in chosen]
        copies = [] if row is None else [i for i in np.flatnonzero(ranks == ranks[row]) if i != row]
        return members + copies, to_all[members].max()

    D = distances(X, X, metric)
    around, radii = zip(*(surroundings(to_all, row) for row, to_all in enumerate(D)), strict=True)
    radii = np.array(radii)

    def density(to_all, members):
        return 1 / np.maximum(radii[members], to_all[members]).mean()

    densities = np.array([density(*pair) for pair in zip(D, around, strict=True)])
    if queries is not None:
        D = distances(queries, X, metric)
        around = [surroundings(to_all)[0] for to_all in D]
    return np.array([densities[rows].mean() / density(to_all, rows) for to_all, rows in zip(D, around, strict=True)])


def scores(name, X, k, metric="euclidean", queries=None):
    if name[:3] in ("mod", "dod"):
        center = "mean" if name[:3] == "mod" else "medoid"
        return shift_scores(X, k, center, name.endswith("plus"), 3, metric, queries)
    return globals()[name](X, k, metric, queries)


def nc(X, k, metric="euclidean", queries=None):
    counts = []
    for row, indices in zip(X if queries is None else queries, kneighbors(X, k, metric, queries)[1], strict=True):
        gram = (X[indices] - row) @ (X[indices] - row).T
        weights = np.linalg.solve(gram + (0.001 * np.trace(gram) or 1) * np.eye(k), np.ones(k))
        counts.append((weights / weights.sum() < 0).sum())
    return np.array(counts)


def abod(X, k, metric="euclidean", queries=None):
    points, inverse = np.unique(X, axis=0, return_inverse=True)
    k, variances = min(k, len(points) - (queries is None)), []
    for row, indices in zip(
        points if queries is None else queries, kneighbors(points, k, metric, queries)[1], strict=True
    ):
        variances.append(np.var([a @ b / (a @ a) / (b @ b) for a, b in combinations(points[indices] - row, 2)] or [0]))
    return -np.array(variances)[inverse.ravel() if queries is None else slice(None)]


def que(X, queries):
    varies = np.ptp(X, axis=0) > 0
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(X[:, varies].T)))
    weights = np.exp(4 * values / values.max())
    return ((queries - X.mean(axis=0))[:, varies] @ vectors) ** 2 @ weights / weights.sum()


def kmeans_step(X, centroids):
    labels = distances(X, centroids).argmin(axis=1)
    moved = np.array([X[labels == at].mean(axis=0) if at in labels else old for at, old in enumerate(centroids)])
    return moved, ((X - moved[labels]) ** 2).sum()


def random_swap(X, centroids, moved, targets):
    centroids, error = kmeans_step(X, kmeans_step(X, centroids)[0])
    for at, target in zip(moved, targets, strict=True):
        trial = centroids.copy()
        trial[at] = target
        trial, after = kmeans_step(X, kmeans_step(X, trial)[0])
        if after < error * (1 - 1e-9):
            centroids, error = trial, after
    return centroids
