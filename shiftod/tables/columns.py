"""Tell measurements from the other columns that hold digits, such as identifiers, dates and labels.

A column is judged by its name and by its values. Each that is left out gets a reason, which the summary prints.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftod.core.arrays import Floats
from shiftod.errors import InputError
from shiftod.tables.cells import flags, is_quantity, is_text, map_columns, matches
from shiftod.tables.numbers import Spelling
from shiftod.tables.table import Column, Reading, Table

ADDED_COLUMNS = ["outlier_score", "outlier_rank", "is_outlier", "outlier_reason"]
LABEL_NAMES = {"label", "labels", "outlier", "is_outlier", "anomaly", "is_anomaly", "class", "target", "y"}
_MOST_CLASSES = 20
_LARGEST_CODE = 1e40  # a whole number past it is a quantity, or inf
_IDENTIFIER = re.compile(
    r"^(#|no|nr|row|index|idx|unnamed.*|rownames|index level 0)$|^id "
    r"|(^|(?<! of) )(id|uuid|key|code|zip|postcode|zipcode|phone|sku|ean|isbn)$"
    r"| (no|nr|number)$|(customer|user|order|item|product|row)id$"
)
# These also name measurements: nitric oxide, votes against, a price index, a Mach number.
_MAY_BE_MEASUREMENT = re.compile(
    r"^(no|nr|row|index|key|code|phone)$"
    r"|\b(votes?|voted|answers?|said|count|n|mean|avg|max|min|total|indoor|outdoor) no$"
    r"|\b(mach|reynolds|octane|atomic|copy|cell|seed|leaf|egg|average) no$"
    # "Pod number" is a count, and "Order number" is not.
    r"|^(?!.*\b(order|invoice|account|customer|client|employee|member|student|patient|subject|participant|case|store"
    r"|serial|id|reference|record|row|line|item|part|product|model|batch|lot|sample|run|trial|ticket|policy|contract"
    r"|transaction|card|phone|house|room|seat|flight|station|site|plot|version|page|day|week) number$).* number$"
)
# So does the first of each pair, beside a column such as the second: nitrogen oxides, an outer diameter, votes for.
_PAIRS = [(r"\bno$", r"\b(no ?2|no ?x|o ?3|so ?2|yes)\b"), (r"\bid\b", r"\bod\b")]
_DATE_NAME = re.compile(r"(^| )(date|datum|timestamp|datetime)$|^date ")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = rf"(?i)^\s*(\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,2}}:\d\d|.*\b({_MONTHS})[a-z]*\b.*\d)"


def _words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_compact_date(values: Floats) -> bool:
    month, day = values // 100 % 100, values % 100
    return bool(((values > 19e6) & (values < 21e6) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _is_months(spelling: Spelling) -> bool:
    is_month = matches(spelling.cells.drop_null()[:200], r"^(0?[1-9]|1[0-2])[.,](19|20)[0-9]{2}$")
    return bool(len(is_month) and is_month.mean() >= 0.8)


def _is_ordered(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _shared_length(values: Floats) -> int:
    """How many digits some whole numbers all have, or 0 if they differ."""
    digits = len(f"{values.max():.0f}")
    return digits if values.min() >= 10 ** (digits - 1) else 0


def _why_serial(values: Floats, is_first: bool) -> str | None:
    """Whether distinct whole numbers name rows: they fill their range, or lead the table, all of one length."""
    if np.ptp(values) < 1.1 * len(values):
        return "a row counter" if len(values) >= 8 else None
    digits = _shared_length(values) if is_first and len(values) >= 20 else 0
    return "identifiers" if digits >= 6 or (digits and _is_ordered(values)) else None


class ColumnInspector:
    """Tells what each column of a table holds, and gives its numbers. It looks at each column's text only once."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.marks: dict[str, str] = {}  # the decimal marks that `numbers` has settled
        texts = {column.name: column.cells for column in table.columns if is_text(column.cells.type)}
        self.spellings = dict(zip(texts, map_columns(Spelling.of, texts.values(), len(table)), strict=True))
        words = "\n".join(_words_of(column.name) for column in table.columns)
        self._paired = [name for name, partner in _PAIRS if re.search(partner, words)]
        numeric = [each for each in self.spellings.values() if each.is_numeric() and not _is_months(each)]
        marks = {spelling.evident_mark() for spelling in numeric} - {None}
        self.usual_mark = marks.pop() if len(marks) == 1 else None

    def why_not_numbers(self, column: Column) -> str | None:
        """Why a column is no quantity, as far as that shows without reading its values."""
        spelling, kind = self.spellings.get(column.name), column.cells.type
        if column.role:
            return column.role
        if pa.types.is_temporal(kind):
            return "dates"
        if pa.types.is_boolean(kind):
            return "categories"
        if spelling is None:
            return None if is_quantity(kind) else "empty" if pa.types.is_null(kind) else "not numbers"
        if not spelling.filled.any():
            return "empty"
        if not spelling.is_numeric():
            return "dates" if matches(spelling.cells.drop_null()[:200], _DATE).mean() > 0.5 else "text"
        if _is_months(spelling):
            return "dates"
        if matches(spelling.cells[:100_000], r"^0[0-9]{2,}$").any() and not matches(spelling.cells, "[.,]").any():
            padded = matches(spelling.cells, "^0[0-9]").sum()  # one alone may be a slip of the hand
            return "identifiers" if padded > 1 or 10 * padded >= spelling.filled.sum() else None
        return None

    def why_not_feature(self, column: Column) -> str | None:
        """Why a column is left out by default. None keeps it."""
        words, spelling = _words_of(column.name), self.spellings.get(column.name)
        if reason := self.why_not_numbers(column):
            return "identifiers" if reason == "text" and _IDENTIFIER.search(words) else reason
        if column.name.split("_earlier")[0] in [*ADDED_COLUMNS, "cluster"]:
            return "an earlier result"
        values = self._loose_values(column)
        values = values[~gaps] if (gaps := np.isnan(values)).any() else values
        if not len(values):
            return "empty"
        is_whole = all((part == np.rint(part)).all() for part in (values[:100], values))
        if _DATE_NAME.search(words) and not words.endswith("to date") and values.min() > 1900:
            return "dates"
        if is_whole and _IDENTIFIER.search(words):
            may_be_measurement = _MAY_BE_MEASUREMENT.search(words) or re.search(r"[a-z].*[\W_]NO$", column.name)
            is_paired = any(re.search(name, words) for name in self._paired)
            if not is_paired and (not may_be_measurement or _is_ordered(values) or _shared_length(values) >= 4):
                return "identifiers"
        if values.min() == values.max() and (spelling is None or len(values) == spelling.filled.sum()):
            return "constant"
        if not is_whole or (spelling and spelling.signs() != ("", "")) or np.abs(values).max() > _LARGEST_CODE:
            return None
        if _is_compact_date(values) or ("time" in words.split() and values.min() > 9e8):
            return "dates"
        n_distinct = len(np.unique(values))
        if column.name.lower() in LABEL_NAMES and n_distinct == 2:
            return "labels, it seems; pass --label to score against them"
        if column.name.lower() in LABEL_NAMES - {"y"} and np.abs(values).max() <= _MOST_CLASSES:
            return "classes, it seems"
        is_first = column is self.table.columns[0] and len(self.table.columns) > 2
        return _why_serial(values, is_first) if len(values) == n_distinct >= len(self.table) - 1 else None

    def _loose_values(self, column: Column) -> Floats:
        if (spelling := self.spellings.get(column.name)) is None:
            return np.asarray(column.cells.cast(pa.float64(), safe=False))
        return spelling.values(self._mark(spelling) or ".")

    def mark_of(self, column: Column) -> str:
        """The decimal mark of a column of text. An error if that cannot be told."""
        spelling = self.spellings[column.name]
        return self._mark(spelling) or self._guess_mark(column, spelling)

    def _mark(self, spelling: Spelling) -> str | None:
        return self.reading.decimal or spelling.evident_mark() or self.usual_mark

    def _guess_mark(self, column: Column, spelling: Spelling) -> str:
        """Settle a column like 1.234, where nothing in the file tells a decimal mark from a thousands one."""
        marked = matches(spelling.cells, "[.,]")
        is_mixed, has_dots = not marked[spelling.filled].all(), matches(spelling.cells, "[.]").any()
        separator = self.table.dialect.separator if self.table.dialect else ","
        # A program that writes 963 without decimals would not write 24.000 with them.
        is_plain = separator == "," and not (is_mixed and matches(spelling.cells, "[.][0-9]{2}0$").any())
        if is_plain or not marked.any():
            return "."
        if is_mixed or (has_dots and separator == ";"):
            problem = "could have a decimal mark or a thousands separator. Pass --decimal . or --decimal ,"
            raise self.table.refuse(int(marked.argmax()), column, problem)
        return "." if has_dots else ","  # either reading scales to the same scores

    def numbers(self, column: Column) -> Floats:
        """A column's values. Any cell that is neither a number nor empty is an error."""
        from shiftod.estimators.input.checks import LARGEST_VALUE  # reading starts before scikit-learn is loaded

        advice = f'Fix the cell, or pass --ignore "{column.name}".'
        if column.role and column.cells.null_count == len(column.cells):
            raise InputError(f'{self.table.path}: column "{column.name}" has only {column.role}.')
        if (spelling := self.spellings.get(column.name)) is None:
            if not is_quantity(column.cells.type) and not pa.types.is_boolean(column.cells.type):
                raise self.table.refuse(0, column, f"is not a number. {advice}")
            values = self._loose_values(column)
        else:
            mark = self.marks[column.name] = self.mark_of(column)
            if (bad := spelling.filled & ~spelling.valid[mark]).any():
                also = " If this line is the header, pass it to --header." if bad[0] else ""
                raise self.table.refuse(int(bad.argmax()), column, f"is not a number. {advice}{also}")
            if spelling.plain is None and len((signs := spelling.currencies()).drop_null().unique()) > 1:
                usual = max(pc.value_counts(signs.drop_null()).to_pylist(), key=lambda count: count["counts"])["values"]
                row = int(flags(pc.not_equal(signs, usual)).argmax())
                raise self.table.refuse(row, column, f"is not in {usual}, as the rest are. {advice}")
            values = spelling.values(mark)
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            raise self.table.refuse(int(huge.argmax()), column, f"is not a finite number. {advice}")
        if np.isnan(values).all():
            raise InputError(f'{self.table.path}: column "{column.name}" is empty. Leave it out.')
        return values
