"""What all estimators of this package share."""

from typing import Any

from sklearn.base import BaseEstimator

from shiftod.estimators.docstrings import with_shared_text


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose parameters can be checked before there is any data."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("shiftod."):
            with_shared_text(cls)

    def check_settings(self) -> None:
        """Refuse parameters that no data could make right.

        A subclass may override this. A fit calls it first, and so do `sweep_k` and a study, before they search.

        Raises
        ------
        ValueError
            If a parameter is wrong. A study records a `shiftod.errors.NotApplicableError` as a skip.
        """

    def _forget(self, *names: str) -> None:
        """Drop an older fit's attributes. They would double the memory, and outlive a fit that fails."""
        for name in names:
            self.__dict__.pop(name, None)
