"""Score a table's rows, and say why the top ones are odd."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from shiftod.analysis.filtering import shift_table
from shiftod.analysis.preparation import Prepared
from shiftod.core.arrays import Array, Flags, Floats, Ints
from shiftod.detectors.registry import spec_of
from shiftod.detectors.spec import k_for
from shiftod.errors import InputError
from shiftod.estimators.auto import AutoShift
from shiftod.estimators.detector import Detector
from shiftod.estimators.input.checks import check_threads
from shiftod.estimators.reasons import column_reasons, string_reasons
from shiftod.estimators.thresholds import RULES
from shiftod.plugins import importable
from shiftod.runtime.background import in_background
from shiftod.runtime.blas import openmp_threads

EXPLAINED = 1000  # top rows get a reason even if they are not flagged


@dataclass(frozen=True)
class Detection:
    """A result for each row of the table. `ends` gives where some of the usable rows shift to."""

    method: str
    threshold: float
    scores: Floats
    ranks: Ints
    is_outlier: Flags
    reasons: Array
    ends: Callable[[Ints], Array]

    def top(self, count: int) -> Ints:
        """The most outlying rows, first to last."""
        rows = np.flatnonzero(self.ranks <= count)
        return rows[self.ranks[rows].argsort()]


def parse_threshold(text: str) -> Any:
    """A share, a percentage, one of our rules, or one of PyThresh's."""
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        name = text.lower().removeprefix("pythresh:")
    else:
        if not 0 < share < 1:
            raise InputError(f"--threshold {text} is not a share of the rows, such as 0.05 or 5%.")
        return share
    if name in RULES:
        return name
    try:
        return getattr(import_module(f"pythresh.thresholds.{name}"), name.upper())()
    except (ImportError, AttributeError):
        raise InputError(
            f"Unknown threshold {text!r}. Use a share, {', '.join(RULES)}, or a PyThresh rule (pip install pythresh)."
        ) from None


def _make_detector(name: str, prepared: Prepared, k: int | None, n_iter: int | None, n_jobs: int) -> Detector:
    spec = spec_of(name)
    for axis, value in ("k", k), ("iterations", n_iter):
        if value is not None and axis not in spec.target.axes:
            raise InputError(f"The detector {name} has no {axis} to set.")
    k = k_for(spec.params.get(spec.target.axes.get("k", "")), len(prepared.X)) if k is None else k
    detector = spec.build({"metric": prepared.metric, "n_jobs": n_jobs}, k=k, iterations=n_iter)
    if not isinstance(detector, Detector):
        raise InputError(f"{name} gives no outlier scores, so it is for sweeps alone. Choose a detector, such as auto.")
    return detector


def _reasons(prepared: Prepared, ends: Array, rows: Ints) -> list[str]:
    """For some of the usable rows, given where they shift to."""
    if prepared.scaler is None:
        return string_reasons(prepared.X[rows], ends)
    features = prepared.features
    values = features.X[np.flatnonzero(prepared.usable)[rows]]
    moves = np.where(np.isnan(values), 0, prepared.X[rows] - ends)
    return column_reasons(values, prepared.in_user_units(ends), moves, [column.name for column in features.used])


def _ends(detector: Detector, prepared: Prepared, n_jobs: int) -> Callable[[Ints], Array]:
    """Where rows shift to. A detector that does not shift is lent a shift of ours."""
    if isinstance(detector, AutoShift):  # its shift is no part of the fit, and few rows need one
        return detector.shift_of
    ends = getattr(detector, "shifted_", None)
    if ends is None:
        ends = shift_table(prepared, prepared.gentle_k(spares_rare=False), n_jobs=n_jobs).rows
    return ends.__getitem__


def _ranks(keys: Floats) -> Ints:
    """From 1 for the lowest, with ties in the order of rows. Two quick sorts take a third of a stable one's time."""
    order, count = keys.argsort(), len(keys)
    ordered = keys[order]
    tie = np.concatenate(([0], (ordered[1:] != ordered[:-1]).cumsum()))
    ranks = np.empty(count, np.int64)
    ranks[np.sort(tie * count + order) - tie * count] = np.arange(1, count + 1)
    return ranks


def detect(
    prepared: Prepared,
    name: str | None,
    k: int | None,
    n_iter: int | None,
    threshold: Any,
    n_jobs: int,
    explained: int = EXPLAINED,
) -> Detection:
    """Run a detector by name."""
    name = name or ("dod" if prepared.scaler is None else "auto" if k is None and n_iter is None else "mod_plus")
    gentle_k = prepared.gentle_k(spares_rare=False)
    k = gentle_k if k is None and name in ("dod", "dod_plus") else k
    detector = _make_detector(name, prepared, k, n_iter, n_jobs).set_params(contamination=threshold)

    def fit(_: object) -> None:
        with nullcontext() if n_jobs == -1 else openmp_threads(check_threads(n_jobs)):
            detector.fit(prepared.X)

    with warnings.catch_warnings(action="ignore"), importable():
        in_background(fit)
    ends = _ends(detector, prepared, n_jobs)

    scores = prepared.spread(detector.decision_scores_, detector.decision_scores_.min())
    ranks = _ranks(np.where(prepared.usable, -scores, np.inf))
    wanted = np.flatnonzero((detector.labels_ == 1) | (ranks[prepared.usable] <= max(explained, EXPLAINED)))
    reasons = np.full(len(prepared.X), "", object)
    reasons[wanted] = _reasons(prepared, ends(wanted), wanted)
    reasons, gaps = prepared.spread(reasons, ""), prepared.features.gaps()
    for row in np.unique(np.flatnonzero(gaps) // gaps.shape[1]):
        names = ", ".join(prepared.features.used[place].name for place in np.flatnonzero(gaps[row]))
        reasons[row] = f"{reasons[row]}; missing {names}".removeprefix("; ")
    reasons[len(reasons) - prepared.features.n_totals :] = "a total, not scored"
    with_k = f" with k={detector.n_neighbors_}" if hasattr(detector, "n_neighbors_") else ""
    method, flags = "AutoShift" if name == "auto" else name + with_k, prepared.spread(detector.labels_ == 1, False)
    return Detection(method, detector.threshold_, scores, ranks, flags, reasons, ends)
