"""Search by products of bytes, for wide data such as embeddings. A processor does four in the time of one float32.

The product of two `codes` is exact, and gives the distance between the rounded points. By the triangle inequality,
that less their two errors is a lower bound of the true distance. A query first measures the points with the least
bounds, which all but settles its radius, and then the few others whose bounds are within that. Both use the
arithmetic of `norms`, so the result is exact. The bounds are held for a *stretch* of the points at a time.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Floats32, Graph, Ints, aligned_empty, as_index
from shiftod.core.jit import inline_kernel, inner_kernel, no_alloc_kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, append, new_shortlists
from shiftod.core.neighbors.ties import keep_best, write_graph
from shiftod.core.norms import reduced_to_points
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.codes import CHUNK, HALF_RANGE, LARGEST_CODE, PANEL, Codes, take_rows
from shiftod.runtime.threads import spans

GROUP = 6  # queries that are multiplied at once, whose sums then take twelve registers
QUERIES_AT_ONCE = 16 * GROUP
_STRETCH = 2**15 // PANEL  # panels
_FARTHEST = float(np.finfo(np.float32).max)  # unlike infinity, this shuts out the padding


class _Bounds(NamedTuple):
    """Lower bounds of the distances from some queries to a stretch of points, after the downcast.

    Each is too high by its query's error.
    """

    each: Floats32  # (n_panels, n_groups * GROUP, PANEL)
    least: Floats32  # (n_groups * GROUP, n_panels + PANEL), the least in each panel, and then infinity
    near: Ints  # (n_panels + PANEL,), scratch for the panels that a query looks into
    first: int  # the stretch's first panel


class _Batch(NamedTuple):
    """The queries of one call."""

    queries: Floats  # (n_all_queries, n_columns)
    rows: Ints  # (n_queries,), which of them
    errors: Floats32  # (n_queries,), as in `Codes`
    points: Floats  # (n_points * n_columns,), flattened
    scale: float  # that of the downcast
    ids: Ints  # (room,), scratch for the points that are to be measured
    reduced: Floats  # (room,), scratch for their reduced distances
    lists: Shortlists


@inline_kernel
def _add_halves(sums: Ints, place: int, halves: Lanes) -> None:
    """Add both halves of each lane to a vector of sums.

    sums : (GROUP, PANEL), written
    """
    simd.store(sums, (place, 0), simd.load(sums, (place, 0), PANEL) + (halves & 0xFFFF) + (halves >> 16))


@inline_kernel
def _multiply(panels: Codes, panel: int, words: Ints, group: int, sums: Ints) -> None:
    """Multiply the codes in one of the `panels` with those of a group of queries.

    words : (n_groups, n_words, GROUP)
    sums : (GROUP, PANEL), written
    """
    n_words, n_chunks = words.shape[1], panels.starts.shape[1]
    for place in range(GROUP):
        simd.store(sums, (place, 0), simd.full(-2 * HALF_RANGE * n_chunks, PANEL))
    for chunk in range(n_chunks):
        a = b = c = d = e = f = simd.load(panels.starts, (panel, chunk, 0), PANEL)
        for word in range(as_index(chunk * CHUNK), as_index(min((chunk + 1) * CHUNK, n_words))):
            codes = simd.load(panels.words, (panel, word, 0), PANEL)
            a = simd.add_byte_products(words[group, word, 0], codes, a)
            b = simd.add_byte_products(words[group, word, 1], codes, b)
            c = simd.add_byte_products(words[group, word, 2], codes, c)
            d = simd.add_byte_products(words[group, word, 3], codes, d)
            e = simd.add_byte_products(words[group, word, 4], codes, e)
            f = simd.add_byte_products(words[group, word, 5], codes, f)
        _add_halves(sums, 0, a)
        _add_halves(sums, 1, b)
        _add_halves(sums, 2, c)
        _add_halves(sums, 3, d)
        _add_halves(sums, 4, e)
        _add_halves(sums, 5, f)


@no_alloc_kernel
def _bound(panels: Codes, words: Ints, measures: Floats32, sums: Ints, bounds: _Bounds) -> None:
    """Bound the distances from some queries to a stretch of the `panels`.

    words : (n_groups, n_words, GROUP), the queries' codes, raised to be unsigned
    measures : (n_groups * GROUP, 3), as in `Codes`
    sums : (GROUP, PANEL), scratch, written
    bounds : written
    """
    for place in range(len(bounds.each)):
        panel = bounds.first + place
        for group in range(len(words)):
            _multiply(panels, panel, words, group, sums)
            steps = simd.load(panels.measures, (panel, 0, 0), PANEL) * -2.0
            squares = simd.load(panels.measures, (panel, 1, 0), PANEL)
            errors = simd.load(panels.measures, (panel, 2, 0), PANEL)
            for member in range(GROUP):
                query = as_index(group * GROUP + member)
                products = simd.convert(simd.load(sums, (member, 0), PANEL), np.float32) * steps
                squared = simd.multiply_add(measures[query, 0], products, squares + measures[query, 1])
                lower = simd.sqrt(simd.maximum(squared, 0.0)) - errors
                simd.store(bounds.each, (place, query, 0), lower)
                bounds.least[query, place] = simd.smallest(lower)


@inner_kernel
def _list_between(bounds: _Bounds, query: int, low: float, high: float, ids: Ints) -> int:
    """List the points whose `bounds` are above `low` and at most `high`, and count them.

    ids : (at least n_panels * PANEL,), written
    """
    n_near = count = 0
    for start in range(0, len(bounds.each), PANEL):
        is_near = simd.load(bounds.least, (query, start), PANEL) <= high
        n_near += simd.store_where(bounds.near, n_near, simd.lane_numbers(PANEL) + start, is_near)
    for place in bounds.near[:n_near]:  # with no branch, so that many are fetched at once
        lower = simd.load(bounds.each, (place, query, 0), PANEL)
        numbers = simd.lane_numbers(PANEL) + (bounds.first + place) * PANEL
        count += simd.store_where(ids, count, numbers, (lower > low) & (lower <= high))
    return count


@no_alloc_kernel
def _measure(batch: _Batch, bounds: _Bounds, splits: Floats32, norm: int) -> int:
    """Measure each query's points that the `bounds` leave, first those up to its split. Count them.

    batch : its scratch and lists are written
    splits : (n_groups * GROUP,)
    """
    lists, measured = batch.lists, 0
    for query in range(len(batch.rows)):
        low, high = -np.inf, min(splits[query], _FARTHEST)
        for _ in range(2):
            high = min(high, np.sqrt(lists.radii[query]) * batch.scale + batch.errors[query])
            count = _list_between(bounds, query, low, high, batch.ids)
            reduced_to_points(batch.queries[batch.rows[query]], batch.points, batch.ids, count, norm, batch.reduced)
            for place in range(count):
                size = append(lists, as_index(query), batch.reduced[place], batch.ids[place])
                if size > lists.limit or (place == count - 1 and size >= lists.k):
                    lists.radii[query] = keep_best(lists, as_index(query), norm)
            low, high, measured = high, _FARTHEST, measured + count
    return measured


@no_alloc_kernel
def _finish(lists: Shortlists, norm: int, rows: Ints, found: Graph) -> None:
    """Sort the `lists` into the graph.

    lists, found : written
    rows : (n_queries,)
    """
    write_graph(lists, norm, rows, found, 0)


class Coded(NamedTuple):
    """Points or queries, and their codes."""

    values: Floats  # (n_points, n_columns)
    codes: Codes
    scale: float  # that of the downcast


def search_codes(points: Coded, queries: Coded, rows: Ints, norm: int, found: Graph) -> int:
    """Find the neighbours of some `rows` of the queries, and count the pairs that had to be measured.

    If the queries are the points, none is its own neighbour.
    """
    panels, k = points.codes, found.neighbors.shape[1] + (queries is points)
    padded = np.resize(rows, -(-len(rows) // GROUP) * GROUP)
    measures = take_rows(queries.codes.measures, padded)
    words = (take_rows(queries.codes.words, padded).view(np.uint8) + np.uint8(LARGEST_CODE)).view(np.int32)
    words = words.reshape(-1, GROUP, words.shape[1]).transpose(0, 2, 1).copy()
    n_panels, lists = min(len(panels.words), _STRETCH), new_shortlists(len(rows), k)
    lists.radii[:] = UNBOUNDED
    ids, reduced = np.empty((n_panels + 1) * PANEL, np.int32), np.empty(n_panels * PANEL)
    batch = _Batch(
        queries.values, rows, measures[:, 2].copy(), points.values.reshape(-1), points.scale, ids, reduced, lists
    )
    each, sums = aligned_empty((n_panels, len(padded), PANEL), np.float32), aligned_empty((GROUP, PANEL), np.int32)
    near, measured = np.empty(n_panels + PANEL, np.int32), 0
    for stretch in spans(len(panels.words), _STRETCH):
        size = stretch.stop - stretch.start
        bounds = _Bounds(each[:size], np.full((len(padded), size + PANEL), np.inf, np.float32), near, stretch.start)
        _bound(panels, words, measures, sums, bounds)
        rank = min(k - 1, size)  # at least k points are within the k-th least of the panels' bounds
        measured += _measure(batch, bounds, np.partition(bounds.least, rank)[:, rank].copy(), norm)
    _finish(lists, norm, rows, found)
    return measured
