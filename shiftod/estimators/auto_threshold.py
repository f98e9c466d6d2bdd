"""The "auto" threshold: find the rows that are plainly isolated, and cut the scores where they agree best.

Scores of different detectors have nothing in common, but the spacing between rows behaves the
same in all data. So the rows say how many outliers there are, and the detector says which.
docs/methods.md gives the rule and its measurements.
"""

import numpy as np

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import value_order
from shiftod.core.scores.spacing import are_isolated
from shiftod.runtime.threads import take

_PROBES = 1500
_K = 10
_MOST_STRAYS = 0.1


def _probed_ranks(count: int) -> Ints:
    """The top ranks one by one, and lower ones ever more thinly."""
    if count <= _PROBES:
        return np.arange(count)
    ranks = ((np.arange(_PROBES) / _PROBES) ** 3 * count).astype(np.int64)
    return ranks[np.diff(ranks, prepend=-1) > 0]


def _are_strays(counts: Ints) -> Flags:
    """In data that repeats itself, such as codes, the rows that are the only ones of their kind.

    Rounded data repeats itself too, but its counts fall off gradually.
    """
    is_single, rare_rows = counts == 1, counts[counts <= _K].sum()
    return is_single & (rare_rows <= _MOST_STRAYS * counts.sum() and 3 * is_single.sum() >= 2 * rare_rows)


def auto_threshold(survey: Survey, scores: Floats) -> float:
    """The threshold for the scores of a reference's own points. With no isolated row, it is the top score."""
    reference, threads = survey.reference, survey.reference.space.threads
    if len(reference) < 2:
        return float(scores[0])
    ranked, ranks = value_order(-scores[:, None], threads), _probed_ranks(len(reference))
    ids = ranked[ranks]
    weights = np.add.reduceat(take(reference.counts, ranked, threads), ranks, dtype=np.int32).astype(float)
    is_plain = are_isolated(survey.nearest_distances(ids, max(1, min(_K, len(reference) // 3))), weights)
    if reference.n_rows > 2 * len(reference):
        is_plain |= _are_strays(reference.counts)[ids]
    probed = scores.take(ids)
    gains = np.where(is_plain, weights, -weights).cumsum()[:-1]
    gains *= probed[1:] < probed[:-1]  # never cut inside a tie, nor below the lowest score
    if gains[cut := gains.argmax()] <= 0:
        return float(probed[0])
    between = scores.take(ranked[ranks[cut] : ranks[cut + 1] + 1])
    return float(between[(between < probed[cut]).argmax()])
