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
from shiftod.core.string_search.levenshtein import LONGEST, PATTERNS, Patterns, Texts, length_of, load_patterns, measure

_WORD_STEPS_PER_CALL = 10_000_000  # a twentieth of a second


class PointsByLength(NamedTuple):
    """The points in order of length, and then of value."""

    texts: Texts
    ids: Ints  # (n_points,)


class Scan(NamedTuple):
    """The state of one block's search. The shortlists hold `distance * n_points + id`, so no candidates tie."""

    lists: Shortlists
    cutoffs: Array  # (PATTERNS,), each query's largest distance that can still matter
    cursors: Ints  # (2,), the points from the first place up to the second have been seen
    words: int  # the number that the longest query needs
    shortest: int  # the queries' least length
    longest: int  # their greatest


@kernel
def begin_scan(patterns: Patterns, texts: Texts, ids: Ints, k: int, home: int) -> Scan:
    """Load a block of queries. `home` is the place of a point of about their length, where the scan starts.

    patterns : written
    ids : (n_queries,), which of the `texts`, in order of length
    """
    lists = new_shortlists(len(ids), k)
    cutoffs = np.full(PATTERNS, -1, np.int16)
    for lane in range(len(ids)):
        lists.radii[lane], cutoffs[lane] = UNBOUNDED, LONGEST
    shortest, longest = length_of(texts, ids[0]), length_of(texts, ids[-1])
    return Scan(lists, cutoffs, np.full(2, home), load_patterns(patterns, texts, ids), shortest, longest)


@inline_kernel
def _least_distance(points: PointsByLength, scan: Scan, place: int) -> int:
    """Give how far the point at `place` must be from every query, by its length alone."""
    if not 0 <= place < len(points.ids):
        return LONGEST + 1
    length = length_of(points.texts, place)
    return max(length - scan.longest, scan.shortest - length, 0)


@inline_kernel
def _offer_point(distances: Array, point: int, n_points: int, scan: Scan) -> bool:
    """Offer a point to the queries that have it within their cutoffs. Tell whether any cutoff has changed.

    distances : (PATTERNS,), from each query to the point
    scan : written
    """
    changed = False
    for start in range(0, PATTERNS, 64):
        near = simd.reinterpret(simd.load(distances, start, 64), np.int16) <= simd.load(scan.cutoffs, start, 64)
        lanes = simd.bits(near)
        while lanes:
            lane = as_index(start + simd.lowest_bit(lanes))
            lanes &= lanes - 1
            if append(scan.lists, lane, np.float64(distances[lane]) * n_points + point, point) > scan.lists.limit:
                shrink(scan.lists, lane, AS_GIVEN)
                scan.cutoffs[lane] = min(scan.lists.radii[lane] / n_points, LONGEST)
                changed = True
    return changed


@no_alloc_kernel
def continue_scan(patterns: Patterns, points: PointsByLength, scan: Scan) -> bool:
    """Measure more `points`, in order of their difference in length, for a short while. Tell whether any are left.

    patterns, scan : written
    """
    below, above = scan.cursors[0], scan.cursors[1]
    cutoff = simd.largest(simd.load(scan.cutoffs, 0, PATTERNS))
    work = 0
    while work < _WORD_STEPS_PER_CALL:
        gap_below, gap_above = _least_distance(points, scan, below - 1), _least_distance(points, scan, above)
        if min(gap_below, gap_above) > cutoff:
            return False
        goes_below = gap_below < gap_above or (gap_below == gap_above and (above - below) & 64 == 0)
        below, above = below - goes_below, above + 1 - goes_below
        place = as_index(below if goes_below else above - 1)
        text = points.texts.codes[points.texts.starts[place] : points.texts.starts[as_index(place + 1)]]
        measure(patterns, scan.words, text)
        if _offer_point(patterns.distances, points.ids[place], len(points.ids), scan):
            cutoff = simd.largest(simd.load(scan.cutoffs, 0, PATTERNS))
        work += scan.words * len(text) + 1
    scan.cursors[0], scan.cursors[1] = below, above
    return True


@no_alloc_kernel
def end_scan(scan: Scan, n_points: int, own_ids: Ints, found: Graph) -> None:
    """Write each query's neighbours into the graph.

    scan, found : written
    own_ids : (n_queries,), the id to leave out, or -1 for a new string
    """
    write_graph(scan.lists, AS_GIVEN, own_ids, found, 0)
    for lane in range(len(own_ids)):
        for place in range(found.distances.shape[1]):
            found.distances[lane, place] = (found.distances[lane, place] - found.neighbors[lane, place]) / n_points
