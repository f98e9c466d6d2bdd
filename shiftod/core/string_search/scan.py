"""Exact neighbour search among strings. A block of queries sits in the lanes, and the points stream past."""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Array, Graph, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, append, new_shortlists
from shiftod.core.neighbors.ties import report, shrink
from shiftod.core.norms import AS_GIVEN
from shiftod.core.string_search.levenshtein import LONGEST, PATTERNS, Patterns, Texts, load_patterns, measure

_WORD_STEPS_PER_CALL = 10_000_000  # a twentieth of a second


class Shelf(NamedTuple):
    """The points in order of length, and then of value."""

    texts: Texts
    ids: Ints


class Scan(NamedTuple):
    """The state of one block's search. A total is `distance * len(points) + id`, so none tie."""

    lists: Shortlists
    reaches: Array  # each lane's largest distance that can still matter
    cursors: Ints  # the shelf has been seen from cursors[0] up to cursors[1]
    words: int
    shortest: int
    longest: int


@kernel
def begin_scan(patterns: Patterns, texts: Texts, ids: Ints, k: int, home: int) -> Scan:
    """Load queries, which are in order of length and lie near the place `home` on the shelf."""
    lists = new_shortlists(len(ids), k)
    reaches = np.full(PATTERNS, -1, np.int16)
    for lane in range(len(ids)):
        lists.radii[lane], reaches[lane] = UNBOUNDED, LONGEST
    shortest, longest = (
        texts.starts[ids[0] + 1] - texts.starts[ids[0]],
        texts.starts[ids[-1] + 1] - texts.starts[ids[-1]],
    )
    return Scan(lists, reaches, np.full(2, home), load_patterns(patterns, texts, ids), shortest, longest)


@inline
def _least_distance(shelf: Shelf, scan: Scan, place: int) -> int:
    """How far a point must be from every query, by its length alone."""
    if not 0 <= place < len(shelf.ids):
        return LONGEST + 1
    length = shelf.texts.starts[as_index(place + 1)] - shelf.texts.starts[as_index(place)]
    return max(length - scan.longest, scan.shortest - length, 0)


@inline
def _offer_point(distances: Array, point: int, n_points: int, scan: Scan) -> bool:
    """Offer a point to the queries that have it within reach. Tell whether any reach has changed."""
    changed = False
    for start in range(0, PATTERNS, 64):
        near = simd.reinterpret(simd.load(distances, start, 64), np.int16) <= simd.load(scan.reaches, start, 64)
        lanes = simd.bits(near)
        while lanes:
            lane = as_index(start + simd.lowest_bit(lanes))
            lanes &= lanes - 1
            if append(scan.lists, lane, np.float64(distances[lane]) * n_points + point, point) > scan.lists.limit:
                shrink(scan.lists, lane, AS_GIVEN)
                scan.reaches[lane] = min(scan.lists.radii[lane] / n_points, LONGEST)
                changed = True
    return changed


@borrowing_kernel
def continue_scan(patterns: Patterns, shelf: Shelf, scan: Scan) -> bool:
    """Take points in order of their difference in length, for a short while. Tell whether any are left."""
    below, above = scan.cursors[0], scan.cursors[1]
    reach = simd.largest(simd.load(scan.reaches, 0, PATTERNS))
    work = 0
    while work < _WORD_STEPS_PER_CALL:
        gap_below, gap_above = _least_distance(shelf, scan, below - 1), _least_distance(shelf, scan, above)
        if min(gap_below, gap_above) > reach:
            return False
        goes_below = gap_below < gap_above or (gap_below == gap_above and (above - below) & 64 == 0)
        below, above = below - goes_below, above + 1 - goes_below
        place = as_index(below if goes_below else above - 1)
        text = shelf.texts.codes[shelf.texts.starts[place] : shelf.texts.starts[as_index(place + 1)]]
        measure(patterns, scan.words, text)
        if _offer_point(patterns.distances, shelf.ids[place], len(shelf.ids), scan):
            reach = simd.largest(simd.load(scan.reaches, 0, PATTERNS))
        work += scan.words * len(text) + 1
    scan.cursors[0], scan.cursors[1] = below, above
    return True


@borrowing_kernel
def end_scan(scan: Scan, n_points: int, own_ids: Ints, found: Graph) -> None:
    """Write each query's neighbours, without its own id, which is -1 for a new string."""
    report(scan.lists, AS_GIVEN, own_ids, found, 0)
    for lane in range(len(own_ids)):
        for place in range(found.distances.shape[1]):
            found.distances[lane, place] = (found.distances[lane, place] - found.neighbors[lane, place]) / n_points
