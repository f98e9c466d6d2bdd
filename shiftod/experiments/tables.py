"""Lay results out as tables, with the papers' values beside ours."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.datasets import CATALOGUE
from shiftod.experiments.layouts import KEYS, LAYOUTS
from shiftod.experiments.study import Study

# Rows that the paper can be read in two ways for, and the published row that each stands beside.
_SECOND_READINGS = {"abod_k5": "abod", "mod_filter": "mod", "dod_filter": "dod"}
_TOLERANCES = {
    "table3-random-swap": 1,
    "table3-kmeans": 1,
    "table5-best-k": 5,
    "table6": 0.5,
    "table7": 1,
    "table11": None,
    "ecoli": 10,
}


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
    done = finished(results)
    lines = LAYOUTS[study.layout if len(done) else "none"](done, study.name).astype(dict.fromkeys(KEYS, str))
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

    @property
    def has_published(self) -> bool:
        return bool((self.published != "").any(axis=None))

    @property
    def tolerance(self) -> float | None:
        """How far ours may lie from a published value and go unmarked. Times are not compared."""
        return _TOLERANCES.get(self.name, 0.03)

    def differs(self) -> pd.DataFrame:
        """Which cells lie beyond the tolerance."""
        ours, printed = (table.apply(pd.to_numeric, errors="coerce") for table in (self.ours, self.published))
        return (ours - printed).abs() > (self.tolerance or float("inf"))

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
