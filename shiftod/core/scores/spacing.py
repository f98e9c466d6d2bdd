"""Tell from the spacing of rows which are plainly isolated. docs/methods.md gives the rule."""

import math

import numpy as np

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.jit import kernel, step
from shiftod.core.neighbors.unique_rows import value_order

_LEAST_RATIO = 3.0
_FALSE_SHARE = 0.3
_WAY_TO_OUTLIERS = 2 / 3
_LEAST_DISTANCE = 1e-150


@step
def _quantile(values: Floats, above: Floats, share: float) -> float:
    """Of values in rising order, where `above` is the weight from each value on."""
    place = 0
    while above[0] - above[place + 1] < share * above[0]:
        place += 1
    return values[place]


@step
def _limit_by_gap(ratios: Floats, above: Floats) -> float:
    """The ratio below the first gap that is wider than the median, and than all that lies under it."""
    low, upper = _quantile(ratios, above, 0.1), _quantile(ratios, above, 0.6)
    for place in range(len(ratios) - 1):
        if ratios[place] >= upper and ratios[place + 1] - ratios[place] > max(ratios[place] - low, 1.0):
            return ratios[place]
    return np.inf


@step
def _limit_by_excess(ratios: Floats, above: Floats, dimension: float) -> float:
    """If far more rows are sparse than in a Gaussian's tail, the ratio that parts them from the rest."""
    power = min(max(1.1 * dimension, 1.0), 5.0)
    for first in range(len(ratios)):
        observed = above[first] - 3 * (above[first] - above[first + 1])
        if ratios[first] > _LEAST_RATIO and above[0] / 2 * ratios[first] ** -power <= _FALSE_SHARE * observed:
            break
    else:
        return np.inf
    # Start from the top, so as to stop above sparse clusters; but not from so few that they mask the rest.
    while above[first + 1] >= max(20.0, above[0] / 200):
        first += 1
    for _ in range(20):
        limit = max(_LEAST_RATIO, _quantile(ratios[first:], above[first:], 0.5) ** _WAY_TO_OUTLIERS)
        last, first = first, len(ratios) - 1
        while first and ratios[first - 1] > limit:
            first -= 1
        if first == last:
            break
    return limit


@kernel
def _reaches_and_growths(distances: Floats) -> tuple[Floats, Floats]:
    """Each line's last distance, and the product of its ratios to the others."""
    reaches, growths = np.empty(len(distances)), np.ones(len(distances))
    for line in range(len(distances)):
        reaches[line] = max(distances[line, -1], _LEAST_DISTANCE)
        for distance in distances[line]:
            growths[line] *= reaches[line] / max(distance, _LEAST_DISTANCE)
    return reaches, growths


@kernel
def _are_beyond_limits(reaches: Floats, order: Ints, weights: Floats, dimension: float) -> Flags:
    """Flag the points whose reach, over the median, passes either limit. `order` sorts the reaches."""
    ratios, above = np.empty(len(order)), np.zeros(len(order) + 1)
    for place in range(len(order) - 1, -1, -1):
        ratios[place], above[place] = reaches[order[place]], above[place + 1] + weights[order[place]]
    median = _quantile(ratios, above, 0.5)
    for place in range(len(order)):
        ratios[place] /= median
    limit = min(_limit_by_gap(ratios, above), _limit_by_excess(ratios, above, dimension))
    flags = np.empty(len(order), np.bool_)
    for place in range(len(order)):
        flags[order[place]] = ratios[place] > limit
    return flags


def are_isolated(distances: Floats, weights: Floats) -> Flags:
    """Judge some points, which stand for `weights` rows, by the distances to their nearest distinct neighbours."""
    count, k = distances.shape
    reaches, growths = _reaches_and_growths(distances)
    growths.sort()
    growth = math.log(growths[count // 2]) / (k - 1) if k > 1 else 1.0
    dimension = 1 / max(growth, 1e-3)  # as Levina and Bickel estimate it
    return _are_beyond_limits(reaches, value_order(reaches[:, None]), weights, dimension)
