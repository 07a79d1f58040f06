"""MATLAB's files, from version 4 to 7.3."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from kernelsweep.common.arrays import as_array
from kernelsweep.common.stored_arrays import StoredArrays
from kernelsweep.common.wording import listing
from kernelsweep.data.readers import limits

_NUMBERS = (b"double", b"single", b"logical", b"int", b"uint")


def read_matlab(path: Path) -> StoredArrays:
    is_hdf5 = matlab.matfile_version(str(path))[0] == 2
    found, others = (_version_73 if is_hdf5 else _earlier)(path)
    if others:
        found.notes.append(f"{listing(others)}: left out, since only plain arrays are read.")
    return found


def _earlier(path: Path) -> tuple[StoredArrays, list[str]]:
    def load(name: str, shape: tuple[int, ...], kind: str) -> Any:
        if kind != "sparse":
            limits.check_size(repr(name), 8 * math.prod(shape))
        with warnings.catch_warnings(action="ignore"):
            return _as_vector(matlab.loadmat(path, variable_names=[name])[name])

    found, others = StoredArrays({}), []
    for name, shape, kind in _variables(path):
        if name.startswith("__"):
            continue
        if kind.encode().startswith((*_NUMBERS, b"char", b"sparse")):
            found.loaders[name] = partial(load, name, shape, kind)
        else:
            others.append(name)
    return found, others


def _variables(path: Path) -> Iterator[tuple[str, tuple[int, ...], str]]:
    """The name, shape and class of each, without unpacking any array."""
    with path.open("rb") as stream:
        is_v4 = matlab.matfile_version(stream)[0] == 0
        # One at a time, because SciPy cannot list a `string` or `table`, and may call each "None".
        for part in [stream] if is_v4 else [part for _, part in matlab.varmats_from_mat(stream)]:
            try:
                yield from matlab.whosmat(part)
            except TypeError:
                *_, (name, value) = matlab.loadmat(part).items()
                yield value[0][0].decode() if name == "None" else name, (), "opaque"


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
