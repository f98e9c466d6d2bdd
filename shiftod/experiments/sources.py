"""From a study's names of data sets to the means of loading each."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from shiftod.datasets import CATALOGUE, Dataset, load
from shiftod.datasets.catalogue import groups
from shiftod.errors import InputError, unknown
from shiftod.experiments.study import ConfigFolders, Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A data set that is not loaded yet. `load` takes a seed, which matters only if `seeded`."""

    name: str
    load: Callable[[int], Dataset]
    seeded: bool = False
    path: Path | None = None


def _own_file(name: str, path: Path, options: dict[str, Any]) -> Source:
    from shiftod.tables import Reading, read_labelled

    options = dict(options)
    name, scale = str(options.pop("name", name)), options.pop("scale", None)
    for key in set(options) - {spec.name for spec in fields(Reading)}:
        raise unknown(
            f"key in data set {name}", key, ["path", "name", "scale", *(spec.name for spec in fields(Reading))]
        )

    def read(_: int) -> Dataset:
        data, features = read_labelled(path, Reading(**options))
        left_out = ", ".join(f"{column} ({reason})" for column, reason in features.left_out.items())
        log.info("%s: %d columns used; left out %s", name, len(features.used), left_out)
        return data if scale is None else replace(data, scaling=scale)

    return Source(name, read, path=path.resolve())


def _resolve(name: str, study: Study, folders: ConfigFolders, within: tuple[str, ...]) -> list[Source]:
    if name in within:
        raise InputError(f"The data set group {name!r} contains itself.")
    configs = folders.paths("dataset")
    if name in configs:
        config = folders.read("dataset", name)
        if "path" in config:
            return [_own_file(name, configs[name].parent / Path(config.pop("path")).expanduser(), config)]
        if "members" not in config:
            raise InputError(f"{configs[name]} needs a path to a file, or a list of members.")
        members = config["members"]
    elif name in CATALOGUE:
        return [Source(name, partial(load, name), CATALOGUE[name].seeded)]
    elif name in groups():
        members = groups()[name]
    elif Path(name).suffix or Path(name).is_file():
        return [_named_by_file(Path(name), study, folders)]
    else:
        raise unknown("dataset", name, [*groups(), *configs, *CATALOGUE])
    return [source for member in members for source in _resolve(str(member), study, folders, (*within, name))]


def _named_by_file(path: Path, study: Study, folders: ConfigFolders) -> Source:
    name = Path(path.name.removesuffix(".gz")).stem
    is_taken = name in CATALOGUE or name in folders.paths("dataset")
    return _own_file(
        path.name if is_taken else name, path, study.reading | ({"label": study.label} if study.label else {})
    )


def find_sources(study: Study, folders: ConfigFolders) -> dict[str, Source]:
    """The study's data sets by name, with groups spelled out."""
    named = [source for name in study.dataset for source in _resolve(name, study, folders, ())]
    sources: dict[str, Source] = {}
    for source in named + [_named_by_file(Path(path), study, folders) for path in study.data]:
        if sources.setdefault(source.name, source).path != source.path:
            raise InputError(f"Two data sets are both named {source.name!r}. Rename a file, or name it in a config.")
    return sources
