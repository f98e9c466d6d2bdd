"""From a detector's config to the object that is fitted."""

import inspect
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, Self

from sklearn.base import ClusterMixin, TransformerMixin

from shiftod.baselines import Adapter
from shiftod.datasets import Dataset
from shiftod.errors import InputError, NotApplicableError, unknown
from shiftod.experiments.study import K_RULES, ConfigFolders

_SCALINGS = ("dataset", "always", "never")


@cache
def parameters_of(kind: Any) -> dict[str, Any]:
    """The named parameters of a class, with their defaults."""
    named = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in named if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}


@dataclass(frozen=True)
class Recipe:
    """A detector's class and parameters.

    Attributes:
        scaling: "dataset" takes the rows as the data set scales them, "always" standardises
            even an unscaled set, and "never" takes the raw rows.
        max_rows: For a detector from another library, the most rows that it is fitted on.
    """

    name: str
    kind: Any
    params: dict[str, Any] = field(default_factory=dict)
    scaling: str = "dataset"
    max_rows: int | None = None

    def takes(self, parameter: str) -> bool:
        return parameter in parameters_of(self.kind) or parameter in ("_scaling_", "_max_rows_")

    def setting(self, parameter: str) -> Any:
        """A parameter's value, given or by default. None if the class lacks it."""
        return self.params.get(parameter, parameters_of(self.kind).get(parameter))

    def with_settings(self, settings: dict[str, Any]) -> Self:
        params = self.params | settings
        scaling, max_rows = params.pop("_scaling_", self.scaling), params.pop("_max_rows_", self.max_rows)
        if scaling not in _SCALINGS:
            raise unknown("_scaling_", scaling, _SCALINGS)
        return replace(self, params=params, scaling=scaling, max_rows=max_rows)

    def k_for(self, n_rows: int) -> Any:
        k = self.setting("n_neighbors")
        return K_RULES[k](n_rows) if isinstance(k, str) and k in K_RULES else k

    def scaling_for(self, data: Dataset) -> str:
        if self.scaling == "never" or data.X.dtype == object:
            return "none"
        return "standard" if self.scaling == "always" and data.scaling == "none" else data.scaling

    @property
    def is_ours(self) -> bool:
        """Whether the class already follows this package's rules, and needs no adapter."""
        return any(base.__module__.startswith("shiftod.") for base in getattr(self.kind, "__mro__", ()))

    def build(self, data: Dataset, seed: int, threads: int) -> Any:
        """A new, unfitted detector, filter or clusterer."""
        offered: dict[str, Any] = {"random_state": seed}
        offered |= {"metric": data.metric, "n_jobs": threads} if self.is_ours else {}
        offered |= {} if data.clusters is None else {"n_clusters": int(data.clusters.max()) + 1}
        params = {key: value for key, value in offered.items() if self.takes(key)} | self.params
        if self.takes("n_neighbors"):
            params["n_neighbors"] = self.k_for(len(data.X))
        if data.X.dtype == object and params.get("metric") != "levenshtein":
            raise NotApplicableError("This method works on numbers, not on strings.")
        made = self.kind(**params)
        if self.is_ours or isinstance(made, ClusterMixin | TransformerMixin):
            return made
        # Studies read only scores, and "auto" would add a search of ours to another library's time.
        return Adapter(made, contamination=0.1, max_rows=self.max_rows, random_state=seed)


def load_recipe(name: str | type, folders: ConfigFolders) -> Recipe:
    """The detector that a config's name, a class's dotted path or a class stands for."""
    if isinstance(name, type):
        return Recipe(name.__name__, name)
    is_path = "." in name and name not in folders.paths("detector")
    config = {"_target_": name} if is_path else folders.read("detector", name)
    if "_target_" not in config:
        raise InputError(f"The config of detector {name!r} needs a _target_: the dotted path of its class.")
    target = config.pop("_target_")
    try:
        recipe = Recipe(name, resolve_name(target))
        parameters_of(recipe.kind)
    except Exception as error:  # importing a user's module can raise anything
        raise InputError(f"Cannot load the class {target}: {type(error).__name__}: {error}") from None
    for key in config:
        if not recipe.takes(key):
            raise unknown(f"parameter of {name}", key, parameters_of(recipe.kind))
    return recipe.with_settings(config)
