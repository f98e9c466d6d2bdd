"""PyOD's MO-GAAL, seeded, quiet, and with its score the right way up."""

import threading
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from shiftod.core.arrays import Floats, Ints
from shiftod.errors import NotApplicableError
from shiftod.estimators.tabular import TableDetector

_TORCH_SEED = threading.Lock()  # torch has one generator for all threads


class MOGAAL(TableDetector):
    """Multiple-objective generative adversarial active learning (Liu et al., 2019). It needs torch.

    The discriminator D learns to give real rows 1, and the method's score is 1 - D. PyOD returns
    D itself, which ranks outliers last. The parameters are PyOD's.
    """

    def __init__(
        self, k: int = 10, stop_epochs: int = 20, contamination: float | str = "auto", random_state: int = 0
    ) -> None:
        self.k = k
        self.stop_epochs = stop_epochs
        self.contamination = contamination
        self.random_state = random_state

    def check_settings(self) -> None:
        if find_spec("torch") is None:
            raise NotApplicableError("MO-GAAL needs torch. Install it with: pip install torch")
        import_module("torch")  # before a study limits the threads of the libraries that are loaded

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        self.check_settings()
        from unittest.mock import patch

        import torch
        from pyod.models import mo_gaal

        # Redirecting standard output instead would silence other threads too.
        with _TORCH_SEED, torch.random.fork_rng(devices=[]), patch.object(mo_gaal, "print", _ignore, create=True):
            torch.manual_seed(self.random_state)
            self.detector_ = mo_gaal.MO_GAAL(self.k, self.stop_epochs).fit(
                self._units.restore(points).repeat(counts, axis=0)
            )
        return self.score_queries(points)

    def score_queries(self, queries: Floats) -> Floats:
        return 1 - self.detector_.decision_function(self._units.restore(queries)).astype(float).ravel()


def _ignore(*_: Any) -> None:
    pass
