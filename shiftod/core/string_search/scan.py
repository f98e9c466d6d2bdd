"""Exact neighbour search among strings. A block of queries sits in the lanes, and the points stream past.

Two strings are at least as far apart as their lengths differ. So the scan starts at the points that are as
long as the queries, and moves outward until the difference alone exceeds every query's k-th distance. It
runs in short calls, so that Ctrl-C gets through.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Array, Graph, Ints, as_index
from shiftod.core.jit import inline_kernel, kernel, no_alloc_kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, append, new_shortlists
from shiftod.core.neighbors.ties import shrink, write_graph
from shiftod.core.norms import AS_GIVEN
from shiftod.core.string_search.levenshtein import (
    CELLS_PER_CALL,
    LONGEST,
    PATTERNS,
    Patterns,
    Texts,
    length_of,
    load_patterns,
    measure,
)


class PointsByLength(NamedTuple):
    """The points in order of length, and then of value."""

    texts: Texts
    ids: Ints  # (n_points,)


class Scan(NamedTuple):
    """The state of one block's search. The shortlists hold `distance * n_points + id`, so no candidates tie."""

    lists: Shortlists
    cutoffs: Array  # (PATTERNS,), each query's largest distance that can still matter
    tie_breaks: Array  # (PATTERNS,), the leading bits of the last id that can matter at the cutoff
    cursors: Ints  # (2,), the points from the first place up to the second have been seen
    distances: Array  # (PATTERNS,), from each query to the latest point


@kernel
def begin_scan(patterns: Patterns, texts: Texts, ids: Ints, k: int, home: int) -> Scan:
    """Load a block of queries. `home` is the place of a point of about their length, where the scan starts.

    patterns : written
    ids : (n_queries,), which of the `texts`
    """
    lists = new_shortlists(len(ids), k)
    cutoffs = np.full(PATTERNS, -1, np.int16)
    for lane in range(len(ids)):
        lists.radii[lane], cutoffs[lane] = UNBOUNDED, LONGEST
    load_patterns(patterns, texts, ids)
    return Scan(lists, cutoffs, np.full(PATTERNS, LONGEST, np.int16), np.full(2, home), np.empty(PATTERNS, np.uint16))


@inline_kernel
def _least_distance(points: PointsByLength, patterns: Patterns, place: int) -> int:
    """Give how far the one of the `points` at `place` must be from all the `patterns`, by its length alone."""
    if not 0 <= place < len(points.ids):
        return LONGEST + 1
    length = length_of(points.texts, place)
    return max(length - patterns.extremes[1], patterns.extremes[0] - length, 0)


@inline_kernel
def _offer_point(point: int, n_points: int, scan: Scan) -> bool:
    """Offer a point to the queries that have it within their cutoffs. Tell whether any cutoff has changed.

    scan : written
    """
    changed, distances, shift = False, scan.distances, max(simd.highest_bit(n_points) - 14, 0)
    for start in range(0, PATTERNS, 64):
        cutoffs = simd.load(scan.cutoffs, start, 64)
        cutoffs = simd.where(simd.load(scan.tie_breaks, start, 64) < point >> shift, cutoffs - 1, cutoffs)
        lanes = simd.bits(simd.reinterpret(simd.load(distances, start, 64), np.int16) <= cutoffs)
        while lanes:
            lane = as_index(start + simd.lowest_bit(lanes))
            lanes &= lanes - 1
            if append(scan.lists, lane, np.float64(distances[lane]) * n_points + point, point) > scan.lists.limit:
                shrink(scan.lists, lane, AS_GIVEN)
                radius = np.int64(min(scan.lists.radii[lane], (LONGEST + 1) * n_points - 1))
                scan.cutoffs[lane], scan.tie_breaks[lane] = radius // n_points, radius % n_points >> shift
                changed = True
    return changed


@no_alloc_kernel
def continue_scan(patterns: Patterns, points: PointsByLength, n_points: int, scan: Scan) -> bool:
    """Measure more `points`, in order of their difference in length, for a short while. Tell whether any are left.

    They may be a share of all `n_points`.

    patterns, scan : written
    """
    below, above = scan.cursors[0], scan.cursors[1]
    cutoff = simd.largest(simd.load(scan.cutoffs, 0, PATTERNS))
    work = 0
    while work < CELLS_PER_CALL:
        gap_below, gap_above = _least_distance(points, patterns, below - 1), _least_distance(points, patterns, above)
        if min(gap_below, gap_above) > cutoff:
            return False
        goes_below = gap_below < gap_above or (gap_below == gap_above and (above - below) & 64 == 0)
        below, above = below - goes_below, above + 1 - goes_below
        place = as_index(below if goes_below else above - 1)
        text = points.texts.codes[points.texts.starts[place] : points.texts.starts[as_index(place + 1)]]
        measure(patterns, text, cutoff, scan.distances)
        if _offer_point(points.ids[place], n_points, scan):
            cutoff = simd.largest(simd.load(scan.cutoffs, 0, PATTERNS))
        work += patterns.extremes[1] * len(text) + PATTERNS
    scan.cursors[0], scan.cursors[1] = below, above
    return True


@no_alloc_kernel
def end_scan(scan: Scan, n_points: int, ids: Ints, found: Graph) -> None:
    """Write each query's neighbours into the graph.

    scan, found : written
    ids : (n_queries,), as in `begin_scan`
    """
    write_graph(scan.lists, AS_GIVEN, ids, found, 0)
    for lane in range(len(ids)):
        for place in range(found.distances.shape[1]):
            found.distances[lane, place] = (found.distances[lane, place] - found.neighbors[lane, place]) / n_points
