"""Lay results out as tables, with the papers' values beside ours.

A layout turns a study's results into lines of `table, row, column, ours`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.typing import SeriesGroupBy

from shiftod.datasets import CATALOGUE
from shiftod.errors import unknown
from shiftod.experiments.study import Study

KEYS = ["table", "row", "column"]
Layout = Callable[[pd.DataFrame, str], pd.DataFrame]


@cache
def published() -> pd.DataFrame:
    """Every cell of the papers' tables, as printed."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str, keep_default_na=False)


def lines_of(table: str, values: pd.Series) -> pd.DataFrame:
    """Turn values indexed by row and column into a table's lines."""
    lines = [(table, str(row), str(column), value) for (row, column), value in values.items()]
    return pd.DataFrame(lines, columns=[*KEYS, "ours"])


def mean_by(results: pd.DataFrame, keys: list[str], value: str = "auc") -> pd.Series:
    """Average a value over all that is not in `keys`, in order of first appearance."""
    return results.groupby(keys, sort=False, dropna=False)[value].mean()


def _mean_auc(results: pd.DataFrame, name: str) -> pd.DataFrame:
    return lines_of(name, mean_by(results, ["method", "dataset"]))


def _best_auc(results: pd.DataFrame, name: str) -> pd.DataFrame:
    at_each_k = mean_by(results, ["method", "dataset", "k"])
    return lines_of(name, at_each_k.groupby(["method", "dataset"], sort=False).max())


def _seconds(results: pd.DataFrame, name: str) -> pd.DataFrame:
    by_size = results.groupby(["method", "n_rows"], sort=False)
    seconds: pd.Series = by_size["time"].mean().astype(object)
    if "capped" in results:
        seconds = seconds.mask(by_size["capped"].any(), seconds.map(">{:g}".format))
    return lines_of(name, seconds)


def _by_percent(results: pd.DataFrame) -> pd.DataFrame:
    return results.assign(percent=results["outliers"].map(lambda value: "all" if pd.isna(value) else f"{value:g}%"))


def _at_best_k(results: pd.DataFrame, judged_on: pd.DataFrame) -> pd.DataFrame:
    """The cells at each method's and percentage's best k: that with the best mean AUC among `judged_on`."""
    means = mean_by(judged_on, ["method", "percent", "k"]).dropna().reset_index()
    best = means.loc[means.groupby(["method", "percent"])["auc"].idxmax(), ["method", "percent", "k"]]
    return results.merge(best)


def _auc_and_spread(name: str, cells: SeriesGroupBy) -> list[pd.DataFrame]:
    return [lines_of(name, cells.mean()), lines_of(f"{name}-sd", cells.std())]


def _best_k_by_percent(results: pd.DataFrame, name: str) -> pd.DataFrame:
    results = _by_percent(results)
    cells = _at_best_k(results, results).groupby(["method", "percent"], sort=False)
    return pd.concat([*_auc_and_spread(name, cells["auc"]), lines_of(f"{name}-best-k", cells["k"].first())])


def _iterations_by_percent(results: pd.DataFrame, name: str) -> pd.DataFrame:
    results = _by_percent(results)
    best = _at_best_k(results, results[results["iterations"] == results["iterations"].max()])
    return pd.concat(_auc_and_spread(name, best.groupby(["iterations", "percent"], sort=False)["auc"]))


def _scores(results: pd.DataFrame, name: str) -> pd.DataFrame:
    return lines_of(name, pd.DataFrame(list(results["scores"]), index=results["method"]).stack() + 0.0)


LAYOUTS: dict[str, Layout] = {
    "mean_auc": _mean_auc,
    "best_auc": _best_auc,
    "best_k_by_percent": _best_k_by_percent,
    "iterations_by_percent": _iterations_by_percent,
    "scores": _scores,
    "seconds": _seconds,
}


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
    return lines.merge(published(), how="left", on=KEYS)


def format_value(value: Any) -> str:
    """A value as tables show it."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "undefined"
    return f"{value:.3f}" if 0.01 <= abs(value) < 1 else f"{value:.0f}" if value % 1 == 0 else f"{value:.3g}"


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
