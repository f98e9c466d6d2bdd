"""Read CSV and its kin, and lists of strings.

The first lines give the dialect (`dialects`) and the header (`outline`). pyarrow then splits all the rows (`body`).
"""

import codecs
import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shiftod.errors import InputError
from shiftod.tables.read import dialects
from shiftod.tables.read.body import Body, unused_character
from shiftod.tables.read.outline import Outline, find_outline, take_head, usual_width
from shiftod.tables.read.source import decode
from shiftod.tables.table import DELIMITED_ENDINGS, ONE_COLUMN, Column, Dialect, Reading, Table, ending_of

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": ONE_COLUMN}
_TEXT_ENDINGS = {*DELIMITED_ENDINGS, ".txt", ".dat", ".data", ""}


def _names(outline: Outline) -> tuple[list[str], bool]:
    """A name for each cell of a row, and whether the header passes over a first column of row names, as R's does."""
    width = usual_width(outline.sample)
    if outline.header is None:
        return [""] * width, False
    names = outline.header.cells
    if len(names) == width + 1 and names[0] == "#":  # a comment mark, as NumPy writes before a header
        names = names[1:]
    is_padded = not any("".join(row.cells[len(names) :]).strip() for row in outline.sample)
    row_names = [row.cells[0] for row in outline.sample]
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
    separator = dialects.find_separator(text, ending in DELIMITED_ENDINGS, reading.decimal)
    is_markup = re.match(r"\s*<[?!]?\w+[^>]*>\s*<", text)
    if is_markup or (ending not in _TEXT_ENDINGS and separator == ONE_COLUMN):
        raise InputError(
            f"{path} is in no format that is known. Save it as CSV, xlsx, Parquet or JSON. "
            "If it is text, pass --sep with its separator, or --sep none for one cell a line."
        )
    return separator, separator != ONE_COLUMN or ending in DELIMITED_ENDINGS or '\n""\n' in text.replace("\r", "")


def _check_text(text: str, content: bytes, path: Path, reading: Reading) -> None:
    head = text[: 2**16]
    if len(set(re.findall("[\0-\x08\x0e-\x1f]", head))) > 8 or len(re.findall("[^\0]\0", head)) > 0.4 * len(head):
        raise InputError(
            f"{path} is binary, not text. Save it as CSV, xlsx or Parquet; if it is text, pass --encoding."
        )
    if b"\n" in content and "\n" not in text:
        raise InputError(f"{path}, line 1 never ends when read as {reading.encoding}. Name another --encoding.")


def _with_quoting(dialect: Dialect, outline: Outline, columns: list[Column], separator: str) -> Dialect:
    """Mark the columns that stand in quotes without need, and add the rest of what the head shows to the dialect."""
    quoting = dialects.Quoting.of(outline.sample, separator)
    quotes_all = quoting.has_needless and not quoting.bare and not quoting.bare_gaps
    for place, column in enumerate(columns):
        column.is_quoted = quotes_all or (quoting.has_needless and place in quoting.quoted - quoting.bare)
    return replace(
        dialect,
        quotes_header=bool(outline.header and dialects.Quoting.of([outline.header], separator).has_needless),
        quotes_all=quotes_all and bool(outline.numeric),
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
    # To take the quotes off a lone column, the parsers need a separator, so they get one that never occurs.
    delimiter = unused_character(text) if separator == ONE_COLUMN and is_quoting else separator
    text, inner_quote = dialects.standardise(text, delimiter), dialects.inner_quote(text, delimiter)
    outline = find_outline(take_head(dialects.split_rows(text, delimiter)), path, reading.header, is_quoting)
    names, has_row_names = _names(outline)

    body = Body(text, delimiter, is_quoting, len(names), outline.first_line)
    body.check_quotes(path)
    tail = body.tail()
    last_line = outline.last_line(tail)
    if len(names) == 1 and last_line == tail[-1].line:  # gaps at the end count, up to the last ""
        last_line = len(re.findall(dialects.LINE_END, text.rstrip())) + 1
    n_named = max((place for place, name in enumerate(names, 1) if name), default=len(names))
    body.admit(last_line, n_named, path)
    is_within = body.lines <= last_line
    # A blank line is no row, except in a lone column, where that is how a gap is written.
    kept = is_within if len(names) == 1 else is_within & ~body.blank

    units = [""] * has_row_names + (outline.units.cells if outline.units else []) + [""] * len(names)
    columns = [
        Column(name, cells if kept.all() else cells.filter(pa.array(kept)), is_untyped=True, unit=unit)
        for name, cells, unit in zip(names, body.columns, units, strict=False)
    ]
    columns[0].role = "row names" if has_row_names else None
    line = (outline.header or outline.sample[0]).text
    bare_line = line.rstrip("\r\n")
    line_end, byte_order_mark = line[len(bare_line) :] or "\n", "\ufeff" * decoded.startswith("\ufeff")
    if encoding == "UTF-16" and content.startswith(codecs.BOM_UTF16_BE):  # Python would write the other order
        encoding, byte_order_mark = "UTF-16-BE", "\ufeff"
    dialect = Dialect(separator, line_end, encoding, byte_order_mark, inner_quote, has_row_names=has_row_names)
    dialect = _with_quoting(dialect, outline, columns, delimiter) if is_quoting else dialect
    for end in 0, -1:  # padding around a table is no column
        while columns and not columns[end].header.strip() and not pc.any(pc.not_equal(columns[end].cells, "")).as_py():
            del columns[end]
    if columns and columns[-1].header and len(outline.sample[0].cells) > len(columns):
        dialect = replace(dialect, padding=bare_line[len(bare_line.rstrip(separator)) :])

    ending = ending_of(path)
    notes = [] if ending in _TEXT_ENDINGS else [f"taken for text, which the ending {ending} does not promise"]
    parted = (
        "one column" if separator == ONE_COLUMN else f"separated by {dialects.SEPARATORS.get(separator, separator)}"
    )
    notes += [encoding, parted, *outline.notes(tail, last_line, int((is_within & ~kept).sum()))]
    return Table(path, columns, body.lines[kept], notes, dialect)
