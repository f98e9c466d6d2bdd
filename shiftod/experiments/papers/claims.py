"""The papers' claims, each with a test on our tables."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import pandas as pd

Tables = dict[str, pd.DataFrame]
Finding = tuple[bool, str]  # whether it holds, and the figures that say so
Test = Callable[[Tables], Finding]

_SHIFTERS = ["mod", "dod", "mod_plus", "dod_plus"]
_RIVALS = ["lof", "odin", "nc", "iforest"]


class Verdict(NamedTuple):
    study: str
    claim: str
    holds: bool | None  # None if the tables lack a cell that it needs
    evidence: str


def _listed(values: pd.Series) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in values.items())


def _all_above(values: pd.Series, winners: list[str], losers: list[str] | None = None) -> Finding:
    """Whether each winner beats each loser, or else every other method."""
    rest = values.drop([*winners, *_SHIFTERS], errors="ignore").nlargest(1) if losers is None else values[losers]
    if rest.empty:
        raise KeyError("nothing to compare with")
    return bool(values[winners].min() > rest.max()), f"{_listed(values[winners].abs())} against {_listed(rest.abs())}"


def _mean(table: pd.DataFrame) -> pd.Series:
    return table.drop(columns="0%", errors="ignore").mean(axis=1, skipna=False).dropna()


def _clean_data(tables: Tables) -> Finding:
    swap, kmeans = (tables[f"table3-{half}"].loc["none", "0%"] for half in ("random-swap", "kmeans"))
    return swap == 0 < kmeans, f"centroid index {swap:.3g} against {kmeans:.3g}"


def _spares_clean_data(tables: Tables) -> Finding:
    indices = tables["table3-random-swap"].loc[["mod_filter", "dod_filter"], "0%"]
    return bool(indices.max() < 0.5), f"{_listed(indices)}; taken to hold under 0.5"


def _kmeans_overtakes(tables: Tables) -> Finding:
    halves = {
        half: tables[f"table3-{half}"].loc["none", ["16%", "32%", "64%", "128%"]].mean()
        for half in ("kmeans", "random-swap")
    }
    return _all_above(-pd.Series(halves), ["kmeans"], ["random-swap"])


def _plus_is_better(tables: Tables) -> Finding:
    means = _mean(tables["table4"])[_SHIFTERS]
    return means["mod_plus"] > means["mod"] and means["dod_plus"] > means["dod"], _listed(means)


def _is_best(table: str, method: str, columns: list[str] | None = None) -> Test:
    def test(tables: Tables) -> Finding:
        means = _mean(tables[table][columns or tables[table].columns])
        return _all_above(means, [method], list(means.drop(method).nlargest(1).index))

    return test


def _toy_words(tables: Tables) -> Finding:
    return _all_above(tables["table6"].loc["dod"], ["ysys", "woai", "shishi"])


def _more_iterations(tables: Tables) -> Finding:
    table = tables["table7"]
    evidence = f"at 0.25%: {_listed(table['0.25%'])}; at 128%: {_listed(table['128%'])}"
    return bool((table["128%"] > table["0.25%"]).all()), evidence


def _times_slower(tables: Tables) -> Finding:
    ratio = tables["table11"].loc["mod", "100000"] / tables["table11"].loc["knn", "100000"]
    return 2.5 <= ratio <= 4.5, f"{ratio:.2g} times on 100,000 rows; taken to hold from 2.5 to 4.5"


def _faster_than_the_rest(tables: Tables) -> Finding:
    seconds = tables["table11"]["100000"].drop(["knn", "lof", "odin", "dod"])
    return _all_above(-seconds, ["mod"])


def _ecoli(tables: Tables) -> Finding:
    medians = tables["ecoli-f1"].loc["median"]
    evidence = f"median F1: {_listed(medians)}; the paper has 0.81, taken to hold from 0.79"
    return medians["cluster_outlier"] >= 0.79, evidence


def _clustering(half: str, winners: list[str], losers: list[str]) -> Test:
    return lambda tables: _all_above(-_mean(tables[f"table3-{half}"]), winners, losers)


def _beats(table: str, winners: list[str], losers: list[str] | None = None) -> Test:
    return lambda tables: _all_above(_mean(tables[table]), winners, losers)


def _medoids_win_on_strings(tables: Tables) -> Finding:
    return _all_above(_mean(tables["table5"][["30%", "40%"]]), ["dod", "dod_plus"], ["knn", "odin"])


_FILTERS, _SWAP = ["mod_filter", "dod_filter"], "random-swap"
CLAIMS: dict[str, dict[str, Test]] = {
    "table3": {
        "Random swap clusters every clean set correctly, and k-means does not": _clean_data,
        "Shifting the rows improves random swap's clustering": _clustering(_SWAP, _FILTERS, ["none"]),
        "Shifting the rows improves k-means' clustering": _clustering("kmeans", _FILTERS, ["none"]),
        "Shifting the rows beats removal by LOF, ODIN, NC and IForest": _clustering(_SWAP, _FILTERS, _RIVALS),
        "So does removal by MOD and DOD, the table's other reading": _clustering(_SWAP, ["mod", "dod"], _RIVALS),
        "Shifting does little harm to clean data": _spares_clean_data,
        "Beyond 8% outliers, k-means errs less than random swap": _kmeans_overtakes,
    },
    "table4": {
        "At the best k, MOD+ and DOD+ beat every baseline": _beats("table4", ["mod_plus", "dod_plus"]),
        "At the best k, MOD and DOD beat every baseline": _beats("table4", ["mod", "dod"]),
        "The plus variants beat the plain ones": _plus_is_better,
        "MOD beats DOD": _beats("table4", ["mod"], ["dod"]),
    },
    "table5": {
        "On strings with 10 and 20% outliers, ODIN is best": _is_best("table5", "odin", ["10%", "20%"]),
        "On strings with 30 and 40% outliers, DOD and DOD+ beat KNN and ODIN": _medoids_win_on_strings,
    },
    "table6": {"DOD ranks the three junk words first": _toy_words},
    "table7": {"More outliers need more iterations": _more_iterations},
    "table8": {"On strings, three iterations are best": _is_best("table8", "3")},
    "table9": {"With k = 6 log n, MOD+ is best": _is_best("table9", "mod_plus")},
    "table10": {"With the second rule for k, MOD+ is best": _is_best("table10", "mod_plus")},
    "table11": {
        "MOD takes about 3.5 times as long as KNN": _times_slower,
        "MOD is faster than every baseline but KNN, LOF and ODIN": _faster_than_the_rest,
    },
    "ecoli": {"The cluster-outlier algorithm finds Ecoli's three largest classes": _ecoli},
}


def judge(lines: pd.DataFrame, studies: Collection[str]) -> list[Verdict]:
    """Give a verdict on every claim about some studies."""
    lines = lines.assign(ours=pd.to_numeric(lines["ours"].astype(str).str.lstrip(">"), errors="coerce"))
    tables = {
        str(name): part.pivot(index="row", columns="column", values="ours") for name, part in lines.groupby("table")
    }
    verdicts = []
    claims = [(study, *claim) for study in CLAIMS if study in studies for claim in CLAIMS[study].items()]
    for study, claim, test in claims:
        try:
            holds, evidence = test(tables)
        except KeyError as error:
            verdicts.append(Verdict(study, claim, None, f"the tables lack a cell: {error.args[0]}"))
        else:
            verdicts.append(Verdict(study, claim, bool(holds), evidence))
    return verdicts
