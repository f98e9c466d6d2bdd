"""The page that `shiftod detect --report` writes."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from shiftod.analysis.detection import Detection
from shiftod.analysis.preparation import Prepared
from shiftod.core.arrays import Floats
from shiftod.files import printable
from shiftod.presentation.pages import write_page
from shiftod.presentation.scatter import INLIERS, OUTLIERS, arrows, mark
from shiftod.presentation.style import BLUE, RED, as_png, panels, shared_legend

_DRAWN_ROWS = 5000
_ARROWS = 300
_LISTED_ROWS = 50


def _scores(detection: Detection) -> Figure:
    figure, (axes,) = panels(["Scores"], size=(8, 2.6))
    axes.hist(detection.scores, bins=80, color=BLUE)
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.axvline(detection.threshold, color=RED, linestyle="--", label=f"Threshold, {detection.threshold:.4g}")
    axes.set(xlabel="Outlier score", ylabel="Rows")
    shared_legend(figure)
    return figure


def _flatten(prepared: Prepared, rows: Floats, ends: Floats) -> tuple[Floats, Floats, list[str]]:
    """Two columns as they are, one against itself after shifting, or else two principal components."""
    names = [printable(column.name) for column in prepared.features.used]
    if len(names) > 2:
        center = rows.mean(axis=0)
        basis = np.linalg.svd(rows - center, full_matrices=False)[2][:2].T
        return (
            (rows - center) @ basis,
            (ends - center) @ basis,
            [f"Principal component {at} of the scaled columns" for at in (1, 2)],
        )
    rows, ends = prepared.in_user_units(rows), prepared.in_user_units(ends)
    if len(names) == 2:
        return rows, ends, names
    heights = np.arange(len(rows))[:, None]
    return np.hstack((rows, heights)), np.hstack((ends, heights)), [names[0], "Rows drawn, in the file's order"]


def _shifts(prepared: Prepared, detection: Detection) -> Figure:
    ranks, flagged = detection.ranks[prepared.usable], detection.is_outlier[prepared.usable]
    drawn = np.flatnonzero((ranks <= _ARROWS) | (np.arange(len(ranks)) % (len(ranks) // _DRAWN_ROWS + 1) == 0))
    starts, ends, names = _flatten(prepared, prepared.X[drawn], detection.ends(drawn))
    flagged, moving = flagged[drawn], ranks[drawn] <= min(_ARROWS, max(flagged.sum(), 20))
    figure, (axes,) = panels([f"Where the top {moving.sum()} rows shift to ({len(drawn):,} rows drawn)"], size=(8, 5))
    mark(axes, starts[~flagged], INLIERS, "Other rows", s=9)
    arrows(axes, starts[moving], ends[moving], width=0.0015)
    mark(axes, starts[flagged], OUTLIERS, "Outliers", s=28, linewidths=1.3)
    axes.set(xlabel=names[0], ylabel=names[1])
    shared_legend(figure)
    return figure


def write_detection_page(prepared: Prepared, detection: Detection, summary: list[str], path: Path) -> None:
    """Strings have no plane, so they get no picture of shifts."""
    table, pictures = prepared.features.table, {"The scores and the threshold": as_png(lambda: _scores(detection))}
    if prepared.scaler is not None:
        pictures["The shifts"] = as_png(lambda: _shifts(prepared, detection))
    columns = table.columns[:40]
    rows = [
        {
            "flagged": detection.is_outlier[row],
            "cells": [detection.ranks[row], table.line(row), f"{detection.scores[row]:.4g}"]
            + [printable(text) for text in (detection.reasons[row], *(column.text(row) for column in columns))],
        }
        for row in detection.top(_LISTED_ROWS)
    ]
    header = ["Rank", "Where", "Score", "Reason", *(printable(column.name) for column in columns)]
    title, *summary = map(printable, [f"Outliers in {table.path.name}", *summary])
    write_page("detection.html", path, title=title, summary=summary, pictures=pictures, header=header, rows=rows)
