"""From scores to a threshold. Rows that score above it are outliers."""

from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np

from shiftod.core.arrays import Floats
from shiftod.errors import InputError


def _three_deviations(ordered: Floats) -> float:
    low, span = ordered[0], ordered[-1] - ordered[0]
    if not span:
        return float(low)
    shares = (ordered - low) / span  # squares of the scores themselves could overflow
    return float(low + span * (shares.mean() + 3 * shares.std()))


def _two_stage(ordered: Floats) -> float:
    return _three_deviations(ordered[ordered <= _three_deviations(ordered)])


def _top_share(ordered: Floats, share: float) -> float:
    """The highest score below the top share and its ties, or the lowest score."""
    lowest_flagged = ordered[-max(1, int(share * len(ordered) + 0.5))]
    return float(ordered[max(0, ordered.searchsorted(lowest_flagged) - 1)])


_SCORE_RULES: dict[str, Callable[[Floats], float]] = {"sd": _three_deviations, "2t": _two_stage}
RULES = ["auto", *_SCORE_RULES]  # "auto" needs the rows too: see `isolation`


def check_contamination(contamination: Any) -> None:
    """Insist on a share, a rule, or one of PyThresh's objects."""
    is_share = isinstance(contamination, Real) and 0 < float(contamination) < 1
    is_rule = contamination in RULES if isinstance(contamination, str) else hasattr(contamination, "eval")
    if not is_share and not is_rule:
        raise InputError(
            f"contamination must be a share between 0 and 1, or one of {', '.join(RULES)}, not {contamination!r}."
        )


def find_threshold(scores: Floats, contamination: Any) -> float:
    """Apply a share, or a rule that needs only the scores. Sorting first keeps the order of rows out of it."""
    ordered = np.sort(scores)
    if isinstance(contamination, str):
        return _SCORE_RULES[contamination](ordered)
    if not hasattr(contamination, "eval"):
        return _top_share(ordered, contamination)
    try:
        count = int(np.sum(deepcopy(contamination).eval(ordered))) if ordered[0] < ordered[-1] else 0
    except Exception as error:  # another library's rule can raise anything
        raise InputError(f"The rule {type(contamination).__name__} failed on these scores: {error}") from error
    return _top_share(ordered, count / len(ordered)) if count else float(ordered[-1])
