"""Sift the candidates of many queries at once, by *rough* distances in float32, before any is measured exactly.

The queries are in *groups* that fill a register, and each has a lane. A *row* holds the rough reduced distances from a
group to one point, and is kept if it is within some query's *cutoff*. Sorting networks rank each lane's least
values, from which its cutoff follows. They rank *keys*: a value's leading bits, above its row's *slot*. If a query's
k-th key is well apart from the next, the first k name its neighbours. If not, its rows within the cutoff are
*poured* into its shortlist.

The work of ranking a row grows with k. So for a large k the rows are dealt into *hands*, each of which ranks its
share of k. The greatest of the hands' last values then has at least k points within it.

Rough values can fail a query in two ways. It is *blurred* if its radius is lost in their error, and *flat* if it is so
far from all points that their keys are alike.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats32, Ints, aligned_empty, as_index
from shiftod.core.jit import inline_kernel
from shiftod.core.neighbors.shortlist import WIDEST_OFFER, Shortlists
from shiftod.core.simd import Lanes
from shiftod.core.simd.row_networks import ROWS, merge_rows, sort_rows

GROUP = simd.REGISTER_BYTES // 4
# What a group counts: its rows, those that are ranked, the blocks that it has merged, and how often it was poured.
KEPT, RANKED, MERGES, POURS = range(4)
OPEN, IDLE = np.finfo(np.float32).max, np.float32(-1)  # cutoffs. Unlike infinity, the first shuts out the padding
_LONGEST_HAND = 8 * ROWS
_SLOTS = 2**9
_BLOCK = ROWS * GROUP  # the values in a block of rows
_INFINITY = np.float32(np.inf).view(np.int32)  # rough distances are not negative, so they sort as their bits do
_FLAT = 1 + 2.0**-11  # a few steps of a key
_BLUR_SLACKS = 32  # a radius of fewer slacks is blurred


class Sieve(NamedTuple):
    """The rows that some groups have kept, of which those of group i begin at place `i * room`.

    A point is surely farther than another if its rough value passes `(the other's + slack) * growth`. With
    `by_roots`, that holds for the values' square roots instead.
    """

    rows: Floats32  # (n_groups * room * GROUP,)
    ids: Ints  # (n_groups * room,), each row's point
    least: Ints  # (n_groups, n_hands, n_blocks * ROWS * GROUP), each lane's least keys, and a spare block
    counts: Ints  # (4, n_groups)
    marks: Ints  # (GROUP,), scratch
    cutoffs: Floats32  # (n_groups * GROUP,)
    slacks: Floats32  # (n_groups * GROUP,)
    growth: float
    by_roots: bool
    rank: int  # that of a hand's last key, from 0
    limit: int  # a group with more rows must be poured before it takes any more
    room: int


def new_sieve(n_groups: int, k: int, n_points: int, growth: float, by_roots: bool) -> Sieve:
    """Make room for some idle groups, each of which may pass the limit by `WIDEST_OFFER` rows."""
    n_hands = -(-k // _LONGEST_HAND)
    rank, limit = (k - 1) // n_hands, min(ROWS * (k + _LONGEST_HAND), n_points)
    room = limit + 2 * WIDEST_OFFER + n_hands * ROWS
    return Sieve(
        rows=aligned_empty((n_groups * room * GROUP,), np.float32),
        ids=np.empty(n_groups * room, np.int32),
        least=aligned_empty((n_groups, n_hands, ((rank + 1) // ROWS + 2) * _BLOCK), np.int32),
        counts=np.zeros((4, n_groups), np.int64),
        marks=np.empty(GROUP, np.int32),
        cutoffs=np.full(n_groups * GROUP, IDLE),
        slacks=np.zeros(n_groups * GROUP, np.float32),
        growth=growth,
        by_roots=by_roots,
        rank=rank,
        limit=limit,
        room=room,
    )


@inline_kernel
def keep_row(sieve: Sieve, place: np.uint64, row: Lanes, point: int, cutoffs: Lanes) -> np.uint64:
    """Put a row at a place. Give the next place if any lane is within its cutoff, or else the same, with no branch.

    sieve : written
    """
    simd.store(sieve.rows, place * np.uint64(GROUP), row)
    sieve.ids[place] = point
    return place + np.uint64(simd.bits(row <= cutoffs) != 0)


@inline_kernel
def _widen(sieve: Sieve, group: int, values: Lanes) -> Lanes:
    """Give the values beyond which the `sieve` is sure that a point is farther than one at these."""
    slacks = simd.load(sieve.slacks, group * GROUP, GROUP)
    if not sieve.by_roots:
        return (values + slacks) * sieve.growth
    roots = (simd.sqrt(values) + slacks) * sieve.growth
    return roots * roots


@inline_kernel
def _most_for(keys: Lanes) -> Lanes:
    """Give the greatest values that some keys may stand for."""
    return simd.reinterpret(simd.minimum(keys | _SLOTS - 1, _INFINITY), np.float32)


@inline_kernel
def rank_rows(sieve: Sieve, group: int, drop_blurred: bool) -> None:
    """Merge a group's next block of rows into each hand, and lower its cutoffs. Blurred queries may be made idle.

    sieve : written
    """
    kept, ranked, merges = sieve.counts[KEPT, group], sieve.counts[RANKED, group], sieve.counts[MERGES, group]
    n_hands, first = sieve.least.shape[1], group * sieve.room
    for slot in range(kept, ranked + n_hands * ROWS):
        simd.store(sieve.rows, (first + slot) * GROUP, simd.full(np.inf, GROUP))
    top, last_keys = min(merges, sieve.least.shape[2] // _BLOCK - 1), simd.full(np.int32(0), GROUP)
    for hand in range(n_hands):
        slots = simd.full(np.int32(min(ranked, _SLOTS - ROWS)), GROUP)
        for row in range(ROWS):
            values = simd.load(sieve.rows, (first + ranked + hand + row * n_hands) * GROUP, GROUP)
            keys = simd.reinterpret(values, np.int32) & -_SLOTS | slots + row
            simd.store(sieve.least, (group, hand, top * _BLOCK + row * GROUP), keys)
        sort_rows(sieve.least, (group, hand, top * _BLOCK))
        for block in range(top - 1, -1, -1):
            merge_rows(sieve.least, (group, hand, block * _BLOCK))
        last_keys = simd.maximum(last_keys, simd.load(sieve.least, (group, hand, sieve.rank * GROUP), GROUP))
    sieve.counts[RANKED, group], sieve.counts[MERGES, group] = min(ranked + n_hands * ROWS, kept), merges + 1
    if merges < sieve.rank // ROWS:
        return
    kth, cutoffs = _most_for(last_keys), simd.load(sieve.cutoffs, group * GROUP, GROUP)
    if drop_blurred:
        blur = simd.load(sieve.slacks, group * GROUP, GROUP) * _BLUR_SLACKS
        cutoffs = simd.where(kth >= (blur * blur if sieve.by_roots else blur), cutoffs, IDLE)
    simd.store(sieve.cutoffs, group * GROUP, simd.minimum(_widen(sieve, group, kth), cutoffs))


@inline_kernel
def is_flat(sieve: Sieve, group: int) -> bool:
    """Tell whether some query's nearest point in the `sieve` looks as far as its k-th."""
    nearest = simd.reinterpret(simd.load(sieve.least, (group, 0, 0), GROUP), np.float32)
    cutoffs = simd.load(sieve.cutoffs, group * GROUP, GROUP)
    return bool(simd.bits((cutoffs > 0) & (cutoffs < nearest * _FLAT)))


