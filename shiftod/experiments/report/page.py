"""A folder's report, made from its stored results alone."""

import json
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.experiments.api import SWEEP
from shiftod.experiments.config.folders import ConfigFolders
from shiftod.experiments.config.loading import load_study
from shiftod.experiments.config.overrides import values_of
from shiftod.experiments.config.study import Study
from shiftod.experiments.figures import FIGURES, SWEEP_FIGURES, draw
from shiftod.experiments.layouts import LAYOUTS
from shiftod.experiments.papers.claims import judge
from shiftod.experiments.report.exports import as_latex, as_markdown, write_csv
from shiftod.experiments.report.matching import finished
from shiftod.experiments.report.result_tables import ResultTable, footnotes, lay_out, tables_in
from shiftod.experiments.run.store import Store
from shiftod.files import write_text
from shiftod.plugins import importable
from shiftod.presentation.pages import write_page
from shiftod.runtime.progress import progress

_ANSWERS = {True: "yes", False: "NO", None: "not judged"}


@dataclass
class Section:
    """One study's part of the page."""

    name: str
    title: str
    lines: pd.DataFrame
    tables: list[ResultTable]
    notes: list[str]
    figures: list[Path]
    provenance: str
    is_altered: bool


def _settings(config: dict[str, Any]) -> dict[str, Any]:
    """A study's keys in a form that every release stores alike."""
    return {key: values_of(value) for key, value in (config | config["params"]).items() if value and key != "params"}


def _is_altered(config: dict[str, Any], results: pd.DataFrame) -> bool:
    folders = ConfigFolders()
    if config["name"] not in folders.paths("experiment") or not results["status"].isin(["ok", "skipped"]).all():
        return True
    if config["name"] == SWEEP:
        return False  # it has no claims
    whole = load_study(config["name"], [config["name"]], [], folders)[0].study
    return _settings(vars(whole)) != _settings(config)


def _is_at_hand(name: str, known: Collection[str], imports: bool) -> bool:
    """Results are passed around, so code that they name is imported only on request."""
    return name in known or ("." in name and (imports or name.rpartition(".")[0] in sys.modules))


def _section(store: Store, run: dict[str, Any], out: Path, imports: bool) -> Section:
    config = run["config"]
    named = {config["layout"]: LAYOUTS} | dict.fromkeys(config["figures"], FIGURES)
    lacking = [name for name, known in named.items() if not _is_at_hand(name, known, imports)]
    study = Study(config["name"], config["title"], Study.layout if config["layout"] in lacking else config["layout"])
    results = store.results(study.name)
    done, lines = finished(results), lay_out(study, results)
    if study.name == SWEEP:
        names = dict.fromkeys([*SWEEP_FIGURES, *config["figures"]])
        figures = [draw(name, done, out / "figures") for name in names if len(done) and name not in lacking]
    else:  # some need data that is not stored, so those that `reproduce` drew are taken as they are
        drawn = {name: store.path.with_name(f"{name}.png") for name in config["figures"]}
        figures = [
            path if path.exists() else draw(name, done, out)
            for name, path in drawn.items()
            if path.exists() or name not in lacking
        ]
    notes = [f"{name} is not built in. To use it, pass --config-dir with its folder." for name in lacking]
    provenance = json.dumps(run, ensure_ascii=False)
    is_altered = _is_altered(config, results)
    return Section(
        study.name,
        study.title,
        lines,
        tables_in(lines),
        notes + footnotes(study, results),
        list(filter(None, figures)),
        provenance,
        is_altered,
    )


def write_report(folder: str | Path, out: str | Path | None = None, code_folder: Path | None = None) -> Path:
    """Write report.html, and each table as Markdown, LaTeX and CSV under tables/. Give the page's path.

    A layout or a figure that is named by dotted path is imported only if there is a `code_folder` to look in.
    """
    store, target = Store.existing(Path(folder)), Path(out or folder)
    latest = {run["study"]: run for run in store.runs()}
    sections = []
    with progress("Drawing", len(latest)) as report, importable(code_folder):
        for run in latest.values():
            sections.append(_section(store, run, target, code_folder is not None))
            report(len(sections))
    for section in sections:
        for table in section.tables:
            stem, text = target / "tables" / table.name, table.text()
            write_text(Path(f"{stem}.md"), as_markdown(text))
            write_text(Path(f"{stem}.tex"), as_latex(text, f"{section.title} ({table.name})"))
            write_csv(section.lines[section.lines["table"] == table.name], Path(f"{stem}.csv"))
    verdicts = judge(pd.concat(section.lines for section in sections), set(latest))
    if verdicts:
        claims = pd.DataFrame(verdicts).set_index("study")
        write_text(
            target / "tables/claims.md",
            as_markdown(claims.assign(holds=[_ANSWERS[verdict.holds] for verdict in verdicts]), numeric=False),
        )
    altered = {section.name for section in sections if section.is_altered}
    title = f"shiftod: {Path(folder).resolve().name}"
    write_page("study.html", target / "report.html", title=title, sections=sections, verdicts=verdicts, altered=altered)
    return target / "report.html"
