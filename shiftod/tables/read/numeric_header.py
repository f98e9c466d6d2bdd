"""Tell a header of numbers, such as years or wavelengths, from a first row of data.

Such a header has a pattern that the rows below it lack. Where chance could have made the pattern, the user is asked.
"""

import re
from typing import Literal

import numpy as np

from shiftod.core.arrays import Flags, Floats

Verdict = Literal["header", "data", "unclear"]

# 2024, 202401, 20240131, 2024.01 and 01.2024
_PERIOD = re.compile(r"(?:(\d\d)[.,])?((?:1[7-9]|20)\d\d|2100)(?:[.,]?(0[1-9]|1[0-2])([0-3]\d)?|[.,]([0-4]))?")
_RARE = 0.05  # the share of rows that may look like a header by chance


def _value(cell: str) -> float:
    if period := _PERIOD.fullmatch(cell.strip()):
        cell = f"{period[2]}.{period[1]}" if period[1] else cell
    digits = re.sub(r"[^\d.,eE-]", "", cell)
    try:
        return float(digits.replace(",", "" if "." in digits or digits.count(",") > 1 else "."))
    except ValueError:
        return np.nan


def _is_ordered(steps: Floats) -> Flags:
    return np.asarray((steps > 0).all(axis=1) | (steps < 0).all(axis=1))


def judge_numbers(labels: list[str], below: list[list[str]], is_alone: bool) -> Verdict:
    """Whether some numbers label the columns of numbers below them. They are `is_alone` if no text is beside them.

    Labels are in order, and are periods or evenly spaced, where the rows below are not.
    """
    if not labels or not below:
        return "data"
    rows = [labels, *below]
    values = np.array([[_value(cell) for cell in row] for row in rows])
    steps, count = np.diff(values), len(labels)
    is_ordered = _is_ordered(steps)
    is_even = is_ordered & np.isclose(steps, steps[:, :1], rtol=1e-3).all(axis=1)
    is_periods = np.array([all(_PERIOD.fullmatch(cell.strip()) for cell in row) for row in rows])

    def is_singular(marked: Flags) -> bool:
        return bool(marked[0] and marked[1:].mean() <= _RARE)

    first, rest = values[0], values[1:]
    is_outside = ((first < np.fmin.reduce(rest)) | (first > np.fmax.reduce(rest))).all()
    is_whole_over_fractions = (first % 1 == 0).all() and (rest % 1 > 0).sum() > 0.5 * np.isfinite(rest).sum()
    stands_out = is_outside or is_whole_over_fractions
    is_recent = (first >= 1900).all()
    is_counting = count > 1 and is_even[0] and steps[0, 0] == 1 and first[0] in (0, 1)

    if is_singular(is_periods & is_ordered) or (count > 2 and is_periods[0] and is_singular(is_even)):
        is_run = count > 1 and is_recent and (np.abs(steps[0]) <= 10).all()
        if is_run or (count > 2 and is_even[0]) or count > 3 or (stands_out and (count > 1 or not is_alone)):
            return "header"
    if is_singular(is_periods) and (stands_out or is_recent):  # one year, or years in no order
        return "header" if stands_out and count > 2 else "unclear"
    if count > 2 and is_singular(is_even):
        if count > 4 or (stands_out and (is_counting or not is_alone)):
            return "header"
        return "unclear" if stands_out or is_counting or count > 3 else "data"
    if is_counting and first[0] == 0 and is_whole_over_fractions:
        return "header"
    if count > 2 and is_singular(is_ordered) and (stands_out or count > 9):  # such as doses, or uneven wavelengths
        return "header" if count > 5 else "unclear"
    # Such as doses over measurements, which may fall in order by chance, but are hardly ever all whole.
    is_rare = is_whole_over_fractions and (rest % 1 == 0).mean() ** count < _RARE**2 and len(rest) > 5
    return "unclear" if is_rare and count > 1 + is_alone and (steps[0] > 0).all() else "data"