@inline_kernel
def empty_group(sieve: Sieve, group: int, is_over: bool) -> None:
    """Forget a group's rows. If its search goes on, its keys still give cutoffs, but no longer name rows.

    sieve : written
    """
    sieve.counts[KEPT, group] = sieve.counts[RANKED, group] = 0
    sieve.counts[POURS, group] += 1
    if is_over:
        sieve.counts[MERGES, group] = sieve.counts[POURS, group] = 0


@inline_kernel
def separated_lanes(sieve: Sieve, group: int, count: int) -> int:
    """Give a bit for each lane of the `sieve` in which the last `count` of k keys are each well below the next."""
    n_keys = sieve.counts[MERGES, group] * ROWS
    if sieve.least.shape[1] > 1 or sieve.counts[POURS, group] or not sieve.rank + 1 < n_keys <= _SLOTS:
        return 0  # rows may share a slot, or there is no key after the k-th
    lanes, keys = -1, sieve.least[group, 0]
    for rank in range(sieve.rank + 1 - count, sieve.rank + 1):
        following = simd.reinterpret(simd.load(keys, (rank + 1) * GROUP, GROUP) & -_SLOTS, np.float32)
        lanes &= simd.bits(following > _widen(sieve, group, _most_for(simd.load(keys, rank * GROUP, GROUP))))
    return lanes


@inline_kernel
def list_ranked(sieve: Sieve, group: int, lane: int, points: Ints) -> None:
    """List the points that the last of a lane's k keys in the `sieve` name.

    points : (at most k,), written
    """
    ids, keys = sieve.ids[group * sieve.room :], sieve.least[group, 0, (sieve.rank + 1 - len(points)) * GROUP + lane :]
    for rank in range(len(points)):
        points[rank] = ids[as_index(keys[np.uint64(rank * GROUP)] & _SLOTS - 1)]


@inline_kernel
def pour_rows(sieve: Sieve, group: int, start: int, lanes: int, lists: Shortlists) -> int:
    """Take `WIDEST_OFFER` of a group's rows from `start` on, and list the points within each query's cutoff.

    Only the `lanes` whose bits are set take part. Give a bit for each whose list is now too long.

    sieve : its marks are written
    lists : their ids and sizes are written
    """
    first, cutoffs = group * sieve.room + start, simd.load(sieve.cutoffs, group * GROUP, GROUP)
    marks = simd.full(np.int32(0), GROUP)
    for row in range(min(WIDEST_OFFER, sieve.counts[KEPT, group] - start) - 1, -1, -1):
        marks += marks
        marks = simd.where(simd.load(sieve.rows, (first + row) * GROUP, GROUP) <= cutoffs, marks + 1, marks)
    simd.store(sieve.marks, 0, marks)
    ids, crowded = simd.load(sieve.ids, first, WIDEST_OFFER), 0
    while lanes:
        lane = as_index(simd.lowest_bit(lanes))
        lanes &= lanes - 1
        query = as_index(group * GROUP + lane)
        size = lists.sizes[query]
        size += simd.store_where(lists.ids, (query, size), ids, simd.from_bits(sieve.marks[lane], WIDEST_OFFER))
        lists.sizes[query], crowded = size, crowded | (size > lists.limit) << lane
    return crowded
