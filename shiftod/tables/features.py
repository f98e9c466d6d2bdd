"""Decide which columns a detector sees, and turn them into numbers or strings."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftod.core.arrays import Array, Flags
from shiftod.core.string_search.levenshtein import LONGEST
from shiftod.errors import InputError
from shiftod.tables.cells import as_texts, flags, try_cast
from shiftod.tables.columns import LABEL_NAMES, ColumnInspector
from shiftod.tables.read import read_table
from shiftod.tables.table import Column, Reading, Table

if TYPE_CHECKING:
    from shiftod.datasets.dataset import Dataset

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt):?")
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|min(imum)?|max(imum)?|count|std|sd):?")
_OUTLIER_WORDS = {"1", "yes", "y", "true", "outlier", "anomaly", "anomalous", "o", "out"}
_INLIER_WORDS = {"0", "no", "n", "false", "inlier", "normal", "nominal", "nor", "in"}


@dataclass
class Features:
    """What a detector gets: numbers with NaN for gaps, or strings with None."""

    table: Table
    inspector: ColumnInspector
    used: list[Column]
    X: Array
    left_out: dict[str, str] = field(default_factory=dict)  # names, and why
    is_outlier: Flags | None = None
    n_totals: int = 0  # last rows that sum up the others, and count as empty

    @property
    def is_text(self) -> bool:
        return bool(self.X.dtype == object)

    def gaps(self) -> Flags:
        """Which cells are empty, as (rows, columns)."""
        return np.equal(self.X, np.array(None))[:, None] if self.is_text else np.isnan(self.X)

    def decimal_mark(self) -> str:
        """The mark that a text file gives its numbers."""
        if self.table.dialect is None:
            return "."
        marks = {self.inspector.marks.get(column.name, self.inspector.usual_mark) for column in self.used}
        return "," if "," in marks else "."

    def overwrite(self, values: Array) -> None:
        """Put new values, as (rows, columns), in the used columns. Gaps stay gaps, and $ or % stays beside a number."""
        for column, cells, gaps in zip(self.used, values.T, self.gaps().T, strict=True):
            column.cells, column.mixed = pa.array(cells, mask=gaps), None
            if not self.is_text:
                spelling = self.inspector.spellings.get(column.name)
                column.signs = (spelling.signs() if spelling else None) or ("", "")
            column.is_new, column.is_untyped = not self.is_text, False


def _texts(column: Column) -> Any:
    texts = try_cast(column.cells, pa.string())  # first, so that bytes are read as UTF-8
    return as_texts(column.cells) if texts is None else texts


def _strings(table: Table, column: Column) -> Array:
    cells = pc.utf8_trim_whitespace(_texts(column))
    if (long := flags(pc.greater(pc.utf8_length(cells), LONGEST))).any():
        raise table.refuse(int(long.argmax()), column, f"has over {LONGEST:,} characters, the limit. Shorten it.")
    return np.array([cell or None for cell in cells.to_pylist()], object)


def _labels(table: Table, column: Column, outlier_value: str | None) -> Flags:
    def plain(cell: object) -> str:
        return re.sub(r"[.,]0+$", "", str(cell).strip().strip("'\"").lower())

    coded = _texts(column).fill_null("").dictionary_encode()
    words, codes = np.array([plain(cell) for cell in coded.dictionary.to_pylist()]), np.asarray(coded.indices)
    if outlier_value is not None and plain(outlier_value) not in words:
        raise InputError(f'{table.path}: no cell of column "{column.name}" is "{outlier_value}".')
    is_known = words != "" if outlier_value is not None else np.isin(words, list(_OUTLIER_WORDS | _INLIER_WORDS))
    if not is_known.all():
        advice = "Fix the cell, or name the outliers' with --outlier-value."
        row = int(is_known[codes].argmin())
        raise table.refuse(row, column, f"is not a label such as 1 and 0, or yes and no. {advice}")
    return np.isin(words, list(_OUTLIER_WORDS) if outlier_value is None else [plain(outlier_value)])[codes]


def _count_totals(table: Table) -> int:
    """How many last rows are marked as a total, or as a statistic beside one."""

    def is_marked(row: int, pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(column.text(row)) for column in table.columns)

    first = len(table)
    while first > max(len(table) - 8, 0) and (is_marked(first - 1, _TOTAL) or is_marked(first - 1, _STATISTIC)):
        first -= 1
    totals = [row for row in range(first, len(table)) if is_marked(row, _TOTAL)]
    above = range(min(first, 50)) if totals else []
    if not above or any(is_marked(row, _TOTAL) for row in above):
        return 0
    # A word such as "average" may also be a value in the data.
    return len(table) - (totals[0] if any(is_marked(row, _STATISTIC) for row in above) else first)


def _chosen(table: Table, reading: Reading) -> set[str] | None:
    """The columns that the user asks for, if any. Options that contradict each other are refused."""
    if reading.outlier_value is not None and reading.label is None:
        raise InputError("--outlier-value names a value among the labels, so it needs --label.")
    listed = None if reading.columns is None else table.listed(reading.columns)
    chosen = listed if reading.text is None else {table.column(reading.text).name}
    if listed is not None and listed != chosen:
        raise InputError("--text scores one column of strings, and --columns scores numbers. Pass only one of them.")
    return chosen


def choose_features(table: Table, reading: Reading) -> Features:
    """Pick the columns of numbers, or else one of text."""
    label = None if reading.label is None else table.column(reading.label)
    is_outlier = None if label is None else _labels(table, label, reading.outlier_value)
    reasons: dict[str, str | None] = dict.fromkeys(table.listed(reading.ignore), "ignored")
    reasons |= {} if label is None else {label.name: "the labels"}
    if len(table) < 3:
        raise InputError(f"{table.path} has too few rows of data: {len(table)}. At least 3 are needed.")
    inspector = ColumnInspector(table, reading)
    chosen = _chosen(table, reading)
    for name in sorted(reasons.keys() & (chosen or set())):
        other = "--ignore" if reasons[name] == "ignored" else "--label"
        raise InputError(f'Column "{name}" is chosen for scoring, and also passed to {other}. Name it only once.')
    for column in table.columns:
        if chosen is not None:
            reasons.setdefault(column.name, None if column.name in chosen else "not chosen")
        elif column.name not in reasons:
            reasons[column.name] = inspector.why_not_feature(column)
    used = [column for column in table.columns if reasons[column.name] is None]
    is_text = reading.text is not None
    if not used and chosen is None:
        texts = [column for column in table.columns if reasons[column.name] == "text"]
        lone = [column for column in table.columns if column is not label]
        texts = texts or (lone if len(lone) == 1 and reasons[lone[0].name] in ("identifiers", "categories") else [])
        used, is_text = texts if len(texts) == 1 else [], True
    kept = set(used)
    left_out = {column.name: reasons[column.name] or "" for column in table.columns if column not in kept}
    if not used:
        listed = "; ".join(f"{name}: {reason}" for name, reason in list(left_out.items())[:12])
        raise InputError(
            f"{table.path} has no column to score ({listed}). Choose with --columns, or --text for strings."
        )
    X = _strings(table, used[0]) if is_text else np.column_stack([inspector.numbers(column) for column in used])
    if n_totals := 0 if is_text else _count_totals(table):
        X[-n_totals:] = np.nan
        rows = "row is a total, and is" if n_totals == 1 else f"{n_totals} rows are totals, and are"
        table.notes.append(f"the last {rows} not scored")
    return Features(table, inspector, used, X, left_out, is_outlier, n_totals)


def read_labelled(path: Path, reading: Reading) -> tuple["Dataset", Features]:
    """A file as a data set for sweeps. Its label column is found by name, unless `reading` gives it."""
    from shiftod.datasets.dataset import Dataset  # reading starts before scikit-learn is loaded

    table = read_table(path, reading)
    if reading.label is None:
        named = [column.name for column in table.columns if column.name.lower() in LABEL_NAMES]
        if "y" in named and (len(named) > 1 or len(table.column("y").cells.unique()) > 2):  # a coordinate, then
            named.remove("y")
        if len(named) != 1:
            raise InputError(f"{path} has no one column of labels, such as label or outlier. Name it with --label.")
        reading = replace(reading, label=named[0])
    features = choose_features(table, reading)
    if (gaps := features.gaps()).any():
        row, place = divmod(int(gaps.argmax()), gaps.shape[1])
        problem = "is empty, and a sweep needs whole rows. Fill it, or pass --ignore."
        raise table.refuse(row, features.used[place], problem)
    assert features.is_outlier is not None
    scaling, metric = ("none", "levenshtein") if features.is_text else ("standard", "euclidean")
    return Dataset(features.X, features.is_outlier, scaling, metric=metric), features
