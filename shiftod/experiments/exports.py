"""Write tables as files."""

from pathlib import Path

import pandas as pd

from shiftod.files import inert, write_text


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table atomically, with its text safe to open in a spreadsheet."""
    table = table.drop(columns="curves", errors="ignore")
    text = {name: table[name].map(inert) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    if "outliers" in table:
        text["outliers"] = table["outliers"].map("{:g}".format, na_action="ignore")
    write_text(path, table.assign(**text).to_csv(index=False, lineterminator="\n"))
