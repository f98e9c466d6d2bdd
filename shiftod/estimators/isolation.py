"""The "auto" threshold: find the rows that are plainly isolated, and cut the scores where they agree best.

Scores of different detectors have nothing in common, but the spacing between rows behaves the
same in all data. So the rows say how many outliers there are, and the detector says which.
docs/methods.md gives the rule and its measurements.
"""

import numpy as np

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.cloud import Cloud
from shiftod.core.ordering import value_order

_PROBES = 1500
_K = 10
_LEAST_RATIO = 3
_FALSE_SHARE = 0.3
_WAY_TO_OUTLIERS = 2 / 3
_MOST_STRAYS = 0.1


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    """Of values in rising order."""
    totals = weights.cumsum()
    return float(values[totals.searchsorted(share * totals[-1])])


def _limit_by_gap(ratios: Floats, weights: Floats) -> float:
    """The ratio below the first gap that is wider than the median, and than all that lies under it."""
    upper = ratios[ratios >= _quantile(ratios, weights, 0.6)]
    is_gap = np.diff(upper) > np.maximum(upper[:-1] - _quantile(ratios, weights, 0.1), 1)
    return float(upper[is_gap.argmax()]) if is_gap.any() else np.inf


def _limit_by_excess(ratios: Floats, weights: Floats, dimension: float) -> float:
    """If far more rows are sparse than in a Gaussian's tail, the ratio that parts them from the rest."""
    n_rows, observed = weights.sum(), weights[::-1].cumsum()[::-1]
    expected = n_rows / 2 * np.maximum(ratios, 1) ** -np.clip(1.1 * dimension, 1, 5)
    is_excess = (ratios > _LEAST_RATIO) & (expected <= _FALSE_SHARE * (observed - 3 * weights))
    if not is_excess.any():
        return np.inf
    # Start from the top, so as to stop above sparse clusters; but not from so few that they mask the rest.
    first = max(is_excess.argmax(), np.count_nonzero(observed >= max(20, n_rows / 200)) - 1)
    for _ in range(20):
        limit = max(_LEAST_RATIO, _quantile(ratios[first:], weights[first:], 0.5) ** _WAY_TO_OUTLIERS)
        if first == (first := ratios.searchsorted(limit, "right")):
            break
    return float(limit)


def _are_isolated(cloud: Cloud, ids: Ints, weights: Floats) -> Flags:
    """Judge some points, which stand for `weights` rows, by the distance to their k-th distinct neighbour."""
    k = max(1, min(_K, len(cloud) // 3))
    distances = cloud.distinct_graph(k + 1, cloud.points.take(ids, axis=0)).distances[:, 1:].clip(1e-150)
    order = distances[:, -1].argsort(kind="stable")
    ratios = distances[:, -1] / _quantile(distances[order, -1], weights[order], 0.5)
    growth = np.sort(np.log(distances[:, -1:] / distances).sum(axis=1))[len(ids) // 2] / (k - 1) if k > 1 else 1.0
    dimension = 1 / max(growth, 1e-3)  # as Levina and Bickel estimate it
    ordered = ratios[order], weights[order]
    return ratios > min(_limit_by_gap(*ordered), _limit_by_excess(*ordered, dimension))


def _are_strays(counts: Ints) -> Flags:
    """In data that repeats itself, such as codes, the rows that are the only ones of their kind.

    Rounded data repeats itself too, but its counts fall off gradually.
    """
    is_single, rare_rows = counts == 1, counts[counts <= _K].sum()
    return is_single & (rare_rows <= _MOST_STRAYS * counts.sum() and 3 * is_single.sum() >= 2 * rare_rows)


def auto_threshold(cloud: Cloud, scores: Floats) -> float:
    """The threshold for the scores of a cloud's points. With no isolated row, it is the top score."""
    if len(cloud) < 2:
        return float(scores[0])
    ranked = value_order(-scores[:, None])
    # Probe the top ranks one by one, and lower ones ever more thinly.
    places = np.arange(len(cloud))
    if len(cloud) > _PROBES:
        places = np.unique(((np.arange(_PROBES) / _PROBES) ** 3 * len(cloud)).astype(np.int64))
    ids, weights = ranked[places], np.add.reduceat(cloud.counts.take(ranked), places).astype(float)
    is_plain = _are_isolated(cloud, ids, weights)
    if cloud.n_rows > 2 * len(cloud):
        is_plain |= _are_strays(cloud.counts)[ids]
    probed = scores[ids]
    gains = np.where(is_plain, weights, -weights).cumsum()
    cuts = np.flatnonzero(probed[1:] < probed[:-1])  # never inside a tie, nor below the lowest score
    if not len(cuts) or gains[cuts].max() <= 0:
        return float(probed[0])
    return float(scores[scores < probed[cuts[gains[cuts].argmax()]]].max())
