"""Lay out points in float32 for the matrix products of `tile_search`.

A squared difference is x^2 + y^2 - 2xy, and an absolute one is 2 max(x, y) - x - y. So either reduced
distance is a *term* for each of the two points, plus a "product" of the two. The points are stored in
*panels*, which hold a few points column by column.
"""

import math
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Array, Floats, Floats32, Ints, aligned_empty
from shiftod.core.jit import no_alloc_kernel
from shiftod.core.norms import MANHATTAN
from shiftod.runtime.threads import run_each, spans

POINTS_PER_PANEL = 6  # their sums with two groups of queries take twelve registers
_VALUES_PER_PIECE = 2**18


class Downcast(NamedTuple):
    """How points become float32: `(point - center) * scale`."""

    center: Floats  # (n_columns,)
    scale: float
    error: float  # a rough value is off by at most this share of the two points' reduced distances to the centre


class Tiles(NamedTuple):
    """Points packed for products."""

    downcast: Downcast
    order: Ints  # (n_points + LEAF_SIZE,), the tree's order
    panels: Floats32  # (n_panels, n_columns + 1, POINTS_PER_PANEL). The last column holds the points' terms.


def spaced_sample(points: Array, size: int) -> Array:
    """Take evenly spaced points: at least `size` if there are so many, and fewer than twice that."""
    return points[:: max(1, len(points) // size)]


def choose_downcast(sample: Floats, extent: float) -> Downcast:
    """Centre on the bulk of the data, as the error grows with the distance from there.

    `extent` is the widest range of a column, which the scale brings to about 2^30.
    """
    scale = math.ldexp(1.0, min(30 - math.frexp(extent)[1], 450))
    return Downcast(np.sort(sample, axis=0)[len(sample) // 2], scale, (2 * sample.shape[1] + 12) * 2.0**-24)


def in_range(downcast: Downcast, queries: Floats) -> bool:
    """Tell whether the queries' products stay finite in float32."""
    return bool(np.abs([queries.min(axis=0), queries.max(axis=0)] - downcast.center).max() * downcast.scale < 2.0**50)


@no_alloc_kernel
def pack(
    points: Floats, ids: Ints, downcast: Downcast, norm: int, factor: float, panels: Floats32, lengths: Floats
) -> None:
    """Write some points into panels, after the `downcast` and times `factor`, and then their terms.

    points : (n_points, n_columns)
    ids : (n_chosen,), which of them
    panels : (at least n_chosen / n_lanes, n_columns + 1, n_lanes), written
    lengths : (n_chosen,), the reduced distances to the centre, written
    """
    width, n_lanes = points.shape[1], panels.shape[2]
    for place in range(len(ids)):
        panel, lane, point = panels[place // n_lanes], np.uint64(place % n_lanes), points[ids[place]]
        total = length = 0.0
        for column in range(width):
            value = (point[column] - downcast.center[column]) * downcast.scale
            panel[column, lane] = factor * value
            total, length = total + value, length + (abs(value) if norm == MANHATTAN else value * value)
        panel[width, lane], lengths[place] = -total if norm == MANHATTAN else length, length


def build_tiles(points: Floats, order: Ints, downcast: Downcast, norm: int, threads: int) -> Tiles:
    """Pack points in a tree's order, which puts a query's neighbours in few panels."""
    count, width = points.shape
    panels = aligned_empty((-(-count // POINTS_PER_PANEL), width + 1, POINTS_PER_PANEL), np.float32)
    panels[-1, :-1], panels[-1, -1] = 0, np.inf  # the padding is infinitely far

    def pack_piece(span: slice) -> None:
        ids = order[span.start * POINTS_PER_PANEL : min(span.stop * POINTS_PER_PANEL, count)]
        pack(points, ids, downcast, norm, 2.0 if norm == MANHATTAN else 1.0, panels[span], np.empty(len(ids)))

    run_each(pack_piece, spans(len(panels), _VALUES_PER_PIECE // panels[0].size), threads)
    return Tiles(downcast, order, panels)
