"""From a detector's config to the object that is fitted."""

import inspect
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from hydra.errors import HydraException
from hydra.utils import instantiate
from omegaconf.errors import OmegaConfBaseException
from sklearn.base import ClusterMixin, TransformerMixin

from shiftod.baselines import Adapter
from shiftod.datasets import Dataset
from shiftod.errors import InputError, NotApplicableError, unknown
from shiftod.estimators.base import Detector
from shiftod.estimators.input.checks import check_count
from shiftod.experiments.config.folders import Composition, Config, ConfigFolders
from shiftod.experiments.config.interpolation import is_plain, references

OPTIONS = ["_scaling_", "_max_rows_", "_k_", "_args_", "_convert_", "_recursive_"]  # ours, then Hydra's
_SCALINGS = ("dataset", "always", "never")
# What classes call the parameters that a study's keys set.
_NAMES = {
    "k": ["n_neighbors", "n_neighbours", "num_neighbors", "num_neighbours", "k"],
    "iterations": ["n_iter", "iterations", "n_iterations"],
    "seed": ["random_state", "seed", "random_seed"],
}


def class_path(kind: Any) -> str:
    """Where a class or a function is defined."""
    return f"{kind.__module__}.{getattr(kind, '__qualname__', type(kind).__qualname__)}"


def detector_config(item: str | type | Config, composition: Composition) -> Config:
    """The config that a name, a class's dotted path, a class or a mapping stands for."""
    if not isinstance(item, str):
        return item if isinstance(item, dict) else {"_target_": item}
    if item not in (known := composition.folders.paths("detector")) and "." not in item and "/" not in item:
        raise unknown("detector", item, known)
    return composition.member("detector", item)


def targets_in(config: Any) -> Iterator[str]:
    """The dotted paths that a config names as `_target_`, at any depth."""
    if isinstance(config, dict) and isinstance(config.get("_target_"), str):
        yield config["_target_"]
    for item in config.values() if isinstance(config, dict) else config if isinstance(config, list) else []:
        yield from targets_in(item)


def _imported(path: str) -> Any:
    try:
        return resolve_name(path)
    except AttributeError:  # which hides why a package's module could not be imported
        import_module(path.rpartition(".")[0])
        raise


class Target:
    """The class or function that a config's `_target_` names, and the parameters that it takes."""

    def __init__(self, name: str, config: Config) -> None:
        if "_target_" not in config:
            raise InputError(f"The config of detector {name!r} needs a _target_: the dotted path of its class.")
        target = config["_target_"]
        try:
            self.kind = _imported(target) if isinstance(target, str) else target
            signatures = [inspect.signature(self.kind)]
        except Exception as error:  # importing a user's module can raise anything
            raise InputError(f"Cannot load the class {target}: {type(error).__name__}: {error}") from None
        self.is_given = not isinstance(target, str)
        bases = [base for base in getattr(self.kind, "__mro__", [])[1:-1] if "__init__" in vars(base)]
        self.defaults: dict[str, Any] = {}
        for signature in [*signatures, *map(inspect.signature, bases)]:  # **kwargs go on to the base class
            kinds = {each.kind for each in signature.parameters.values()}
            named = [each for each in signature.parameters.values() if "VAR" not in each.kind.name]
            self.defaults = {each.name: each.default for each in named} | self.defaults
            self.takes_any = inspect.Parameter.VAR_KEYWORD in kinds
            if not self.takes_any:
                break
        # Each of a study's keys that applies, with the parameter that it sets.
        self.axes = {key: name for key, names in _NAMES.items() for name in names[::-1] if name in self.defaults}
        if "_k_" in config:
            self.axes.pop("k", None)
            self.axes |= {} if config["_k_"] is None else {"k": config["_k_"]}

    def takes(self, parameter: str) -> bool:
        return parameter in self.defaults or parameter in OPTIONS

    @property
    def is_ours(self) -> bool:
        """Whether the class already follows this package's rules, and needs no adapter."""
        return any(base.__module__.startswith("shiftod.") for base in getattr(self.kind, "__mro__", ()))


