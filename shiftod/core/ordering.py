"""Sort rows by value and collapse the equal ones. A point's id is its place in this order."""

from itertools import accumulate

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Flags, Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, kernel, step
from shiftod.core.norms import LANES
from shiftod.core.threads import run_each, spans

_CELLS_PER_PIECE = 2**18
_SIGN = np.uint64(1 << 63)
_SHORT_RUN = 12


@inline
def _ordered_bits(value: float) -> np.uint64:
    """An integer that orders as the float does."""
    bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    return ~bits if bits >= _SIGN else bits | _SIGN


@kernel
def _sort_keys(rows: Floats, id_bits: int) -> np.ndarray:
    """Pack the first column's leading bits above each row's number."""
    keys = np.empty(len(rows), np.uint64)
    low, high = ~np.uint64(0), np.uint64(0)
    for row in range(len(rows)):
        keys[row] = _ordered_bits(rows[row, 0])
        low, high = min(low, keys[row]), max(high, keys[row])
    dropped = np.uint64(0)
    while (high - low) >> dropped >> np.uint64(64 - id_bits):
        dropped += np.uint64(1)
    for row in range(len(rows)):
        keys[row] = (keys[row] - low) >> dropped << np.uint64(id_bits) | np.uint64(row)
    return keys


@inline
def _compare_values(left: Floats, right: Floats) -> int:
    for column in range(len(left)):
        if left[column] != right[column]:
            return -1 if left[column] < right[column] else 1
    return 0


@inline
def _compare(rows: Floats, left: int, right: int) -> int:
    return _compare_values(rows[as_index(left)], rows[as_index(right)])


@step
def _sort_run(rows: Floats, ids: Ints, spare: Ints) -> None:
    """A stable merge sort of ids by their whole rows."""
    count = len(ids)
    for start in range(0, count, _SHORT_RUN):
        for place in range(start + 1, min(start + _SHORT_RUN, count)):
            row = ids[place]
            while place > start and _compare(rows, ids[place - 1], row) > 0:
                ids[place] = ids[place - 1]
                place -= 1
            ids[place] = row
    size = _SHORT_RUN
    while size < count:
        for start in range(0, count - size, 2 * size):
            left, right, stop = 0, start + size, min(start + 2 * size, count)
            if _compare(rows, ids[right - 1], ids[right]) <= 0:
                continue
            for place in range(size):
                spare[place] = ids[start + place]
            while left < size:
                place = left + right - size
                if right < stop and _compare(rows, ids[right], spare[left]) < 0:
                    ids[place] = ids[right]
                    right += 1
                else:
                    ids[place] = spare[left]
                    left += 1
        size *= 2


@borrowing_kernel
def _finish_sort(rows: Floats, keys: np.ndarray, id_bits: int, ids: Ints, is_new: Flags, spare: Ints) -> None:
    """Unpack sorted keys, compare whole rows where they tie, and mark each row that differs from the one before."""
    shift, start = np.uint64(id_bits), 0
    for place in range(len(keys)):
        ids[place], is_new[place] = keys[place] & ((np.uint64(1) << shift) - np.uint64(1)), True
        if place + 1 == len(keys) or keys[place + 1] >> shift != keys[place] >> shift:
            if place > start:
                _sort_run(rows, ids[start : place + 1], spare)
                for later in range(start + 1, place + 1):
                    is_new[later] = _compare(rows, ids[later - 1], ids[later]) != 0
            start = place + 1


@borrowing_kernel
def _copy_out(rows: Floats, ids: Ints, is_new: Flags, point: int, distinct: Floats, inverse: Ints) -> None:
    """Copy some sorted rows to their points, which follow `point`, and note each row's."""
    width = rows.shape[1]
    for place in range(len(ids)):
        point += is_new[place]
        inverse[as_index(ids[place])] = point
        for column in range(0, width, LANES):  # equal rows write the same values again
            values = simd.load_first(rows, (ids[place], column), LANES, width - column)
            simd.store_first(distinct, (point, column), values, width - column)


def sort_rows(rows: Floats) -> tuple[Ints, Flags]:
    """The row numbers in order of value and then of position, and which of those differ from the one before."""
    id_bits = len(rows).bit_length()
    keys = _sort_keys(rows, id_bits)
    keys.sort()
    ids, is_new = np.empty(len(rows), np.int32), np.empty(len(rows), bool)
    _finish_sort(rows, keys, id_bits, ids, is_new, np.empty_like(ids))
    return ids, is_new


def collapse_rows(rows: Floats, threads: int = 1) -> tuple[Floats, Ints, Ints]:
    """As `np.unique(rows, axis=0, return_inverse=True, return_counts=True)`, many times faster."""
    ids, is_new = sort_rows(rows)
    pieces = spans(len(rows), _CELLS_PER_PIECE // rows.shape[1])
    before = list(accumulate((int(np.count_nonzero(is_new[span])) for span in pieces), initial=0))
    distinct, inverse = np.empty((before[-1], rows.shape[1])), np.empty(len(rows), np.int32)

    def copy_out(number: int) -> None:
        _copy_out(rows, ids[pieces[number]], is_new[pieces[number]], before[number] - 1, distinct, inverse)

    run_each(copy_out, range(len(pieces)), threads)
    if len(distinct) == len(rows):
        return distinct, inverse, np.ones(len(rows), np.int32)
    return distinct, inverse, np.diff(np.flatnonzero(is_new), append=len(rows)).astype(np.int32)


@kernel
def find_rows(distinct: Floats, queries: Floats) -> Ints:
    """The place of each query among sorted distinct rows, or -1."""
    places = np.full(len(queries), -1)
    for line in range(len(queries)):
        low, high = 0, len(distinct)
        while low < high and places[line] < 0:
            middle = (low + high) // 2
            side = _compare_values(distinct[middle], queries[line])
            low, high = (middle + 1, high) if side < 0 else (low, middle)
            places[line] = middle if side == 0 else -1
    return places


def value_order(rows: Floats) -> Ints:
    """The row numbers in order of the rows' values."""
    return sort_rows(np.require(rows, np.float64, ["C", "W"]))[0]
