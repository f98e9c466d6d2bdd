"""Spell a study out as cells."""

import json
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple

from shiftod.errors import InputError, unknown
from shiftod.experiments.clustering import CLUSTERERS
from shiftod.experiments.recipes import Recipe, load_recipe, parameters_of
from shiftod.experiments.study import MOST_CELLS, ConfigFolders, Study, study_keys


class Variant(NamedTuple):
    """Which rows a cell runs on."""

    dataset: str
    outliers: float | None
    rows: int | None
    seed: int


@dataclass(frozen=True)
class Cell:
    """One detector with one set of parameters, on one variant of a data set."""

    variant: Variant
    recipe: Recipe
    task: str
    options: dict[str, Any]  # the task's

    def identity(self) -> str:
        """All that tells this cell from another, as JSON."""
        recipe = self.recipe
        params: dict[str, Any] = {"_scaling_": recipe.scaling} if recipe.scaling != "dataset" else {}
        params |= {"_max_rows_": recipe.max_rows} if recipe.max_rows else {}
        defaults = parameters_of(recipe.kind)
        params |= {key: value for key, value in recipe.params.items() if value != defaults[key]}
        params.pop("n_neighbors", None)
        params.pop("n_iter", None)
        described = {
            "detector": recipe.name,
            "k": recipe.setting("n_neighbors"),
            "iterations": recipe.setting("n_iter"),
        }
        whole = self.variant._asdict() | described | {"task": self.task, "params": params, "options": self.options}
        return json.dumps(whole, sort_keys=True, default=repr)


def _swept(study: Study, recipes: list[Recipe]) -> list[dict[str, list[Any]]]:
    """For each detector, the values of those parameters that it has."""
    axes = {"n_neighbors": study.k, "n_iter": study.iterations}
    swept = [{key: values for key, values in axes.items() if values and recipe.takes(key)} for recipe in recipes]
    for key in sorted(study.params, key=lambda key: key.count(".")):  # a detector's own comes last, and wins
        owner, _, parameter = key.rpartition(".")
        takers = [
            own
            for recipe, own in zip(recipes, swept, strict=True)
            if owner in ("", "detector", recipe.name) and recipe.takes(parameter)
        ]
        if not takers and not (owner and parameter.startswith("_")):
            parameters = {name for recipe in recipes for name in parameters_of(recipe.kind)}
            raise unknown("override", key, [*study_keys(), *sorted(parameters)])
        for own in takers:
            own[parameter] = study.params[key]
    return swept


def _task_options(study: Study) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {
        "detect": {"alone": True} if study.alone else {},
        "list_scores": {},
        "time": {"time_cap": study.time_cap},
        "cluster": {"clusterers": study.clusterer, "n_swaps": study.n_swaps},
        "match_classes": {},
    }
    if study.task not in options:
        raise unknown("task", study.task, options)
    for name in set(study.clusterer) - set(CLUSTERERS):
        raise unknown("clusterer", name, CLUSTERERS)
    return options[study.task]


def expand(study: Study, datasets: list[str], folders: ConfigFolders) -> list[Cell]:
    """Every cell, with those on the same rows together."""
    recipes = [load_recipe(name, folders) for name in study.detector]
    swept, options = _swept(study, recipes), _task_options(study)
    data_axes: list[list[Any]] = [datasets, study.outliers or [None], study.rows or [None], study.seed or [0]]
    count = prod(map(len, data_axes)) * sum(prod(map(len, own.values())) for own in swept)
    if count > MOST_CELLS:
        raise InputError(f"That is {count:,} cells, and the limit is {MOST_CELLS:,}. Split the sweep into several.")
    settled = [
        recipe.with_settings(dict(zip(own, values, strict=True)))
        for recipe, own in zip(recipes, swept, strict=True)
        for values in product(*own.values())
    ]
    variants = [Variant(*values) for values in product(*data_axes)]
    return [Cell(variant, recipe, study.task, options) for variant, recipe in product(variants, settled)]
