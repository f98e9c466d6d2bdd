"""From a study's names of data sets to the means of loading each."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from shiftod.datasets import CATALOGUE, Dataset, load
from shiftod.datasets.catalogue import groups
from shiftod.datasets.downloads import find
from shiftod.errors import InputError, unknown
from shiftod.experiments.config.folders import Composition
from shiftod.experiments.config.interpolation import reached, references, resolve
from shiftod.experiments.config.overrides import Sweep
from shiftod.experiments.config.study import Study, as_written

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A data set that is not loaded yet. `load` takes a seed, which matters only if `seeded`."""

    name: str
    load: Callable[[int], Dataset]
    seeded: bool = False
    path: Path | None = None
    origin: str = ""  # the file and how it is read
    needs_download: bool = False
    only_with: dict[str, Any] = field(default_factory=dict)  # the values of the swept keys that its config used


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

    return Source(name, read, path=path.resolve(), origin=f"{path.resolve()} {options} {scale}")


class _Finder:
    """Spells names and groups out, and notes which of the study's keys their configs use."""

    def __init__(self, study: Study, composition: Composition) -> None:
        self.study, self.composition, self.configs = study, composition, composition.folders.paths("dataset")
        self.scope = {key: value for key, value in study.scope().items() if key != "dataset" and value != []}
        self.used: set[str] = set()

    def find(self, item: str | dict[str, Any], within: tuple[str, ...] = ()) -> list[Source]:
        if isinstance(item, dict):
            return self._configured(Path(str(item.get("path"))).stem, item, Path(), within)
        if item in within:
            raise InputError(f"The data set group {item!r} contains itself.")
        if item in self.configs:
            return self._configured(item, self.composition.member("dataset", item), self.configs[item].parent, within)
        if entry := CATALOGUE.get(item):
            return [Source(item, partial(load, item), entry.seeded, needs_download=not all(map(find, entry.files)))]
        if item in groups():
            return [source for member in groups()[item] for source in self.find(member, (*within, item))]
        if Path(item).suffix or Path(item).exists():
            return [self.file(Path(item))]
        raise unknown("dataset", item, [*groups(), *self.configs, *CATALOGUE])

    def _configured(self, name: str, config: dict[str, Any], folder: Path, within: tuple[str, ...]) -> list[Source]:
        settings = [key for key in self.scope if key.startswith("dataset.") and "path" in config]
        keys = settings + reached([config, *map(self.scope.get, settings)], self.scope)
        self.used.update(keys)
        swept = {key: values for key in keys if isinstance(values := self.scope[key], Sweep) and len(values) > 1}
        sources = []
        for values in product(*swept.values()):
            chosen = dict(zip(swept, values, strict=True))
            scope = {key: as_written(value) for key, value in self.scope.items() if key not in settings} | chosen
            own = {key.removeprefix("dataset."): as_written((self.scope | chosen)[key]) for key in settings}
            resolved = resolve("dataset", config | own, scope)
            if "path" in resolved:
                # Each value of a swept key gives other rows, and so another data set.
                told = [f"{key.removeprefix('dataset.')}={value}" for key, value in chosen.items()]
                named = " ".join([str(resolved.get("name", name)), *told * (not any(references(config.get("name"))))])
                path, options = folder / Path(resolved["path"]).expanduser(), resolved | {"name": named}
                found = [_own_file(name, path, {key: value for key, value in options.items() if key != "path"})]
            elif "members" in resolved:
                found = [each for member in resolved["members"] for each in self.find(str(member), (*within, name))]
            else:
                raise InputError(f"The config of data set {name!r} needs a path to a file, or a list of members.")
            sources += [replace(each, only_with=each.only_with | chosen) if each.path else each for each in found]
        return sources

    def file(self, path: Path) -> Source:
        name, study = Path(path.name.removesuffix(".gz")).stem, self.study
        options = study.reading | ({"label": study.label} if study.label else {})
        return _own_file(path.name if name in CATALOGUE or name in self.configs else name, path, options)


def by_name(sources: Iterable[Source]) -> dict[str, Source]:
    """Results know a data set by its name alone, so two cannot share one."""
    named: dict[str, Source] = {}
    for source in sources:
        if named.setdefault(source.name, source).origin != source.origin:
            raise InputError(f"Two data sets are both named {source.name!r}. Rename a file, or name it in a config.")
    return named


def find_sources(study: Study, composition: Composition) -> tuple[dict[str, Source], set[str]]:
    """The study's data sets by name, with groups spelled out, and the keys that their configs use."""
    finder = _Finder(study, composition)
    named = [source for item in study.dataset for source in finder.find(item)]
    sources = by_name(named + [finder.file(Path(path)) for path in study.data])
    return sources, {prefix + key for key in finder.used for prefix in ("", "+")}
