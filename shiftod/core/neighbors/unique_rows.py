"""Sort rows by value and collapse the equal ones. A point's id is its place in this order."""

from itertools import accumulate, pairwise

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Array, Flags, Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, kernel
from shiftod.core.simd.sorting_networks import BLOCK, pad_keys, sort_keys
from shiftod.runtime.threads import run_each, spans

_CELLS_PER_PIECE = 2**18
_SIGN = np.uint64(1 << 63)


@inline
def _ordered_bits(value: float) -> np.uint64:
    """An integer that orders as the float does."""
    bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    return ~bits if bits >= _SIGN else bits | _SIGN


@borrowing_kernel
def _first_keys(rows: Floats, start: int, stop: int, id_bits: int, keys: Array) -> None:
    """Pack the first column's leading bits above each row's number."""
    shift = np.uint64(id_bits)
    for row in range(as_index(start), as_index(stop)):
        keys[row] = _ordered_bits(rows[row, 0]) >> shift << shift | np.uint64(row)


@inline
def _split_run(rows: Floats, ids: Ints, is_new: Flags, columns: Ints, keys: Ints, spare: Ints) -> bool:
    """Sort ids by leading bits of the first column from `columns[0]` on that varies. Tell if there is one."""
    column, low, high = columns[0] - 1, np.uint64(0), np.uint64(0)
    while low == high:
        column += 1
        if column == rows.shape[1]:
            return False
        low, high = ~np.uint64(0), np.uint64(0)
        for row in ids:
            bits = _ordered_bits(rows[as_index(row), as_index(column)])
            low, high = min(low, bits), max(high, bits)
    place_bits = simd.highest_bit(len(ids) - 1) + 1
    dropped = np.uint64(max(0, simd.highest_bit(np.int64(high - low)) + 1 + place_bits - 31))
    for place, row in enumerate(ids):
        bits = _ordered_bits(rows[as_index(row), as_index(column)])
        keys[place], spare[place] = np.int64((bits - low) >> dropped) << place_bits | place, row
    pad_keys(keys, len(ids))
    sort_keys(keys, len(ids))
    last = -1
    for place in range(len(ids)):
        ids[place], columns[place] = spare[as_index(keys[place] & ((1 << place_bits) - 1))], column
        is_new[place], last = keys[place] >> place_bits != last, keys[place] >> place_bits
    return True


@borrowing_kernel
def _finish_sort(rows: Floats, keys: Array, id_bits: int, ids: Ints, is_new: Flags, scratch: Ints) -> None:
    """Unpack sorted keys, split the runs in which they tie, and mark each row that differs from the one before."""
    shift, start = np.uint64(id_bits), 0
    columns, run_keys, spare = scratch[0], scratch[1], scratch[2]  # in `columns`, where each run's comparing resumes
    for place in range(len(keys)):
        ids[place], is_new[place] = keys[place] & ((np.uint64(1) << shift) - np.uint64(1)), place == start
        if place + 1 < len(keys) and keys[place + 1] >> shift == keys[place] >> shift:
            continue
        first, columns[0] = start, 0
        while start < place:
            stop = start + 1
            while stop <= place and not is_new[as_index(stop)]:
                stop += 1
            run = slice(start, stop)
            if stop - start == 1 or not _split_run(
                rows, ids[run], is_new[run], columns[start - first :], run_keys, spare
            ):
                start = stop
        start = place + 1


@borrowing_kernel
def _copy_out(rows: Floats, ids: Ints, is_new: Flags, point: int, collapsed: tuple[Floats, Ints, Ints]) -> None:
    """Collapse some sorted rows into their points, which follow `point`."""
    distinct, inverse, counts = collapsed
    width, count = rows.shape[1], 0
    for place in range(len(ids)):
        point += is_new[place]
        count = 1 if is_new[place] else count + 1
        inverse[as_index(ids[place])], counts[as_index(point)] = point, count
        for column in range(width):  # equal rows write the same values again
            distinct[as_index(point), column] = rows[as_index(ids[place]), column]


def _sort_rows(rows: Floats, threads: int) -> tuple[Ints, Flags, list[slice]]:
    """The row numbers in order of value and then of position, and which of those differ from the one before.

    Also give pieces of that order that part no equal rows.
    """
    id_bits, keys = len(rows).bit_length(), np.empty(len(rows), np.uint64)
    pieces = spans(len(rows), _CELLS_PER_PIECE // rows.shape[1])
    run_each(lambda span: _first_keys(rows, span.start, span.stop, id_bits, keys), pieces, threads)
    keys.sort()
    if len(pieces) > 1:
        starts = keys.searchsorted(keys[:: pieces[0].stop] >> id_bits << id_bits).tolist()
        pieces = [slice(*ends) for ends in pairwise([*starts, len(rows)])]
    ids, is_new = np.empty(len(rows), np.int32), np.empty(len(rows), bool)

    def finish(span: slice) -> None:
        scratch = np.empty((3, span.stop - span.start + BLOCK), np.int32)
        _finish_sort(rows, keys[span], id_bits, ids[span], is_new[span], scratch)

    run_each(finish, pieces, threads, "Sorting")
    return ids, is_new, pieces


def collapse_rows(rows: Floats, threads: int = 1) -> tuple[Floats, Ints, Ints]:
    """As `np.unique(rows, axis=0, return_inverse=True, return_counts=True)`, many times faster."""
    ids, is_new, pieces = _sort_rows(rows, threads)
    before = [0, *accumulate([int(np.count_nonzero(is_new[span])) for span in pieces])]
    collapsed = np.empty((before[-1], rows.shape[1])), np.empty(len(rows), np.int32), np.empty(before[-1], np.int32)

    def copy_out(number: int) -> None:
        _copy_out(rows, ids[pieces[number]], is_new[pieces[number]], before[number] - 1, collapsed)

    run_each(copy_out, range(len(pieces)), threads)
    return collapsed


@inline
def _compare(left: Floats, right: Floats) -> int:
    for column in range(len(left)):
        if left[column] != right[column]:
            return -1 if left[column] < right[column] else 1
    return 0


@kernel
def find_rows(distinct: Floats, queries: Floats) -> Ints:
    """The place of each query among sorted distinct rows, or -1."""
    places = np.full(len(queries), -1)
    for line in range(len(queries)):
        low, high = 0, len(distinct)
        while low < high and places[line] < 0:
            middle = (low + high) // 2
            side = _compare(distinct[middle], queries[line])
            low, high = (middle + 1, high) if side < 0 else (low, middle)
            places[line] = middle if side == 0 else -1
    return places


def value_order(rows: Floats, threads: int = 1) -> Ints:
    """The row numbers in order of the rows' values."""
    return _sort_rows(np.require(rows, np.float64, ["C", "W"]), threads)[0]
