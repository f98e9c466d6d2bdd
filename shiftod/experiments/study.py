"""A study is a Hydra config with overrides applied and every value checked."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from shiftod.errors import InputError, unknown
from shiftod.estimators.checks import check_count, check_k

BUILT_IN = Path(__file__).parents[1] / "configs"
MOST_CELLS = 1_000_000

K_RULES: dict[str, Callable[[int], int]] = {
    "auto": lambda n: check_k("auto", n),
    "up_to_100": lambda n: max(1, min(100, n // 3)),
    "six_log": lambda n: round(6 * math.log10(n)),
    "odd_five_log": lambda n: 2 * round(5 * math.log10(n) / 2) + 1,
}


@dataclass
class Study:
    """The schema of an experiment config. docs/sweeps.md describes each key."""

    name: str = "sweep"
    title: str = "Sweep"
    layout: str = "mean_auc"
    figures: list[str] = field(default_factory=list)
    task: str = "detect"

    dataset: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)  # users' own files
    detector: list[Any] = field(default_factory=list)
    k: list[Any] = field(default_factory=list)
    iterations: list[int] = field(default_factory=list)
    outliers: list[float] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    seed: list[int] = field(default_factory=lambda: [0])
    params: dict[str, Any] = field(default_factory=dict)  # other parameters of detectors, each a list

    scale: str | None = None
    label: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    skip_missing: bool = False
    alone: bool = False
    time_cap: float = 60
    clusterer: list[str] = field(default_factory=lambda: ["random_swap"])
    n_swaps: int = 5000


def _check_k(name: str, value: Any) -> Any:
    if isinstance(value, str) and value not in K_RULES:
        raise InputError(f"k must be a whole number, or one of {', '.join(K_RULES)}, not {value!r}.")
    return value if isinstance(value, str) else check_count(name, value)


def _check_percent(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 10_000:
        raise InputError(f"{name} is a percentage of the clean rows, from 0 to 10000, not {value!r}.")
    return float(value)


_AXES: dict[str, Callable[[str, Any], Any]] = {
    "dataset": lambda _, value: str(value),
    "data": lambda _, value: str(value),
    "detector": lambda _, value: value if isinstance(value, type) else str(value),
    "clusterer": lambda _, value: str(value),
    "k": _check_k,
    "iterations": check_count,
    "outliers": _check_percent,
    "rows": check_count,
    "seed": lambda name, value: check_count(name, value, least=0),
}


class ConfigFolders:
    """Finds configs by group and name. A user's own comes before a built-in one."""

    def __init__(self, own: Path | None = None) -> None:
        if own is not None and not own.is_dir():
            raise InputError(f"The config folder {own} does not exist.")
        self.roots = [BUILT_IN] if own is None else [own.resolve(), BUILT_IN]
        for folder in [*self.roots[:-1], Path.cwd()]:  # where users keep their own classes
            if str(folder) not in sys.path:
                sys.path.append(str(folder))

    def paths(self, group: str) -> dict[str, Path]:
        """Each config's name and path."""
        return {path.stem: path for root in reversed(self.roots) for path in sorted((root / group).glob("*.yaml"))}

    def read(self, group: str, name: str) -> dict[str, Any]:
        """A config as plain values, composed by Hydra if it has a defaults list."""
        if name not in (paths := self.paths(group)):
            raise unknown(group, name, paths)
        try:
            config = OmegaConf.load(paths[name])
            if "defaults" in config:
                config = self._compose(paths[name], group)
            values = OmegaConf.to_container(config, resolve=True)
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise InputError(f"{paths[name]} cannot be read: {' '.join(str(error).split())}") from None
        if not isinstance(values, dict):
            raise InputError(f"{paths[name]} must hold keys and values.")
        return {str(key): value for key, value in values.items()}

    def _compose(self, path: Path, group: str) -> Any:
        # The caller may be a Hydra app itself, and Hydra keeps its state in one global.
        callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
        try:
            with initialize_config_dir(str(path.parent), version_base="1.3"):
                return compose(path.stem, [f"hydra.searchpath=['file://{(BUILT_IN / group).as_posix()}']"])
        finally:
            GlobalHydra.instance().hydra = callers


def _values_of(override: Override) -> Any:
    if override.is_delete():
        return None
    if not override.is_sweep_override():
        return override.value()
    values = []
    for value in override.sweep_iterator(transformer=Transformer.encode):
        values.append(value)
        if len(values) > MOST_CELLS:
            raise InputError(f"{override.input_line} has more than {MOST_CELLS:,} values.")
    if not values:
        raise InputError(f"{override.input_line} has no values. A range stops before its second number.")
    return values


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """Read Hydra's override grammar. A sweep becomes a list."""
    parser, settings = OverridesParser.create(), {}
    for text in overrides:
        try:
            (override,) = parser.parse_overrides([text])
            settings[override.key_or_group] = _values_of(override)
        except HydraException:
            raise InputError(
                f"Cannot read the override {text!r}. Write key=value, key=a,b or 'key=range(2,20)'. "
                "Pass a file's path with --data."
            ) from None
    return settings


def _as_list(key: str, value: Any) -> list[Any]:
    if isinstance(value, str) and value.startswith("range("):
        value = parse_overrides([f"{key}={value}"])[key]
    if value is None:
        return []
    is_many = isinstance(value, Iterable) and not isinstance(value, str | dict | type)
    return [item.item() if hasattr(item, "item") else item for item in (value if is_many else [value])]


def make_study(settings: dict[str, Any]) -> Study:
    """Check settings against the schema. A key outside it is taken for a detector's parameter."""
    known = {spec.name for spec in fields(Study)} - {"params"}
    settings = {**settings.get("params", {}), **settings}
    settings.pop("params", None)
    reading = settings.pop("reading", {})  # users' column names, in which OmegaConf would take ${...} for a reference
    try:
        plain = {key: value for key, value in settings.items() if key in known and key not in _AXES}
        study = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Study), plain))
    except OmegaConfBaseException as error:
        raise InputError(
            f"{error.full_key} cannot be {plain.get(str(error.full_key))!r}. See docs/sweeps.md for its values."
        ) from None
    assert isinstance(study, Study)
    study.reading = dict(reading)
    for key, value in settings.items():
        if key in _AXES:
            setattr(study, key, list(dict.fromkeys(_AXES[key](key, item) for item in _as_list(key, value))))
        elif key not in known:
            study.params[key] = _as_list(key, value) or [None]
    return study


def load_study(name: str, settings: dict[str, Any], folders: ConfigFolders) -> Study:
    """An experiment config, with settings laid over it."""
    return make_study({**folders.read("experiment", name), "name": name, **settings})


def study_keys() -> list[str]:
    """The keys of the schema."""
    return [key for key in asdict(Study()) if key not in ("params", "reading", "name")]
