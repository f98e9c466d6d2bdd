"""Heat maps and the critical-difference diagram."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shiftod.experiments.report.matching import match
from shiftod.experiments.report.significance import ALPHA, rank_methods
from shiftod.files import printable
from shiftod.presentation.style import BLUE, LABELS, panels


def _heat_map(axes: Axes, table: pd.DataFrame, low: float, high: float, written: bool) -> None:
    values = table.to_numpy(float, na_value=np.nan)
    axes.imshow(values, cmap="cividis", vmin=low, vmax=high, aspect="auto")
    for axis, labels in (axes.xaxis, table.columns), (axes.yaxis, table.index):
        step = 1 if written else len(labels) // 9 + 1
        axis.set_ticks(range(0, len(labels), step), [printable(label).removesuffix(".0") for label in labels[::step]])
    for (row, column), value in np.ndenumerate(values if written else values[:0]):
        if not np.isnan(value):
            color = "white" if value <= (low + high) / 2 else "black"
            axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=color, fontsize=8)


def methods_by_dataset(results: pd.DataFrame) -> Figure | None:
    """Each method's mean AUC on each data set."""
    table = match(results)[0].pivot_table("auc", "dataset", "method", sort=False)
    if table.size < 2:
        return None
    figure, (axes,) = panels(["Mean AUC"], size=(2.5 + 0.55 * table.shape[1], 1.2 + 0.27 * len(table)))
    _heat_map(axes, table, table.min(axis=None), table.max(axis=None), written=True)
    for label in axes.get_xticklabels():
        label.set(rotation=40, ha="right", rotation_mode="anchor")
    return figure


def k_by_setting(results: pd.DataFrame) -> Figure | None:
    """Mean AUC over k and a second swept value, a panel for each method."""
    results = results.dropna(subset=["auc", "k"])
    other = next((axis for axis in ("outliers", "iterations") if results[axis].nunique() > 1), None)
    if other is None or results["k"].nunique() < 2:
        return None
    results = match(results, ["k", other])[0]
    tables = {str(method): own.pivot_table("auc", other, "k") for method, own in results.groupby("method", sort=False)}
    tables = {method: table for method, table in tables.items() if table.size}
    figure, all_axes = panels(list(tables), size=(3.9, 2.4))
    low, high = pd.concat(tables).min(axis=None), pd.concat(tables).max(axis=None)
    for axes, table in zip(all_axes, tables.values(), strict=True):
        _heat_map(axes, table, low, high, written=False)
        axes.set(xlabel="k", ylabel=LABELS[other])
    figure.colorbar(all_axes[0].images[0], ax=all_axes, label="Mean AUC")
    return figure


def critical_difference(results: pd.DataFrame) -> Figure | None:
    """Mean ranks by AUC. A bar joins methods that do not differ significantly."""
    if (ranking := rank_methods(match(results)[0])) is None:
        return None
    count, ranks = len(ranking.ranks), ranking.ranks.to_numpy()
    title = (
        f"Mean rank by AUC on {ranking.n_sets} data sets; Friedman p = {ranking.friedman_p:.2g}\n"
        f"A bar joins methods that Wilcoxon's test with Holm's correction does not part at {ALPHA}"
    )
    half, top = (count + 1) // 2, 0.5 * len(ranking.cliques) + 1
    figure, (axes,) = panels([""], size=(8, 0.9 + 0.24 * (half + top)))
    figure.suptitle(title, fontsize=10)
    for place, (method, rank) in enumerate(ranking.ranks.items()):
        is_left = place < half
        edge, level = (0.9, top + place) if is_left else (count + 0.1, top + count - 1 - place)
        axes.plot([rank, rank, edge], [0, level, level], color="black", linewidth=0.8)
        axes.text(edge, level, f" {printable(method)} ({rank:.2f}) ", ha="right" if is_left else "left", va="center")
    for number, (first, last) in enumerate(ranking.cliques, 1):
        axes.plot([ranks[first], ranks[last]], [0.5 * number] * 2, color=BLUE, linewidth=3.5, solid_capstyle="round")
    axes.set(xlim=(0.9, count + 0.1), ylim=(top + half - 0.5, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure
