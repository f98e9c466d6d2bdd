"""Studies: a grid of cells, the runner, the result store, and the tables and figures made from it."""

from shiftod.experiments.api import load_results, reproduce, sweep

__all__ = ["load_results", "reproduce", "sweep"]
