"""What the shift detectors are compared with."""

from shiftod.baselines.adapter import Adapter
from shiftod.baselines.nearest import KNN, LOF, ODIN

__all__ = ["KNN", "LOF", "ODIN", "Adapter"]
