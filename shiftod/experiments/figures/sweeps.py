"""Figures for any sweep."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shiftod.experiments.figures.style import panels, series_style, shared_legend

LABELS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "precision_at_n": "Precision at n",
    "k": "k",
    "iterations": "Iterations",
    "outliers": "Outliers, % of clean rows",
}


def space_evenly(axes: Axes, values: list[float]) -> dict[float, float]:
    """Give each value an evenly spaced tick, which suits percentages that double. Map it to its place."""
    axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
    return {value: place for place, value in enumerate(values)}


def metric_over(results: pd.DataFrame, axis: str, metric: str = "auc") -> Figure | None:
    """A metric against one swept value, a panel for each data set. Bands span the seeds."""
    results = results.dropna(subset=metric)
    if not len(results) or results.groupby(["dataset", "method"])[axis].nunique().max() < 2:
        return None
    methods = list(results["method"].unique())
    figure, all_axes = panels(list(results["dataset"].unique()))
    for axes, (_, cells) in zip(all_axes, results.groupby("dataset", sort=False), strict=True):
        values = sorted(cells[axis].dropna().unique())
        places = {value: value for value in values} if axis == "k" else space_evenly(axes, values)
        for method, own in cells.groupby("method", sort=False):
            style = series_style(methods.index(method))
            if own[axis].isna().all():  # it has no such parameter
                ends = [min(places.values(), default=0), max(places.values(), default=1)]
                style["linewidth"] = 0.8
                axes.plot(ends, [own[metric].mean()] * 2, label=method, **style)
                continue
            by_seed = own.pivot_table(metric, axis, "seed")
            x = [places[value] for value in by_seed.index]
            axes.plot(x, by_seed.mean(axis=1), label=method, markevery=max(1, len(x) // 8), **style)
            axes.fill_between(x, by_seed.min(axis=1), by_seed.max(axis=1), color=style["color"], alpha=0.1, linewidth=0)
        axes.set(xlabel=LABELS[axis], ylabel=LABELS[metric])
    shared_legend(figure)
    return figure
