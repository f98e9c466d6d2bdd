"""A user's table, with every cell as it was."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from shiftod.core.arrays import Ints
from shiftod.errors import InputError, unknown


@dataclass(frozen=True)
class Reading:
    """What a user can say of a file, where it does not speak for itself. Each is an option of the same name."""

    sep: str | None = None
    decimal: str | None = None
    header: int | None = None  # the header's line, or 0 for none
    encoding: str | None = None
    sheet: str | None = None
    columns: list[str] | None = None
    ignore: list[str] = field(default_factory=list)
    text: str | None = None
    label: str | None = None
    outlier_value: str | None = None


@dataclass(eq=False)
class Column:
    """`cells` are text if the file is text, and typed otherwise."""

    header: str
    cells: Any  # a pyarrow array
    is_category: bool = False  # the file says that these are no quantities
    place: int = 0  # among the file's columns
    typed: list[Any] | None = None  # a workbook's own values
    name: str = ""  # unique, and without padding or quotes

    def text(self, row: int) -> str:
        """A cell, as messages and pages show it."""
        cell = self.cells[int(row)].as_py()
        return "" if cell is None else str(cell).strip()[:60]


@dataclass
class Table:
    """Columns of one length, and where each row stood in the file."""

    path: Path
    columns: list[Column]
    lines: Ints | None = None
    separator: str = ","
    notes: list[str] = field(default_factory=list)  # what the reader took the file for

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError(f"{self.path} has no rows of data.")
        seen: Counter[str] = Counter()
        for place, column in enumerate(self.columns, 1):
            name = " ".join(column.header.split()).strip("'") or f"column_{place}"
            seen[name] += 1
            column.name = name if seen[name] == 1 else f"{name}_{seen[name]}"
            if isinstance(column.cells, pa.ChunkedArray):
                column.cells = column.cells.combine_chunks()

    @property
    def has_header(self) -> bool:
        return any(column.header for column in self.columns[:-1] or self.columns)

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def column(self, name: str) -> Column:
        """A column by its name, in any letter case."""
        exact = [column for column in self.columns if column.name == name]
        close = [column for column in self.columns if column.name.casefold() == name.strip().casefold()]
        if not exact and len(close) != 1:
            raise unknown(f"column of {self.path}", name, [column.name for column in self.columns[:200]])
        return (exact or close)[0]

    def listed(self, lists: list[str]) -> set[str]:
        """The names in some lists that have commas between them. A name may hold a comma itself."""
        names = {column.name for column in self.columns}
        return {self.column(name).name for each in lists for name in ([each] if each in names else each.split(","))}

    def line(self, row: int) -> str:
        """Where a row is, as the user would look it up."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def refuse(self, row: int, column: Column, problem: str) -> InputError:
        """The error for a cell."""
        return InputError(f'{self.path}, {self.line(row)}, column "{column.name}": "{column.text(row)}" {problem}')
