"""Read and write users' tables. One reader serves `detect`, `filter`, `cluster` and sweeps."""

from shiftod.tables.features import read_labelled
from shiftod.tables.read import read_table
from shiftod.tables.table import Reading

__all__ = ["Reading", "read_labelled", "read_table"]
