"""Write Parquet, with the types and the pandas index that were read."""

import json
from collections import Counter
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa

from shiftod.tables.cells import flags, try_cast
from shiftod.tables.table import Column, Table


def spell_out_periods(column: Column, table: Table) -> Column:
    """For another format, give as text a column of pandas's periods, which Parquet holds as counts since 1970."""
    described = json.loads(table.metadata.get(b"pandas", "{}")).get("columns", []) if column.role else []
    kinds = [str(each["numpy_type"]) for each in described if each.get("field_name") == column.header]
    if not kinds or not kinds[0].startswith("period["):
        return column
    import pandas as pd

    counts = getattr(column.cells, "storage", column.cells)
    periods = pd.arrays.PeriodArray(counts.fill_null(0).to_numpy(), dtype=pd.api.types.pandas_dtype(kinds[0]))
    return replace(column, cells=pa.array(list(map(str, periods)), mask=flags(counts.is_null())))


def _as_stored(column: Column) -> Any:
    """The cells in the type that the file had. Shifted whole numbers that are no longer whole become floats."""
    kind, cells = column.stored_as.type if column.stored_as is not None else column.cells.type, column.cells
    stored = None if pa.types.is_boolean(kind) else try_cast(cells, kind)
    return cells if stored is None else stored


def write_parquet(file: IO[bytes], table: Table, columns: list[Column]) -> None:
    """Write columns under their own headers, where those are given and distinct."""
    from pyarrow import parquet

    counts = Counter(column.header for column in columns)
    fields, arrays, unchanged = [], [_as_stored(column) for column in columns], set()
    for column, cells in zip(columns, arrays, strict=True):
        name = column.header if column.header and counts[column.header] == 1 else column.name
        stored = column.stored_as
        if stored is not None and (stored.name, stored.type) == (name, cells.type):
            fields.append(stored.with_nullable(stored.nullable or cells.null_count > 0))
            unchanged.add(name)
        else:
            unit = column.unit or "".join(column.signs).strip().replace("%", "")
            fields.append(pa.field(name, cells.type, metadata={"unit": unit} if unit else None))
    # Spark's record of the columns would hide the added ones.
    metadata = {key: value for key, value in table.metadata.items() if not key.startswith(b"org.apache.spark")}
    if b"pandas" in metadata:
        pandas = json.loads(metadata[b"pandas"])
        pandas["columns"] = [each for each in pandas["columns"] if each.get("field_name", each["name"]) in unchanged]
        pandas["index_columns"] = [key for key in pandas["index_columns"] if isinstance(key, str) and key in unchanged]
        if len(columns) > len(table.columns):  # the added names are plain text, whatever the others were
            pandas["column_indexes"] = []
        metadata[b"pandas"] = json.dumps(pandas).encode()
    parquet.write_table(pa.Table.from_arrays(arrays, schema=pa.schema(fields, metadata)), file)
