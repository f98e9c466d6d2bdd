"""Look into the columns of a table, be it an array, a list of rows, or a frame of pandas, Polars or PyArrow."""

from typing import Any

import narwhals.stable.v1 as nw
import numpy as np

from shiftod.core.arrays import Array
from shiftod.errors import InputError


def _typed_frame(X: Any) -> nw.DataFrame[Any] | None:
    """A frame whose types are not NumPy's. pandas is asked directly, as narwhals refuses its repeated labels."""
    if isinstance(X, np.ndarray | list) or hasattr(X, "iloc"):
        return None
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputError(f"X is a {type(X).__name__}, whose rows are not computed yet. Collect it first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def column_labels(X: Any) -> list[Any]:
    """A frame's labels. An array has none."""
    frame = _typed_frame(X)
    return list(getattr(X if frame is None else frame, "columns", []))


def column_types(X: Any) -> list[Any]:
    """The type of each column of a frame, or the one of an array."""
    if (frame := _typed_frame(X)) is not None:
        return list(frame.schema.values())
    return list(X.dtypes) if hasattr(X, "columns") and hasattr(X, "dtypes") else [getattr(X, "dtype", None)]


def is_temporal(kind: Any) -> bool:
    """Tell whether one of `column_types` holds dates, times or durations."""
    if isinstance(kind, nw.dtypes.DType):
        return kind.is_temporal()
    return getattr(getattr(getattr(kind, "categories", None), "dtype", kind), "kind", "") in ("m", "M")


def may_pass_for_numbers(kind: Any) -> bool:
    """Tell whether one of `column_types` is no number, though its library may turn it into one."""
    return isinstance(kind, nw.dtypes.DType) and not (kind.is_numeric() or kind == nw.Boolean)


def column_of(X: Any, column: int) -> Array:
    """One column in its own type, and not in one that it shares with the others."""
    if (frame := _typed_frame(X)) is not None:
        series = frame.get_column(frame.columns[column])
        return series.to_numpy() if series.dtype.is_float() else np.fromiter(series.to_list(), object, len(series))
    if hasattr(X, "iloc"):
        return np.asarray(X.iloc[:, column])
    return np.asarray(X, getattr(X, "dtype", object))[:, column]


def cells_of(X: Any) -> Array:
    """The cells as Python's objects."""
    if (frame := _typed_frame(X)) is None or not frame.columns:
        return np.asarray(X, dtype=object)
    return np.column_stack([column_of(X, column).astype(object) for column in range(len(frame.columns))])
