"""Line charts for any sweep. What a chart does not show is averaged."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shiftod.detectors.accuracy import CURVE_STEPS
from shiftod.experiments.report.matching import match
from shiftod.presentation.style import LABELS, panels, series_style, shared_legend

_MOST_PANELS = 24


def _by_dataset(results: pd.DataFrame) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    names = list(results["dataset"].unique())
    figure, all_axes = panels(names[:_MOST_PANELS])
    if len(names) > _MOST_PANELS:
        figure.suptitle(f"The first {_MOST_PANELS} of {len(names)} data sets")
    return figure, ((axes, results[results["dataset"] == name]) for axes, name in zip(all_axes, names, strict=False))


def _by_method(results: pd.DataFrame, cells: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each method's cells, and its style, which is the same in every panel."""
    methods = list(results["method"].unique())
    for method, own in cells.groupby("method", sort=False):
        yield own, series_style(methods.index(method)) | {"label": method}


def _space_evenly(axes: Axes, values: list[float]) -> dict[float, float]:
    """Give each value an evenly spaced tick, which suits percentages that double. Map it to its place."""
    axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
    return {value: place for place, value in enumerate(values)}


def metric_over(results: pd.DataFrame, axis: str, metric: str = "auc") -> Figure | None:
    """A metric against one swept value, a panel for each data set. Bands span the seeds."""
    results = match(results, ["dataset", axis])[0].dropna(subset=metric)
    if not len(results) or results.groupby(["dataset", "method"])[axis].nunique().max() < 2:
        return None
    figure, parts = _by_dataset(results)
    for axes, cells in parts:
        values = sorted(cells[axis].dropna().unique())
        is_dense = axis == "k" or len(values) > 12
        places = {value: value for value in values} if is_dense else _space_evenly(axes, values)
        for own, style in _by_method(results, cells):
            if own[axis].isna().all():  # it has no such parameter
                style["linewidth"] = 0.8
                ends = [min(places.values(), default=0), max(places.values(), default=1)]
                axes.plot(ends, [own[metric].mean()] * 2, **style)
                continue
            by_seed = own.pivot_table(metric, axis, "seed")
            x = [places[value] for value in by_seed.index]
            axes.plot(x, by_seed.mean(axis=1), markevery=max(1, len(x) // 8), **style)
            axes.fill_between(x, by_seed.min(axis=1), by_seed.max(axis=1), color=style["color"], alpha=0.1, linewidth=0)
        axes.set(xlabel=LABELS[axis], ylabel=LABELS[metric])
    shared_legend(figure, "Bands span the seeds" if results["seed"].nunique() > 1 else None)
    return figure


def curves(results: pd.DataFrame, kind: str) -> Figure | None:
    """ROC or precision-recall curves, averaged at each recall over a method's cells."""
    if not len(results := match(results)[0].dropna(subset="auc")):
        return None
    figure, parts = _by_dataset(results)
    recall = np.arange(1, CURVE_STEPS + 1) / CURVE_STEPS
    for axes, cells in parts:
        for own, style in _by_method(results, cells):
            stored = np.frombuffer(b"".join(own["curves"]), "<f2").reshape(len(own), 2, -1)
            false_alarms, precision = stored.mean(axis=0, dtype=float)
            x, y = ([0, *false_alarms, 1], [0, *recall, 1]) if kind == "roc" else (list(recall), precision)
            axes.plot(x, y, markevery=0.2, **style)
        names = ("False-positive rate", "Recall") if kind == "roc" else ("Recall", "Precision")
        axes.set(xlabel=names[0], ylabel=names[1], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    shared_legend(figure, "Averaged over each method's cells")
    return figure


def time_over_size(results: pd.DataFrame) -> Figure | None:
    """Seconds against rows, a panel for each data set that has several sizes, or else one for all."""
    if not len(results) or results["n_rows"].nunique() < 2:
        return None
    results = match(results, ["dataset", "n_rows"])[0]
    results = results.assign(seconds=results["time"] + results["shared_time"].fillna(0))
    if results.groupby("dataset")["n_rows"].nunique().min() < 2:
        results = results.assign(dataset="All data sets")
    figure, parts = _by_dataset(results)
    for axes, cells in parts:
        for own, style in _by_method(results, cells):
            seconds = own.groupby("n_rows")["seconds"].median()
            axes.loglog(seconds.index.astype(float), seconds, **style)
            if "capped" in own and len(capped := own[own["capped"].notna()]):
                axes.annotate("cap", (capped["n_rows"].min(), capped["time"].min()), va="bottom", ha="center")
        for axis, limits in (axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim()):
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter("{x:,g}" if limits[1] < 4 * limits[0] else "")
        axes.set(xlabel="Rows", ylabel="Seconds")
    shared_legend(figure, "Medians, with the whole of any shared search" if results["shared_time"].any() else None)
    return figure


def iterations_needed(results: pd.DataFrame) -> Figure | None:
    """Fig. 13: AUC against the percentage of outliers, for some numbers of iterations."""
    if not len(results := results.dropna(subset=["auc", "iterations", "outliers"])):
        return None
    figure, all_axes = panels(list(results["method"].unique()), size=(5, 3.4))
    for axes, (_, cells) in zip(all_axes, results.groupby("method", sort=False), strict=True):
        table = cells.pivot_table("auc", "outliers", "iterations")
        x = list(_space_evenly(axes, list(table.index)).values())
        for number, count in enumerate(table.columns.intersection([1, 2, 3, 5])):
            axes.plot(x, table[count], label=f"{count} iteration{'s' * int(count > 1)}", **series_style(number))
        axes.plot(x, table.max(axis=1), label="Best, picked with the labels", **series_style(6))
        axes.set(xlabel=LABELS["outliers"], ylabel="Mean AUC")
    shared_legend(figure)
    return figure
