"""Edit distances from one text to many patterns at once, a pattern in each 16-bit lane.

This is Myers' bit-parallel algorithm (1999) in Hyyrö's form (2003). A pattern of any length is
cut into words of 16 characters, which wastes fewer bits than wider lanes would.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Array, Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, step
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import aligned_empty

PATTERNS = 2 * simd.REGISTER_BYTES  # four registers, whose steps overlap in the processor
WORD = 16
LONGEST = 2**15 - 1
_ONES = 0xFFFF
_ABSENT, _ANY = range(2)  # the masks of a character that no pattern has, and of all characters


class Texts(NamedTuple):
    """Strings as code points. String i is `codes[starts[i]:starts[i + 1]]`."""

    codes: Array
    starts: Ints


class Patterns(NamedTuple):
    """Room for the strings in the lanes."""

    slots: Ints  # each code point's line of masks, or _ABSENT
    masks: Array  # (line * words + word, lane): where the line's character stands in the word
    steps: Array  # (word, 2, lane): where the distance rises, and falls, down the current column
    distances: Array  # (lane,)


def new_patterns(n_codes: int, n_symbols: int, longest: int) -> Patterns:
    """Room for patterns of up to `n_symbols` different characters, whose codes are below `n_codes`."""
    words = longest // WORD + 1
    masks = aligned_empty(((n_symbols + 2) * words, PATTERNS), np.uint16)
    steps = aligned_empty((words, 2, PATTERNS), np.uint16)
    return Patterns(np.zeros(n_codes, np.int32), masks, steps, aligned_empty((PATTERNS,), np.uint16))


@inline
def _clear(patterns: Patterns, first: int, last: int) -> None:
    for line in range(first, last):
        simd.store(patterns.masks, (line, 0), simd.full(np.uint16(0), PATTERNS))


@step
def load_patterns(patterns: Patterns, texts: Texts, ids: Ints) -> int:
    """Put some strings into the lanes, and give the number of words that they need."""
    words = 1
    for string in ids:
        words = max(words, (texts.starts[string + 1] - texts.starts[string] + WORD - 1) // WORD)
    lines = 2
    _clear(patterns, 0, lines * words)
    for lane, string in enumerate(ids):
        for place, code in enumerate(texts.codes[texts.starts[string] : texts.starts[string + 1]]):
            if patterns.slots[code] == _ABSENT:
                patterns.slots[code] = lines
                _clear(patterns, lines * words, (lines + 1) * words)
                lines += 1
            word, bit = place >> 4, 1 << (place & 15)
            patterns.masks[as_index(patterns.slots[code] * words + word), lane] |= bit
            patterns.masks[as_index(_ANY * words + word), lane] |= bit
    return words


@step
def unload_patterns(patterns: Patterns, texts: Texts, ids: Ints) -> None:
    """Make way for other strings."""
    for string in ids:
        for code in texts.codes[texts.starts[string] : texts.starts[string + 1]]:
            patterns.slots[code] = _ABSENT


@inline
def _advance(matches: Lanes, rises: Lanes, falls: Lanes, rise_in: Lanes, fall_in: Lanes) -> tuple[Lanes, ...]:
    """Move one word a column to the right. Give its new steps, and the carries into the next word."""
    matches |= fall_in
    same_as_diagonal = (((matches & rises) + rises) ^ rises) | matches | falls
    rises_across = falls | (same_as_diagonal | rises) ^ _ONES
    falls_across = same_as_diagonal & rises
    above_rises, above_falls = rises_across << 1 | rise_in, falls_across << 1 | fall_in
    rises = above_falls | (same_as_diagonal | above_rises) ^ _ONES
    return rises, above_rises & same_as_diagonal, rises_across >> 15, falls_across >> 15


@inline
def _net_rise(patterns: Patterns, line: int, rises: Lanes, falls: Lanes) -> Lanes:
    used = simd.load(patterns.masks, (line, 0), PATTERNS)
    return simd.count_bits(rises & used) - simd.count_bits(falls & used)


@inline
def measure(patterns: Patterns, words: int, text: Array) -> None:
    """Write the edit distance from a text to each lane's pattern into `patterns.distances`."""
    zeros = simd.full(np.uint16(0), PATTERNS)
    distances = zeros + len(text)
    if words == 1:  # the steps can stay in registers
        rises, falls = zeros + _ONES, zeros
        for code in text:
            matches = simd.load(patterns.masks, (patterns.slots[code], 0), PATTERNS)
            rises, falls, _, _ = _advance(matches, rises, falls, zeros + 1, zeros)
        simd.store(patterns.distances, 0, distances + _net_rise(patterns, _ANY, rises, falls))
        return
    steps = patterns.steps
    for word in range(words):
        simd.store(steps, (word, 0, 0), zeros + _ONES)
        simd.store(steps, (word, 1, 0), zeros)
    for code in text:
        line, rise_in, fall_in = patterns.slots[code] * words, zeros + 1, zeros
        for word in range(words):
            matches = simd.load(patterns.masks, (line + word, 0), PATTERNS)
            rises, falls = simd.load(steps, (word, 0, 0), PATTERNS), simd.load(steps, (word, 1, 0), PATTERNS)
            rises, falls, rise_in, fall_in = _advance(matches, rises, falls, rise_in, fall_in)
            simd.store(steps, (word, 0, 0), rises)
            simd.store(steps, (word, 1, 0), falls)
    for word in range(words):
        rises, falls = simd.load(steps, (word, 0, 0), PATTERNS), simd.load(steps, (word, 1, 0), PATTERNS)
        distances += _net_rise(patterns, _ANY * words + word, rises, falls)
    simd.store(patterns.distances, 0, distances)


@borrowing_kernel
def sum_distances(
    patterns: Patterns, left: Texts, members: Ints, right: Texts, others: Ints, weights: Ints, sums: Floats
) -> None:
    """In each line, add every member's weighted distances to the others. Unused places have weight 0."""
    for line in range(len(members)):
        size = 0
        while size < weights.shape[1] and weights[line, size]:
            size += 1
        for start in range(0, size, PATTERNS):
            ids = members[line, start : min(start + PATTERNS, size)]
            words = load_patterns(patterns, left, ids)
            for place, other in enumerate(others[line, :size]):
                measure(patterns, words, right.codes[right.starts[other] : right.starts[other + 1]])
                for lane in range(len(ids)):
                    sums[line, as_index(start + lane)] += weights[line, place] * patterns.distances[lane]
            unload_patterns(patterns, left, ids)
