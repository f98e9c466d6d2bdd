"""A folder's report, made from its stored results alone."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.experiments.api import SWEEP
from shiftod.experiments.config.folders import ConfigFolders
from shiftod.experiments.config.loading import load_study
from shiftod.experiments.config.overrides import values_of
from shiftod.experiments.config.study import Study
from shiftod.experiments.figures import SWEEP_FIGURES, draw
from shiftod.experiments.papers.claims import judge
from shiftod.experiments.report.exports import as_latex, as_markdown, write_csv
from shiftod.experiments.report.grids import Grid, footnotes, grids, lay_out
from shiftod.experiments.report.matching import finished
from shiftod.experiments.run.store import Store
from shiftod.files import write_text
from shiftod.presentation.pages import write_page
from shiftod.runtime.progress import progress

_ANSWERS = {True: "yes", False: "NO", None: "not judged"}


@dataclass
class Section:
    """One study's part of the page."""

    name: str
    title: str
    lines: pd.DataFrame
    grids: list[Grid]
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


def _section(store: Store, run: dict[str, Any], out: Path) -> Section:
    config = run["config"]
    study = Study(name=config["name"], title=config["title"], layout=config["layout"], figures=config["figures"])
    results = store.results(study.name)
    done, lines = finished(results), lay_out(study, results)
    if study.name == SWEEP:
        figures = [draw(name, done, out / "figures" / name) for name in SWEEP_FIGURES if len(done)]
    else:  # some need data that is not stored, so those that `reproduce` drew are taken as they are
        drawn = {name: store.path.with_name(f"{name}.png") for name in study.figures}
        figures = [path if path.exists() else draw(name, done, out / name) for name, path in drawn.items()]
    provenance = json.dumps(run, ensure_ascii=False)
    is_altered = _is_altered(config, results)
    return Section(
        study.name,
        study.title,
        lines,
        grids(lines),
        footnotes(study, results),
        list(filter(None, figures)),
        provenance,
        is_altered,
    )


def write_report(folder: str | Path, out: str | Path | None = None) -> Path:
    """Write report.html, and each table as Markdown, LaTeX and CSV under tables/. Give the page's path."""
    store, target = Store.existing(Path(folder)), Path(out or folder)
    latest = {run["study"]: run for run in store.runs()}
    sections = []
    with progress("Drawing", len(latest)) as report:
        for run in latest.values():
            sections.append(_section(store, run, target))
            report(len(sections))
    for section in sections:
        for grid in section.grids:
            stem, text = target / "tables" / grid.name, grid.text()
            write_text(Path(f"{stem}.md"), as_markdown(text))
            write_text(Path(f"{stem}.tex"), as_latex(text, f"{section.title} ({grid.name})"))
            write_csv(section.lines[section.lines["table"] == grid.name], Path(f"{stem}.csv"))
    verdicts = judge(pd.concat(section.lines for section in sections), set(latest))
    if verdicts:
        table = pd.DataFrame(verdicts).set_index("study")
        write_text(
            target / "tables/claims.md",
            as_markdown(table.assign(holds=[_ANSWERS[verdict.holds] for verdict in verdicts]), numeric=False),
        )
    altered = {section.name for section in sections if section.is_altered}
    title = f"shiftod: {Path(folder).resolve().name}"
    write_page("study.html", target / "report.html", title=title, sections=sections, verdicts=verdicts, altered=altered)
    return target / "report.html"
