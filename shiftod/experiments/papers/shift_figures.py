"""The first paper's close-ups of shifting, drawn from our own runs. Each picks its example rows by a stated rule."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shiftod.datasets import load
from shiftod.estimators.neighbors import kneighbors
from shiftod.estimators.shift import DOD, MOD, MODPlus
from shiftod.estimators.shift_filter import ShiftFilter
from shiftod.presentation.scatter import ENDS, INLIERS, OUTLIERS, RINGS, STRONG, arrows, frame, mark, planes
from shiftod.presentation.style import BLACK, GREY, RED, panels, shared_legend


def two_scores(_: pd.DataFrame) -> Figure:
    """Fig. 6: one shift with k=4, of a typical normal row and of a typical outlier."""
    data = load("a1").with_outliers(8)
    detector, neighbors = MOD(4, 1).fit(data.X), kneighbors(data.X, 4)[1]
    figure, all_axes = planes(["", ""], size=(4, 3.4))
    for axes, name, group in zip(all_axes, ("normal row", "outlier"), (~data.is_outlier, data.is_outlier), strict=True):
        row = np.flatnonzero(group)[detector.decision_scores_[group].argsort()[group.sum() // 2]]
        mark(axes, data.X, INLIERS, "Other rows", s=14)
        mark(axes, data.X[neighbors[row]], RINGS, "Its 4 neighbours")
        mark(axes, data.X[row], STRONG, "The row")
        mark(axes, detector.shifted_[row], ENDS, "Their mean")
        arrows(axes, data.X[row], detector.shifted_[row], width=0.005)
        frame(axes, data.X[[row, *neighbors[row]]], 0.3)
        axes.set_title(f"The median {name}: score {detector.decision_scores_[row]:,.0f}")
    shared_legend(figure, "A1 with 8% outliers; the panels differ in scale")
    return figure


def _neighborhood(k: int, by_gain: bool) -> Figure:
    """An outlier, its neighbours, and all their shifts."""
    data = load("a1").with_outliers(8)
    plain, plus = MOD(k).fit(data.X), MODPlus(k).fit(data.X).decision_scores_
    outliers, moves = np.flatnonzero(data.is_outlier), plain.decision_scores_
    row = outliers[(plus / moves)[outliers].argsort()[-len(outliers) // 20 if by_gain else len(outliers) // 2]]
    rows = [row, *kneighbors(data.X, k)[1][row]]
    total = " + ".join(f"{moves[each]:,.0f}" for each in rows)
    figure, (axes,) = planes([f"MOD: {moves[row]:,.0f}.  MOD+: {total} = {plus[row]:,.0f}"], size=(6.5, 4.6))
    mark(axes, data.X, INLIERS, "Other rows", s=14)
    arrows(axes, data.X, plain.shifted_, GREY, 0.002)
    arrows(axes, data.X[rows], plain.shifted_[rows])
    mark(axes, data.X[rows[1:]], RINGS, f"Its {k} neighbours")
    mark(axes, data.X[row], STRONG, "The outlier")
    mark(axes, plain.shifted_[rows], ENDS, "After three shifts", s=14)
    for each, nearest in zip(rows, kneighbors(data.X[rows], 1)[1].ravel(), strict=True):
        away = np.sign(data.X[each] - data.X[rows[nearest]])  # so that close rows' labels do not overlap
        axes.annotate(
            f"{moves[each]:,.0f}", data.X[each], away * (20, 11), textcoords="offset points", ha="center", va="center"
        )
    frame(axes, np.vstack((data.X[rows], plain.shifted_[rows])), 0.25)
    choice = "the 95th percentile" if by_gain else "the median"
    shared_legend(figure, f"A1 with 8% outliers: the outlier at {choice} of MOD+ over MOD")
    return figure


def extended_reference_set(_: pd.DataFrame) -> Figure:
    """Fig. 7: what MOD+ adds up."""
    return _neighborhood(5, by_gain=False)


def a_small_shift_among_large_ones(_: pd.DataFrame) -> Figure:
    """Fig. 9: an outlier that hardly moves, among neighbours that do."""
    return _neighborhood(3, by_gain=True)


def plain_against_plus(_: pd.DataFrame) -> Figure:
    """Fig. 8: scores and detections of MOD and MOD+, each flagging as many rows as there are outliers."""
    data = load("a1").with_outliers(64)
    figure, all_axes = planes([""] * 4, size=(5.2, 3))
    for above, below, kind, name in zip(all_axes, all_axes[2:], (MOD, MODPlus), ("MOD", "MOD+"), strict=False):
        detector = kind(30, contamination=data.is_outlier.mean()).fit(data.X)
        dots = above.scatter(
            data.X[:, 0],
            data.X[:, 1],
            c=detector.decision_scores_,
            s=6,
            cmap="cividis_r",
            linewidths=0,
            rasterized=True,
        )
        figure.colorbar(dots, ax=above, shrink=0.8)
        above.set_title(f"{name}: scores on A1 with 64% outliers")
        flagged = detector.labels_ == 1
        mark(below, data.X[~flagged & ~data.is_outlier], INLIERS, "Normal rows")
        mark(below, data.X[flagged], RINGS, "Flagged", marker="D", s=5, linewidths=0.4)
        mark(below, data.X[~flagged & data.is_outlier], OUTLIERS, "Missed outliers")
        below.set_title(f"{name}: {(~flagged & data.is_outlier).sum()} of {data.is_outlier.sum():,} outliers missed")
    shared_legend(figure)
    return figure


def shifted_words(_: pd.DataFrame) -> Figure:
    """Fig. 10: three medoid shifts of the toy words, with 4 neighbours."""
    data = load("toy_words")
    stages = [data.X, *(ShiftFilter(4, n_iter, "medoid", "levenshtein").fit_transform(data.X) for n_iter in (1, 2, 3))]
    scores = DOD(4, metric="levenshtein").fit(data.X).decision_scores_
    figure, (axes,) = panels(["Medoid shift of strings, with 4 neighbours. A star marks junk"], size=(8, 3.8))
    places = [{word: float(np.flatnonzero(words == word).mean()) for word in words} for words in stages]
    for step, words in enumerate(places):
        axes.text(step, -1.2, f"Shift {step}" if step else "Original", ha="center", weight="bold")
        for word, place in words.items():
            is_junk = word in data.X[data.is_outlier]
            axes.text(step, place, word + " *" * is_junk, ha="center", va="center", color=RED if is_junk else BLACK)
    for step in range(3):
        for start, end in dict.fromkeys(zip(stages[step], stages[step + 1], strict=True)):
            tail, head = np.array([step + 0.27, places[step][start]]), np.array([step + 0.75, places[step + 1][end]])
            arrows(axes, tail, head, "#606060", 0.002)
    axes.text(3.9, -1.2, "DOD score", ha="center", weight="bold")
    for place, (word, score) in enumerate(zip(data.X, scores, strict=True)):
        axes.text(4.1, place, f"{word}: {score:g}", ha="right", va="center")
    axes.set(xlim=(-0.4, 4.3), ylim=(len(data.X), -2))
    axes.set_axis_off()
    return figure
