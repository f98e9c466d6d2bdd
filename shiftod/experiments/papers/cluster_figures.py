"""The first paper's pictures of data sets and clusterings, drawn from our own runs."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shiftod.baselines import ORC
from shiftod.datasets import load
from shiftod.datasets.catalogue import groups
from shiftod.estimators.clustering.centroid_index import centroid_index
from shiftod.estimators.clustering.random_swap import RandomSwap
from shiftod.estimators.shift import MOD
from shiftod.estimators.shift_filter import ShiftFilter
from shiftod.presentation.scatter import CENTROIDS, INLIERS, OUTLIERS, RINGS, mark, mark_rows, planes
from shiftod.presentation.style import BLUE, panels, shared_legend


def clusters_after_shifts(_: pd.DataFrame) -> Figure:
    """Fig. 2: random swap on A1 with 8% outliers, after each mean shift."""
    data = load("a1").with_outliers(8)
    figure, all_axes = planes([""] * 4, size=(5, 3))
    for n_iter, axes in enumerate(all_axes):
        rows = ShiftFilter(30, n_iter).fit_transform(data.X) if n_iter else data.X
        found = RandomSwap(len(data.centroids()), random_state=0).fit(rows).cluster_centers_
        mark_rows(axes, rows, data.is_outlier)
        mark(axes, data.centroids(), RINGS, "True centroids")
        mark(axes, found, CENTROIDS, "Found centroids")
        axes.set_title(f"{n_iter} shift{'s' * (n_iter != 1)}: centroid index {centroid_index(found, data.centroids())}")
    shared_legend(figure)
    return figure


def score_landscape(_: pd.DataFrame) -> Figure:
    """Fig. 3: MOD's scores on A1 with 16% outliers."""
    data = load("a1").with_outliers(16)
    figure, (axes,) = panels(["MOD on A1 with 16% outliers"], size=(7, 3.5))
    mark_rows(axes, np.column_stack((data.X[:, 0], MOD(30).fit(data.X).decision_scores_)), data.is_outlier)
    axes.set(xlabel="First coordinate", ylabel="Outlier score")
    shared_legend(figure)
    return figure


def orc_against_shifting(_: pd.DataFrame) -> Figure:
    """Fig. 5: what ORC removes from A1 with 8% outliers, and where mean shift moves it."""
    data = load("a1").with_outliers(8)
    figure, all_axes = planes([""] * 6, size=(4, 2.6))
    for axes, n_rounds in zip(all_axes, (1, 30, 90), strict=False):
        orc = ORC(len(data.centroids()), n_rounds, threshold=0.99, random_state=0).fit(data.X)
        gone = orc.labels_ < 0
        mark_rows(axes, data.X[~gone], data.is_outlier[~gone])
        mark(
            axes, data.X[gone & ~data.is_outlier], INLIERS, "Normal rows that ORC removed", color=BLUE, marker="s", s=7
        )
        mark(axes, orc.cluster_centers_, CENTROIDS, "ORC's centroids")
        left, lost = (~gone & data.is_outlier).sum(), (gone & ~data.is_outlier).sum()
        axes.set_title(f"ORC, round {n_rounds}: {left} outliers left, {lost} normal lost")
    for n_iter, axes in enumerate(all_axes[3:], 1):
        mark_rows(axes, ShiftFilter(30, n_iter).fit_transform(data.X), data.is_outlier)
        axes.set_title(f"Mean shift {n_iter}")
    for axes in all_axes:
        axes.update_datalim(data.X)
    shared_legend(figure)
    return figure


def planar_sets(_: pd.DataFrame) -> Figure:
    """Fig. 11: the two-dimensional sets."""
    names = [*groups()["sipu"], "xor"]
    figure, all_axes = planes([*names[:-1], "xor (regenerated)"], across=4, size=(2.6, 2.2))
    for axes, name in zip(all_axes, names, strict=True):
        X = load(name).X
        mark(axes, X, INLIERS, color=BLUE, s=1.5 if len(X) < 10_000 else 0.1)
    return figure


def added_outliers(_: pd.DataFrame) -> Figure:
    """Fig. 12: S1 with 8% and 128% outliers."""
    figure, all_axes = planes(["S1 with 8% outliers", "S1 with 128% outliers"], size=(4.5, 4.3))
    for axes, percent in zip(all_axes, (8, 128), strict=True):
        data = load("s1").with_outliers(percent)
        mark(axes, data.X[data.is_outlier], OUTLIERS, "Outliers", s=5, linewidths=0.4)
        mark(axes, data.X[~data.is_outlier], INLIERS, "Normal rows", color="#404040", s=2)
    shared_legend(figure)
    return figure
