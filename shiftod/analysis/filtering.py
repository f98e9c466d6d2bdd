"""Clean a table by shifting its rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from shiftod.analysis.preparation import Prepared
from shiftod.core.arrays import Array
from shiftod.estimators.shift_filter import ShiftFilter


@dataclass(frozen=True)
class Shifted:
    """Where the usable rows of a table ended up, still scaled, and the filter that took them there."""

    prepared: Prepared
    rows: Array
    shifter: ShiftFilter

    def changed_strings(self) -> Counter[tuple[str, str]]:
        """How often each string became each other one."""
        changed = self.rows != self.prepared.X
        return Counter(zip(self.prepared.X[changed], self.rows[changed], strict=True))

    def overwrite_table(self) -> None:
        """Put the shifted values into the table's used columns, in the user's units."""
        values = self.prepared.in_user_units(self.rows)
        if not self.prepared.features.is_text:  # undoing the scaling leaves noise in the last digits
            places = 13 - np.ceil(np.log10(np.abs(values).max(axis=0) + 1e-280)).astype(int)
            values = np.column_stack([column.round(place) for column, place in zip(values.T, places, strict=True)])
        self.prepared.features.overwrite(self.prepared.spread(values.reshape(len(values), -1), None))


def shift_table(
    prepared: Prepared, k: int | None, n_iter: int | None = None, center: str | None = None, n_jobs: int = -1
) -> Shifted:
    """Shift the rows. By default numbers go to the mean of their neighbours, and strings to the medoid."""
    center = center or ("medoid" if prepared.features.is_text else "mean")
    k = prepared.gentle_k(spares_rare=True) if k is None else k
    given = {"center": center, "n_neighbors": k, "n_iter": n_iter}
    shifter = ShiftFilter(metric=prepared.metric, n_jobs=n_jobs)
    shifter.set_params(**{key: value for key, value in given.items() if value is not None})
    return Shifted(prepared, shifter.fit_transform(prepared.X), shifter)
