"""Lay results out as tables, with the papers' values beside ours."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.datasets import CATALOGUE
from shiftod.errors import unknown
from shiftod.experiments.layouts import KEYS, LAYOUTS
from shiftod.experiments.study import Study

# Rows that the paper can be read in two ways for, and the published row that each stands beside.
_SECOND_READINGS = {"abod_k5": "abod", "mod_filter": "mod", "dod_filter": "dod"}


@cache
def published() -> pd.DataFrame:
    """Every cell of the papers' tables, as printed."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str, keep_default_na=False)


def finished(results: pd.DataFrame) -> pd.DataFrame:
    """The cells that have values, with a `method`: the detector, and those parameters that tell it apart."""
    results = results[results["status"] == "ok"]
    if "params" not in results:
        return results.assign(method=results["detector"])
    params = results["params"].fillna("")
    varies = params.groupby(results["detector"]).transform("nunique") > 1
    return results.assign(method=results["detector"].mask(varies, (results["detector"] + " " + params).str.strip()))


def lay_out(study: Study, results: pd.DataFrame) -> pd.DataFrame:
    """A study's tables, as lines of `table, row, column, ours, published`."""
    if study.layout not in LAYOUTS:
        raise unknown("layout", study.layout, LAYOUTS)
    done = finished(results)
    lines = LAYOUTS[study.layout](done, study.name) if len(done) else pd.DataFrame(columns=[*KEYS, "ours"], dtype=str)
    printed = lines.assign(row=lines["row"].replace(_SECOND_READINGS)).merge(published(), how="left", on=KEYS)
    return lines.reset_index(drop=True).assign(published=printed["published"])


def format_value(value: Any) -> str:
    """A value as tables show it."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "undefined"
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.3f}" if 0.002 <= abs(value) < 1 else f"{value:.3g}"


@dataclass(frozen=True)
class Grid:
    """One table, ready to be shown: `ours` and `published` have the same rows and columns."""

    name: str
    ours: pd.DataFrame
    published: pd.DataFrame

    def text(self) -> pd.DataFrame:
        """Each cell as "ours (published)"."""
        return self.ours + self.published.map(lambda value: f" ({value})" if value else "")


def grids(lines: pd.DataFrame) -> list[Grid]:
    """Each table among some lines."""
    lines = lines.assign(ours=lines["ours"].map(format_value), published=lines["published"].fillna(""))

    def spread(part: pd.DataFrame, value: str) -> pd.DataFrame:
        wide = part.pivot(index="row", columns="column", values=value)
        return wide.reindex(index=part["row"].unique(), columns=part["column"].unique()).fillna("")

    return [
        Grid(str(name), spread(part, "ours"), spread(part, "published"))
        for name, part in lines.groupby("table", sort=False)
    ]


def footnotes(results: pd.DataFrame) -> list[str]:
    """What a reader of the tables has to know: which data is regenerated, and what did not run."""
    notes = [
        f"{name} is regenerated from the paper's description, and is not its data."
        for name in results["dataset"].unique()
        if name in CATALOGUE and CATALOGUE[name].group == "generated"
    ]
    missing = results[results["status"] != "ok"].fillna({"note": "Not run yet."})
    for (status, note), cells in missing.groupby(["status", "note"], sort=False):
        where = f"{', '.join(cells['detector'].unique())} on {', '.join(cells['dataset'].unique())}"
        notes.append(f"{len(cells)} {status} ({where}): {note}")
    return notes
