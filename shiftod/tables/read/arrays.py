"""Read the arrays of NumPy and MATLAB."""

import io
import math
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from shiftod.core.arrays import Array
from shiftod.errors import InputError
from shiftod.tables.read.source import CELL_BYTES, check_size, open_zip
from shiftod.tables.table import Column, Reading, Table, ending_of


def _stated_cells(file: IO[bytes]) -> int:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    return math.prod(read_header(file)[0])


def _load_numpy(content: bytes, path: Path) -> dict[str, Array]:
    if not content.startswith(b"PK"):
        check_size(path, CELL_BYTES * _stated_cells(io.BytesIO(content)))
        return {"": np.load(io.BytesIO(content), allow_pickle=False)}
    archive = open_zip(content, path)
    check_size(path, CELL_BYTES * sum(_stated_cells(archive.open(name)) for name in archive.namelist()))
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def _load_matlab(content: bytes, path: Path) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, kind in whosmat(io.BytesIO(content)) if kind not in ("struct", "cell")}
    check_size(path, CELL_BYTES * sum(map(math.prod, shapes.values())))
    found = loadmat(io.BytesIO(content), variable_names=list(shapes))
    return {name: found[name].toarray() if hasattr(found[name], "toarray") else found[name] for name in shapes}


def _load_hdf5(content: bytes, path: Path) -> dict[str, Array]:
    """MAT 7.3 is HDF5, with each matrix transposed, and a sparse one as a group of its columns."""
    import h5py
    from scipy.sparse import csc_array

    with h5py.File(io.BytesIO(content)) as file:
        items = {name: item for name, item in file.items() if item.attrs.get("MATLAB_class") != b"char"}
        dense = {name: item for name, item in items.items() if hasattr(item, "dtype") and item.dtype.kind in "biuf"}
        sparse = {name: item for name, item in file.items() if "MATLAB_sparse" in item.attrs}
        shapes = {name: (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1) for name, item in sparse.items()}
        n_cells = sum(item.size for item in dense.values()) + sum(map(math.prod, shapes.values()))
        check_size(path, CELL_BYTES * n_cells)
        return {name: item[()].T for name, item in dense.items()} | {
            name: csc_array((item["data"][()], item["ir"][()], item["jc"][()]), shapes[name]).toarray()
            for name, item in sparse.items()
        }


def read(content: bytes, path: Path, _: Reading) -> Table:
    """A matrix gives a column each, and a vector as long as it gives one of its own name."""
    if ending_of(path) == ".mat" or content.startswith(b"MATLAB"):
        is_hdf5 = b"\x89HDF" in (content[:4], content[512:516])
        arrays = (_load_hdf5 if is_hdf5 else _load_matlab)(content, path)
        arrays = {name: array if name == "X" else array.squeeze() for name, array in arrays.items()}
    else:
        arrays = _load_numpy(content, path)
    if "X" in arrays:
        arrays = {"X": arrays["X"]} | {name: arrays[name].ravel() for name in ("y", "Y") if name in arrays}
    shapes = {name: array.shape for name, array in arrays.items()}
    ranks = sorted(map(len, shapes.values()))
    if len({shape[:1] for shape in shapes.values()}) != 1 or ranks[-1] not in (1, 2) or ranks.count(2) > 1:
        raise InputError(f"{path} must hold a matrix X, with a row each, and may hold labels y. It holds {shapes}.")
    columns = []
    for name, array in arrays.items():
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        if array.dtype.names:
            columns += [Column(field, pa.array(array[field])) for field in array.dtype.names]
        elif array.ndim == 1:
            columns.append(Column(name, pa.array(array)))
        else:
            columns += [Column("", pa.array(cells)) for cells in array.T]
    return Table(path, columns)
