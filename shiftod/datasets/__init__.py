"""Named data sets, generators and added outliers."""

from shiftod.datasets.catalogue import CATALOGUE, load
from shiftod.datasets.dataset import Dataset
from shiftod.datasets.generators import make_countries, make_xor, uniform_outliers

__all__ = ["CATALOGUE", "Dataset", "load", "make_countries", "make_xor", "uniform_outliers"]
