"""MATLAB's files, from version 4 to 7.3."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from kernelsweep.common.arrays import as_array
from kernelsweep.common.wording import listing
from kernelsweep.data.readers.stored_arrays import StoredArrays

_NUMBERS = (b"double", b"single", b"logical", b"int", b"uint")


def read_matlab(path: Path) -> StoredArrays:
    is_hdf5 = matlab.matfile_version(str(path))[0] == 2
    found, others = (_version_73 if is_hdf5 else _earlier)(path)
    if others:
        found.notes.append(f"{listing(others)}: left out, since only plain arrays are read.")
    return found


def _earlier(path: Path) -> tuple[StoredArrays, list[str]]:
    found, others = StoredArrays({}), []
    is_v4 = matlab.matfile_version(str(path))[0] == 0
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        # Apart, because SciPy may give every `string` and `table` the same name.
        parts = [stream] if is_v4 else [part for _, part in matlab.varmats_from_mat(stream)]
        for name, value in (each for part in parts for each in matlab.loadmat(part).items()):
            if isinstance(value, matlab.MatlabOpaque) and name == "None":
                others.append(value[0][0].decode())
            elif not name.startswith("__") and value.dtype.kind in "OV":
                others.append(name)
            elif not name.startswith("__"):
                found.loaders[name] = partial(_as_vector, value)
    return found, others


def _version_73(path: Path) -> tuple[StoredArrays, list[str]]:
    import h5py

    from kernelsweep.data.readers.hdf5 import data_sets, load_data_set

    def load(name: str) -> Any:
        return _as_vector(load_data_set(path, name).T)  # MATLAB stores its axes in reverse.

    with h5py.File(path, "r") as file:
        names = [
            name
            for name, stored in data_sets(file).items()
            if np.bytes_(stored.attrs.get("MATLAB_class", b"")).startswith(_NUMBERS)
            and not (name.startswith("#") or "MATLAB_empty" in stored.attrs)
        ]
        read = {name.partition("/")[0] for name in names}
        others = [name for name in file if name not in read and not name.startswith("#")]
    return StoredArrays({name: partial(load, name) for name in names}), others


def _as_vector(value: Any) -> Any:
    """MATLAB has no vectors, only matrices of one row or one column."""
    return np.ravel(as_array(value)) if value.ndim == 2 and 1 in value.shape else value