@dataclass(frozen=True, eq=False)
class DetectorSpec:
    """A detector's class and parameters, with any that have a `_target_` of their own already built.

    Attributes
    ----------
    labels
        The parameters that are not at their defaults, as results show them.
    scaling
        "dataset" takes the rows as the data set scales them, "always" standardises even an
        unscaled set, and "never" takes the raw rows.
    max_rows
        For a detector from another library, the most rows that it is fitted on.
    objects
        The parameters that came from Python as objects, which no config could hold.
    """

    name: str
    target: Target
    args: tuple[Any, ...] = ()
    params: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)
    scaling: str = "dataset"
    max_rows: int | None = None
    objects: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, target: Target, config: Config, labels: dict[str, Any] | None = None) -> "DetectorSpec":
        """Instantiate a resolved config, all but the last call, which waits for the data and the seed."""
        path = "builtins.dict" if target.is_given else config["_target_"]  # Hydra cannot find a notebook's class
        config = {key: value for key, value in config.items() if key not in ("_target_", "_partial_", "_k_")}
        for key in config:
            if not target.takes(key) and not target.takes_any:
                raise unknown(f"parameter of {name}", key, target.defaults)
        scaling, max_rows = config.pop("_scaling_", "dataset"), config.pop("_max_rows_", None)
        if scaling not in _SCALINGS:
            raise unknown("_scaling_", scaling, _SCALINGS)
        max_rows = None if max_rows is None else check_count("_max_rows_", max_rows, least=2)
        # A ${ that is left was escaped, and Hydra would resolve it again.
        plain = {key: value for key, value in config.items() if is_plain(value) and not any(references(value))}
        for key in [key for key, value in plain.items() if value == "???"]:
            raise InputError(f"{name} needs a value for {key}. Pass {key}=VALUE.")
        try:
            call = instantiate({"_target_": path, "_convert_": "all"} | plain, _partial_=True)
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(f"Cannot build {name}: {' '.join(str(error).split())}") from None
        objects = tuple(sorted(config.keys() - plain.keys()))
        params = dict(sorted((call.keywords | {key: config[key] for key in objects}).items()))
        return cls(name, target, call.args, params, labels or {}, scaling, max_rows, objects)

    def scaling_of(self, scaling: str) -> str:
        """How this detector gets the rows of a data set with some scaling."""
        if self.scaling == "never":
            return "none"
        return "standard" if self.scaling == "always" and scaling == "none" else scaling

    def scaling_for(self, data: Dataset) -> str:
        return "none" if data.X.dtype == object else self.scaling_of(data.scaling)

    def build(self, data: Dataset, threads: int, seed: int, **axes: Any) -> Any:
        """A new, unfitted detector, filter or clusterer. `axes` are a k and iterations, where it has them."""
        target = self.target
        offered: dict[str, Any] = {target.axes["seed"]: seed} if "seed" in target.axes else {}
        offered |= {"metric": data.metric, "n_jobs": threads} if target.is_ours else {}
        offered |= {} if data.clusters is None else {"n_clusters": int(data.clusters.max()) + 1}
        params = {key: value for key, value in offered.items() if target.takes(key)} | deepcopy(self.params)
        params |= {target.axes[key]: value for key, value in axes.items() if key in target.axes and value is not None}
        if data.X.dtype == object and params.get("metric") != "levenshtein":
            raise NotApplicableError("This method works on numbers, not on strings.")
        made = target.kind(*deepcopy(self.args), **params)
        if self.args or not all(map(is_plain, self.params.values())):
            _seed_parts(made, seed)
        if target.is_ours or isinstance(made, Detector | ClusterMixin | TransformerMixin):
            return made
        # Studies read only scores, and "auto" would add a search of ours to another library's time.
        return Adapter(made, contamination=0.1, max_rows=self.max_rows, random_state=seed)


def load_spec(name: str) -> DetectorSpec:
    """The spec of a built-in config or of a class's dotted path, outside any study."""
    with (folders := ConfigFolders()).importable():
        config = detector_config(name, Composition(folders, None, []))
        return DetectorSpec.of(name, Target(name, config), config)


def _seed_parts(estimator: Any, seed: int) -> None:
    """Seed the estimators inside another, such as a pipeline's steps."""
    for part in getattr(estimator, "get_params", dict)().values():
        if getattr(part, "random_state", seed) is None:
            part.random_state = seed
