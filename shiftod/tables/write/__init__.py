"""Write a user's table back, with every cell as it was, in the format that the name's ending asks for.

What cannot be written is refused before the fit, so that no work is lost.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from shiftod.core.arrays import Flags
from shiftod.errors import InputError
from shiftod.files import atomic, check_writable
from shiftod.tables.features import Features
from shiftod.tables.table import INDEX, STREAM, Column, Table, ending_of
from shiftod.tables.write.delimited import write_delimited
from shiftod.tables.write.parquet import spell_out_periods, write_parquet
from shiftod.tables.write.types import with_type

_TEXT_ENDINGS = [".csv", ".tsv", ".txt", ""]


def check_target(path: Path, source: Path) -> None:
    """Refuse, before any work, a path that cannot be written or that would change the input."""
    if source != STREAM and source.exists():
        if path.exists() and path.samefile(source):
            raise InputError(f"{path} is the input. Choose another name, so that it is kept.")
        if source.is_dir() and source.resolve() in path.resolve().parents:
            raise InputError(f"{path} would become part of the input, {source}. Choose another place.")
    try:
        check_writable(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _result(table: Table, added: dict[str, Any], ending: str) -> list[Column]:
    """The table's columns and then the added ones. An earlier result's column is renamed, not lost."""
    columns, taken, has_header = [], {column.name for column in table.columns} | set(added), table.has_header
    for column in table.columns:
        header, name = column.header if column.header or has_header else column.name, column.name
        while column.name in added and name in taken:
            header = name = f"{name}_earlier"
        if column.role == INDEX and header.startswith("__index_level_") and ending != ".parquet":
            header = ""
        columns.append(replace(column, header=header, name=name))
    if ending != ".parquet":  # which keeps its index last
        columns.sort(key=lambda column: column.role != INDEX)
    return columns + [Column(name, pa.array(values), is_new=True, name=name) for name, values in added.items()]


@dataclass(frozen=True)
class OutputFile:
    """Where a table is to be written: a file, or else standard output."""

    path: Path
    stream: IO[bytes] | None = None

    @classmethod
    def of(cls, out: Path, source: Path, suffix: str) -> "OutputFile":
        """The target for `--out`. In a folder, it is named after the source, with `suffix`."""
        if out == STREAM:
            return cls(out, sys.stdout.buffer)
        stem = "input" if source == STREAM else Path(source.name.removesuffix(".gz")).stem
        path = out / f"{stem}-{suffix}.csv" if out.is_dir() else out
        if ending_of(path) not in _TEXT_ENDINGS + [".xlsx", ".parquet"] * (path.suffix.lower() != ".gz"):
            raise InputError(f"Cannot write {path}: its name must end in .csv, .tsv, .csv.gz, .xlsx or .parquet.")
        check_target(path, source)
        return cls(path)

    def __str__(self) -> str:
        return "the table to standard output" if self.stream else str(self.path)

    def check(self, table: Table, n_added: int) -> None:
        """Refuse, before the fit, a table that the format cannot hold."""
        if ending_of(self.path) == ".xlsx":
            from shiftod.tables.write.workbook import check_fits_sheet  # XlsxWriter takes a while to import

            check_fits_sheet(table, n_added)

    def write(self, features: Features, added: dict[str, Any], kept: Flags | None = None) -> None:
        """Write the rows that are `kept`, by default all, with the `added` columns after the table's own."""
        table, ending = features.table, ending_of(self.path)
        if table.metadata and ending != ".parquet":
            table = replace(table, columns=[spell_out_periods(column, table) for column in table.columns])
        if ending not in _TEXT_ENDINGS:
            typed = [with_type(column, features.inspector, ending == ".xlsx") for column in table.columns]
            table = replace(table, columns=typed)
        columns = [column if kept is None else column.filter(kept) for column in _result(table, added, ending)]

        def write_to(file: IO[bytes]) -> None:
            if ending == ".xlsx":
                from shiftod.tables.write.workbook import write_workbook

                write_workbook(file, table, columns)
            elif ending == ".parquet":
                write_parquet(file, table, columns)
            else:
                write_delimited(file, table, columns, self.path, features.decimal_mark())

        if self.stream:
            write_to(self.stream)
            self.stream.flush()
            return
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            write_to(file)
