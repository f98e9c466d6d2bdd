"""From a study's names of data sets to the means of loading each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from shiftod.datasets import CATALOGUE, Dataset, load
from shiftod.datasets.catalogue import groups
from shiftod.errors import InputError, unknown
from shiftod.experiments.study import ConfigFolders, Study


@dataclass(frozen=True)
class Source:
    """A data set that is not loaded yet. `load` takes a seed, which matters only if `seeded`."""

    name: str
    load: Callable[[int], Dataset]
    seeded: bool = False


def _resolve(name: str, folders: ConfigFolders, within: tuple[str, ...]) -> list[Source]:
    if name in within:
        raise InputError(f"The data set group {name!r} contains itself.")
    configs = folders.paths("dataset")
    if name in configs:
        members = folders.read("dataset", name)["members"]
    elif name in CATALOGUE:
        return [Source(name, partial(load, name), CATALOGUE[name].seeded)]
    elif name in groups():
        members = groups()[name]
    else:
        raise unknown("dataset", name, [*groups(), *configs, *CATALOGUE])
    return [source for member in members for source in _resolve(member, folders, (*within, name))]


def find_sources(study: Study, folders: ConfigFolders) -> dict[str, Source]:
    """The study's data sets by name, with groups spelled out."""
    return {source.name: source for name in study.dataset for source in _resolve(name, folders, ())}
