"""Write tables as files."""

import html
import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from shiftod.files import inert, printable, write_text

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table atomically, with its text safe to open in a spreadsheet."""
    text = {name: table[name].map(inert) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    if "outliers" in table:
        text["outliers"] = table["outliers"].map("{:g}".format, na_action="ignore")
    write_text(path, table.assign(**text).to_csv(index=False, lineterminator="\n"))


def _rows(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(printable(cell)) for cell in row] for row in [("", *table.columns), *table.itertuples()]]


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", html.escape(text, quote=False))


def as_markdown(table: pd.DataFrame, numeric: bool = True) -> str:
    """A table of text, with its index as the first column."""
    header, *rows = _rows(table, markdown_text)
    rule = ["---", *["--:" if numeric else "---"] * len(table.columns)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def as_latex(table: pd.DataFrame, caption: str) -> str:
    """A table of text, as a float that needs no package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _rows(table, lambda text: text.translate(_LATEX)))
    opening = [
        r"\begin{table}",
        rf"\caption{{{printable(caption).translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
    ]
    return "\n".join([*opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""])
