"""Round points to a byte a column, for the products of `code_search`. This is scalar quantisation.

After the downcast, a point is its *step* times its *code*, which is a vector of small integers, give or take a
vector whose length is its *error*. Four columns of a code make a 32-bit *word*. Products add up in a word's two 16-bit
halves over a *chunk* of words. The step keeps each half of a chunk so short that, by Cauchy-Schwarz, its sum fits.

If a few axes hold most of the spread, points are first projected onto those, which can only shorten a distance.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from shiftod.core import simd
from shiftod.core.arrays import Array, Floats, Floats32, Ints, aligned_empty
from shiftod.core.jit import inline_kernel, no_alloc_kernel
from shiftod.core.norms import LANES
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tiles import Downcast, spaced_sample
from shiftod.runtime.threads import run_each, spans

PANEL = 2 * simd.REGISTER_BYTES // 4  # points whose words fill two registers
CHUNK = 32  # words
LARGEST_CODE = 90  # two products of 90 + 90 by 90 fit an int16
HALF_RANGE = 2**15
_LONGEST_HALF = (HALF_RANGE - 1) ** 0.5 - (2 * CHUNK) ** 0.5 / 2 - 0.01  # less the most that rounding adds
_LEAST_STEP = 2.0**-24  # keeps clear of underflow
_SLACK = 2.0**-19  # 32 roundings in float32, of which a bound takes about ten
_TO_INTEGER = 1.5 * 2.0**52  # adding this rounds off the fraction
_LEAST_SHARE = 0.88  # of the spread, for axes to be worth a try
_POINTS_PER_PIECE = 256


class _Rounded(NamedTuple):
    """Rounded points, a row for each."""

    codes: Array  # (n_points, 4 * n_words), int8
    starts: Array  # (n_points, n_chunks, 2), uint16, the values at which the sums of a chunk's halves start
    measures: Floats32  # (n_points, 3): the step, at most the rounded point's squared length, and at least the error


class Codes(NamedTuple):
    """The same in panels, with `PANEL` points side by side, in the order of their ids."""

    words: Ints  # (n_panels, n_words, PANEL)
    starts: Ints  # (n_panels, n_chunks, PANEL)
    measures: Floats32  # (n_panels, 3, PANEL)


def take_rows(panels: Array, rows: Ints) -> Array:
    """Give some points' entries in a field of `Codes`, a row for each."""
    return np.ascontiguousarray(panels[rows // PANEL, :, rows % PANEL])


@inline_kernel
def _by_half(values: Lanes) -> tuple[float, float]:
    """Add up the lanes that fall into the low halves of words, and those that fall into the high halves."""
    low = simd.add_up(simd.where(simd.lane_numbers(LANES) & 2 == 0, values, 0.0))
    return low, simd.add_up(values) - low


@no_alloc_kernel
def _round(points: Floats32, moved: Floats, rounded: _Rounded) -> None:
    """Round each point.

    points : (n_points, n_columns), after the downcast
    moved : (4 * n_words,), zeros, written
    rounded : written
    """
    for row in range(len(points)):
        for column in range(points.shape[1]):
            moved[column] = points[row, column]
        step = _LEAST_STEP
        for first in range(0, len(moved), 4 * CHUNK):
            squares = largest = simd.full(0.0, LANES)
            for column in range(first, min(first + 4 * CHUNK, len(moved)), LANES):
                values = simd.load(moved, column, LANES)
                squares, largest = squares + values * values, simd.maximum(largest, simd.absolute(values))
            low, high = _by_half(squares)
            step = max(step, max(simd.largest(largest) / LARGEST_CODE, np.sqrt(max(low, high)) / _LONGEST_HALF))
        step = np.float64(np.float32(step))
        squares = errors = simd.full(0.0, LANES)
        for chunk in range(rounded.starts.shape[1]):
            sums = simd.full(0.0, LANES)
            for column in range(4 * CHUNK * chunk, min(4 * CHUNK * (chunk + 1), len(moved)), LANES):
                values = simd.load(moved, column, LANES)
                codes = values * (1 / step) + _TO_INTEGER
                simd.store(rounded.codes, (row, column), simd.reinterpret(codes, np.int64))
                codes -= _TO_INTEGER
                values -= codes * step
                sums, squares, errors = sums + codes, squares + codes * codes, errors + values * values
            # A query's codes are raised to be unsigned. The start takes that back, and makes the sum unsigned too.
            low, high = _by_half(sums)
            rounded.starts[row, chunk, 0] = HALF_RANGE - LARGEST_CODE * np.int64(low)
            rounded.starts[row, chunk, 1] = HALF_RANGE - LARGEST_CODE * np.int64(high)
        square, error = simd.add_up(squares) * step * step, np.sqrt(simd.add_up(errors))
        rounded.measures[row, 0], rounded.measures[row, 1] = step, square * (1 - _SLACK)
        rounded.measures[row, 2] = error + _SLACK * (np.sqrt(square) + error) + _LEAST_STEP


def leading_axes(sample: Floats, downcast: Downcast, count: int) -> Floats32 | None:
    """Find `count` orthogonal axes that hold nearly all the spread of a sample, by a power iteration, or give None."""
    moved = _move(sample, downcast)
    moved /= np.linalg.norm(moved, axis=1, keepdims=True) + _LEAST_STEP  # so that no outlier takes over
    fitted, held_out = moved[np.arange(len(moved)) % 8 > 0], moved[::8]
    axes = np.linalg.qr((fitted.T @ (fitted @ spaced_sample(fitted, count)[:count].T)).astype(np.float64))[0]
    if np.square(held_out @ axes).sum() < _LEAST_SHARE * len(held_out):
        return None
    # Turning the axes shares the spread out among them, which rounds best. None may lengthen a vector in float32.
    turned: Floats = dct(axes, norm="ortho") * (1 - 2.0**-14)
    return turned.astype(np.float32)


def _move(points: Floats, downcast: Downcast) -> Floats32:
    moved = points - downcast.center
    return np.multiply(moved, downcast.scale, out=np.empty(points.shape, np.float32), casting="same_kind")


def build_codes(points: Floats, downcast: Downcast, axes: Floats32 | None, threads: int) -> Codes:
    """Round points, after projecting them onto the `axes` if there are any."""
    n_panels, width = -(-len(points) // PANEL), -(-(points if axes is None else axes).shape[1] // LANES) * LANES
    n_chunks = -(-width // (4 * CHUNK))
    codes = Codes(
        aligned_empty((n_panels, width // 4, PANEL), np.int32),
        aligned_empty((n_panels, n_chunks, PANEL), np.int32),
        aligned_empty((n_panels, 3, PANEL), np.float32),
    )

    def fill(span: slice) -> None:
        moved = _move(points[span], downcast)
        count, room = len(moved), -(-len(moved) // PANEL) * PANEL
        starts = np.zeros((room, n_chunks, 2), np.uint16)
        rounded = _Rounded(np.zeros((room, width), np.int8), starts, np.zeros((room, 3), np.float32))
        _round(moved if axes is None else moved @ axes, np.zeros(width), rounded)
        if axes is not None:  # twice the most that a product in float32 is off, in any order of adding
            share = len(axes) * width**0.5 * 2.0**-23
            rounded.measures[:count, 2] += share * np.sqrt(np.einsum("ij,ij->i", moved, moved))
        rounded.measures[count:, 1] = np.inf  # the padding is infinitely far
        for rows, panels in zip(rounded, codes, strict=True):
            side_by_side = rows.view(panels.dtype).reshape(-1, PANEL, panels.shape[1]).transpose(0, 2, 1)
            panels[span.start // PANEL :][: len(side_by_side)] = side_by_side

    run_each(fill, spans(len(points), _POINTS_PER_PIECE), threads, "Rounding")
    return codes


def similar_together(codes: Codes, count: int, threads: int) -> Ints:
    """Order `count` points by the most similar of a few of them, so that a run has many neighbours in common."""
    pivots = take_rows(codes.words, np.arange(0, count, max(64, count // 256))).view(np.int8).astype(np.float32)
    pivots /= np.linalg.norm(pivots, axis=1, keepdims=True) + 1
    nearest = np.empty(count, np.int16)

    def assign(span: slice) -> None:
        rows = take_rows(codes.words, np.arange(span.start, span.stop)).view(np.int8).astype(np.float32)
        nearest[span] = (rows @ pivots.T).argmax(axis=1)

    run_each(assign, spans(count, _POINTS_PER_PIECE), threads)
    return nearest.argsort(kind="stable").astype(np.int32)
