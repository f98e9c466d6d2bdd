"""A cell: the unit of work in a study, and a row of its results."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from shiftod.datasets import Dataset
from shiftod.experiments.config.recipes import DetectorSpec, class_path
from shiftod.experiments.config.study import K_RULES


class Variant(NamedTuple):
    """Which rows a cell runs on."""

    dataset: str
    outliers: float | None
    rows: int | None
    scale: str | None
    seed: int


class Setting(NamedTuple):
    """A cell's k or iterations. It comes from the "sweep", or is the detector's "own"; None if it has no such thing."""

    value: Any = None
    origin: str | None = None


@dataclass(frozen=True)
class Cell:
    """One detector with one set of parameters, on one variant of a data set."""

    variant: Variant
    spec: DetectorSpec
    k: Setting
    iterations: Setting
    task: str
    options: dict[str, Any]  # the task's

    def identity(self) -> str:
        """All that tells this cell from another, as JSON."""
        whole = {key: value for key, value in self.variant._asdict().items() if key != "scale" or value}
        whole |= {"detector": self.spec.name, "k": self.k.value, "iterations": self.iterations.value}
        whole |= {"class": class_path(self.spec.target.kind)} if self.spec.target.is_given else {}
        whole |= {"task": self.task, "params": self.spec.labels, "options": self.options}
        return json.dumps(whole, sort_keys=True, default=repr)

    def k_for(self, n_rows: int) -> Any:
        """The k, with a rule worked out."""
        k = self.k.value
        return K_RULES[k](n_rows) if isinstance(k, str) and k in K_RULES else k

    def build(self, data: Dataset, threads: int) -> Any:
        """A new, unfitted detector, filter or clusterer."""
        k = self.k_for(len(data.X))
        return self.spec.build(data, threads, self.variant.seed, k=k, iterations=self.iterations.value)
