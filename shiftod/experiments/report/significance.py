"""Compare methods over many data sets: Friedman's test, then Wilcoxon's with Holm's correction."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from shiftod.core.arrays import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Ranking:
    """`ranks` are mean ranks, best first. A clique is a run of places between which no difference is significant."""

    ranks: pd.Series
    n_sets: int
    friedman_p: float
    cliques: list[tuple[int, int]]


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for their number."""
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def rank_methods(results: pd.DataFrame, metric: str = "auc") -> Ranking | None:
    """Rank on each set that all methods ran on, by the mean over all else, so that labels pick nothing."""
    table = results.pivot_table(metric, "dataset", "method").dropna()
    if min(table.shape) < 2:
        return None
    ranks = table.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    columns = table[ranks.index].to_numpy().T
    pairs = list(combinations(range(len(columns)), 2))
    p_values = np.array(
        [stats.wilcoxon(columns[a], columns[b]).pvalue if (columns[a] != columns[b]).any() else 1.0 for a, b in pairs]
    )
    # Friedman's test needs three methods, and some difference.
    friedman_p = float(
        stats.friedmanchisquare(*columns).pvalue if len(columns) > 2 and np.ptp(columns, axis=0).any() else p_values[0]
    )
    differs = {pair for pair, p in zip(pairs, holm(p_values), strict=True) if p < ALPHA and friedman_p < ALPHA}
    cliques: list[tuple[int, int]] = []
    for first in range(len(columns)):
        last = first
        while last + 1 < len(columns) and not any((member, last + 1) in differs for member in range(first, last + 1)):
            last += 1
        if last > first and (not cliques or last > cliques[-1][1]):
            cliques.append((first, last))
    return Ranking(ranks, len(table), friedman_p, cliques)
