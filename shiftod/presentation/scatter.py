"""Marks for pictures of points in the plane."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shiftod.core.arrays import Flags, Floats
from shiftod.presentation.style import BLACK, BLUE, GREY, RED, panels

INLIERS: dict[str, Any] = {"color": GREY, "s": 4, "marker": "o", "linewidths": 0}
OUTLIERS: dict[str, Any] = {"color": RED, "s": 12, "marker": "x", "linewidths": 0.8}
RINGS: dict[str, Any] = {"edgecolors": BLUE, "facecolors": "none", "s": 70, "marker": "o", "linewidths": 1.3}
CENTROIDS: dict[str, Any] = {"color": BLACK, "s": 40, "marker": "+", "linewidths": 1.4}
STRONG: dict[str, Any] = {"color": BLUE, "s": 30, "marker": "o"}
ENDS: dict[str, Any] = {"color": RED, "s": 30, "marker": "s"}


def planes(titles: list[str], across: int = 3, size: tuple[float, float] = (3.7, 2.9)) -> tuple[Figure, list[Axes]]:
    """Framed panels with equal units on both axes, and no ticks."""
    figure, all_axes = panels(titles, across, size)
    for axes in all_axes:
        axes.set(xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
        axes.spines[:].set(visible=True, color=GREY)
    return figure, all_axes


def mark(axes: Axes, points: Floats, style: dict[str, Any], label: str | None = None, **changes: Any) -> None:
    """Draw points. Many are rasterised, which keeps SVG and PDF small."""
    points = points.reshape(-1, 2)
    axes.scatter(points[:, 0], points[:, 1], label=label, rasterized=len(points) > 300, **(style | changes))


def mark_rows(axes: Axes, points: Floats, is_outlier: Flags) -> None:
    """Draw normal rows and outliers."""
    mark(axes, points[~is_outlier], INLIERS, "Normal rows")
    mark(axes, points[is_outlier], OUTLIERS, "Outliers")


def arrows(axes: Axes, starts: Floats, ends: Floats, color: str = BLACK, width: float = 0.003) -> None:
    """Draw shifts."""
    starts, moves = starts.reshape(-1, 2), (ends - starts).reshape(-1, 2)
    axes.quiver(
        *starts.T, *moves.T, angles="xy", scale_units="xy", scale=1, width=width, color=color, headwidth=5, minlength=0
    )


def frame(axes: Axes, points: Floats, margin: float = 0.15) -> None:
    """Show the area around some points."""
    low, high = points.min(axis=0), points.max(axis=0)
    pad = margin * (high - low).max()
    axes.ignore_existing_data_limits = True
    axes.update_datalim([low - pad, high + pad])
    axes.margins(0)
