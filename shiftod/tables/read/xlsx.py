"""What calamine does not tell of an xlsx sheet: its number formats, and formulas that were never computed."""

import re
import zipfile
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from shiftod.core.arrays import Array
from shiftod.tables.read.source import check_size

_CELL = rb"<(?:\w+:)?c "
_ADDRESS = rb'[^>]*?\br="([A-Z]+)(\d+)"'
_FORMULA = re.compile(
    _CELL + _ADDRESS + rb"([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_GRID_BYTES = 32  # calamine's, for each cell between the corners of a sheet


def _place(letters: bytes) -> int:
    return sum(26**power * (letter - 64) for power, letter in enumerate(reversed(letters))) - 1


class SheetXml:
    """One sheet of an xlsx file. Rows and columns count from 0 at A1."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive = archive
        book, links = self._parse("xl/workbook.xml"), self._parse("xl/_rels/workbook.xml.rels")
        sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        self._xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        self._awaits_computing = book.find("{*}calcPr[@fullCalcOnLoad]") is not None

    def _parse(self, member: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(member) if member in self._archive.namelist() else "<none/>")

    def check_extent(self, path: Path) -> None:
        """Refuse a sheet whose far corners would take all memory. Its stated size may count empty cells."""
        stated = re.search(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', self._xml[:4096])
        if stated and (_place(stated[1]) + 1) * int(stated[2]) > 2**26:
            filled = re.findall(_CELL + _ADDRESS + rb"[^>/]*>", self._xml) or [(b"A", b"1")]
            width = max(map(_place, {letters for letters, _ in filled})) + 1
            check_size(path, _GRID_BYTES * width * int(filled[-1][1]))

    def unsaved_formulas(self) -> list[tuple[int, int]]:
        """Where formulas have no value. Some programs write none, and others 0 for all."""
        found = _FORMULA.findall(self._xml) if b"f>" in self._xml else []
        is_blind = self._awaits_computing and all(value in (b"", b"0") for *_, value in found)
        return [
            (int(row) - 1, _place(letters))
            for letters, row, attributes, value in found
            if is_blind or not (value or b't="str"' in attributes)
        ]

    @cached_property
    def _codes(self) -> list[str | int]:
        """Each style's number format: its code, or its number if Excel has it built in."""
        styles = self._parse("xl/styles.xml")
        own = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
        keys = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*")]
        return [own.get(key) or int(key) for key in keys]

    def padded_widths(self, rows: Array, place: int) -> list[int]:
        """How many digits each cell's format pads a number to, as for postcodes. Empty if no format does."""
        widths = {code: len(str(code)) for code in self._codes if re.fullmatch("00+", str(code))}
        return [widths.get(code, 0) for code in self.formats(rows, place)] if widths else []

    @cached_property
    def _formatted(self) -> dict[int, dict[int, str | int]]:
        styles = b"|".join(b"%d" % style for style, code in enumerate(self._codes) if code not in (0, "General"))
        found: dict[bytes, dict[int, str | int]] = {}
        pattern = _CELL + rb'(?=[^>]*?\bs="(%s)")' % styles + _ADDRESS
        for style, letters, row in re.findall(pattern, self._xml) if styles else []:
            found.setdefault(letters, {})[int(row) - 1] = self._codes[int(style)]
        return {_place(letters): codes for letters, codes in found.items()}

    def formats(self, rows: Array, place: int) -> Array:
        """The number formats of some cells in one column, with None for General."""
        return np.array(list(map(self._formatted.get(place, {}).get, rows.tolist())), object)
