"""Read CSV and its kin, and lists of strings."""

import codecs
import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shiftod.errors import InputError
from shiftod.tables.read import dialects
from shiftod.tables.read.layout import Layout, find_layout, take_head, usual_width
from shiftod.tables.read.rows import LINE_END, Rows, check_quotes, unused_character
from shiftod.tables.read.source import decode
from shiftod.tables.table import ONE_COLUMN, Column, Dialect, Reading, Table, ending_of

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": ONE_COLUMN}
_DELIMITED_ENDINGS = {".csv", ".tsv", ".tab", ".psv"}
_TEXT_ENDINGS = {*_DELIMITED_ENDINGS, ".txt", ".dat", ".data", ""}


def _names(layout: Layout) -> tuple[list[str], bool]:
    """A name for each cell of a row, and whether the header passes over a first column of row names, as R's does."""
    width = usual_width(layout.body)
    if layout.header is None:
        return [""] * width, False
    names = layout.header.cells
    if len(names) == width + 1 and names[0] == "#":  # a comment mark, as NumPy writes before a header
        names = names[1:]
    is_padded = not any("".join(record.cells[len(names) :]).strip() for record in layout.body)
    row_names = [record.cells[0] for record in layout.body]
    if len(names) == width - 1 and not is_padded and len(set(row_names)) == len(row_names):
        return ["", *names], True
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    return names + [""] * (width - len(names)) * is_padded, False


def _choose_separator(text: str, path: Path, reading: Reading) -> tuple[str, bool]:
    """The separator, and whether cells may stand in quotes."""
    ending = ending_of(path)
    if reading.sep:
        separator = _SEPARATOR_NAMES.get(reading.sep, reading.sep)
        if len(separator) != 1 or separator in '"\r':
            raise InputError(f"--sep takes one character, or tab, space or none, not {separator!r}.")
        return separator, separator != ONE_COLUMN
    separator = dialects.find_separator(text, ending in _DELIMITED_ENDINGS, reading.decimal)
    is_markup = re.match(r"\s*<[?!]?\w+[^>]*>\s*<", text)
    if is_markup or (ending not in _TEXT_ENDINGS and separator == ONE_COLUMN):
        raise InputError(
            f"{path} is in no format that is known. Save it as CSV, xlsx, Parquet or JSON. "
            "If it is text, pass --sep with its separator, or --sep none for one cell a line."
        )
    return separator, separator != ONE_COLUMN or ending in _DELIMITED_ENDINGS or '\n""\n' in text.replace("\r", "")


def _check_text(text: str, content: bytes, path: Path, reading: Reading) -> None:
    head = text[: 2**16]
    if len(set(re.findall("[\0-\x08\x0e-\x1f]", head))) > 8 or len(re.findall("[^\0]\0", head)) > 0.4 * len(head):
        raise InputError(
            f"{path} is binary, not text. Save it as CSV, xlsx or Parquet; if it is text, pass --encoding."
        )
    if b"\n" in content and "\n" not in text:
        raise InputError(f"{path}, line 1 never ends when read as {reading.encoding}. Name another --encoding.")


def _with_quoting(dialect: Dialect, layout: Layout, columns: list[Column], separator: str) -> Dialect:
    """Mark the columns that stand in quotes without need, and add the rest of what the head shows to the dialect."""
    quoting = dialects.Quoting.of(layout.body, separator)
    quotes_all = quoting.has_needless and not quoting.bare and not quoting.bare_gaps
    for place, column in enumerate(columns):
        column.is_quoted = quotes_all or (quoting.has_needless and place in quoting.quoted - quoting.bare)
    return replace(
        dialect,
        quotes_header=bool(layout.header and dialects.Quoting.of([layout.header], separator).has_needless),
        quotes_all=quotes_all and bool(layout.numeric),
        quotes_empty=quoting.has_quoted_empty and "" not in quoting.bare_gaps,
        bare_gaps=frozenset(quoting.bare_gaps | (set() if quotes_all else {"NA"})),
    )


def read(content: bytes, path: Path, reading: Reading) -> Table:
    """Read delimited text. Every cell stays the text that it was."""
    decoded, encoding = decode(content, path, reading.encoding)
    text = decoded.removeprefix("\ufeff").removesuffix("\x1a")
    text = text.replace("\r\r\n", "\r\n") if "\r\r\n" in text[: 2**16] else text  # a line end written twice over
    _check_text(text, content, path, reading)
    separator, is_quoting = _choose_separator(text, path, reading)
    mark = unused_character(text) if separator == ONE_COLUMN and is_quoting else separator
    text, inner_quote = dialects.standardise(text, mark), dialects.inner_quote(text, mark)
    layout = find_layout(take_head(dialects.split_records(text, mark)), path, reading.header, is_quoting)
    names, has_row_names = _names(layout)

    rows = Rows(text, mark, is_quoting, len(names), layout.first_line)
    check_quotes(rows, mark, path)
    tail = rows.tail()
    last_line = layout.last_line(tail)
    if len(names) == 1 and last_line == tail[-1].line:  # gaps at the end count, up to the last ""
        last_line = len(re.findall(LINE_END, text.rstrip())) + 1
    n_named = max((place for place, name in enumerate(names, 1) if name), default=len(names))
    rows.admit(last_line, n_named, path)
    is_within = rows.lines <= last_line
    # A blank line is no row, except in a lone column, where that is how a gap is written.
    kept = is_within if len(names) == 1 else is_within & ~rows.blank

    units = [""] * has_row_names + (layout.units.cells if layout.units else []) + [""] * len(names)
    columns = [
        Column(name, cells if kept.all() else cells.filter(pa.array(kept)), is_untyped=True, unit=unit)
        for name, cells, unit in zip(names, rows.columns, units, strict=False)
    ]
    columns[0].role = "row names" if has_row_names else None
    first = (layout.header or layout.body[0]).text
    line_end, byte_order_mark = first[len(first.rstrip("\r\n")) :] or "\n", "\ufeff" * decoded.startswith("\ufeff")
    if encoding == "UTF-16" and content.startswith(codecs.BOM_UTF16_BE):  # Python would write the other order
        encoding, byte_order_mark = "UTF-16-BE", "\ufeff"
    dialect = Dialect(separator, line_end, encoding, byte_order_mark, inner_quote, has_row_names=has_row_names)
    dialect = _with_quoting(dialect, layout, columns, mark) if is_quoting else dialect
    for end in 0, -1:  # padding around a table is no column
        while columns and not columns[end].header.strip() and not pc.any(pc.not_equal(columns[end].cells, "")).as_py():
            del columns[end]

    notes = (
        []
        if ending_of(path) in _TEXT_ENDINGS
        else [f"taken for text, which the ending {ending_of(path)} does not promise"]
    )
    parted = "one column" if separator == ONE_COLUMN else f"separated by {dialects.SEPARATORS.get(mark, mark)}"
    notes += [encoding, parted, *layout.notes(tail, last_line, int((is_within & ~kept).sum()))]
    return Table(path, columns, rows.lines[kept], notes, dialect)
