"""Array files: .npy, .npz, .mat, HDF5, IDX and folders of them. Nothing is unpickled."""

import io
import math
import struct
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kernelsweep.data.readers import limits
from kernelsweep.data.readers.source import CONTAINER_SUFFIXES, array_files

Loader = Callable[[], NDArray[Any]]

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint", "sparse")


def list_arrays(path: Path) -> dict[str, Loader]:
    """A function that loads each array, in natural order. A lone array has its file's stem."""
    from natsort import natsorted

    if path.is_dir():
        arrays = _folder(path)
    else:
        with limits.reading(path):
            found = _OPENERS.get(path.suffix.lower(), _idx)(path)
        arrays = {name: partial(_checked, path, name, load) for name, load in found.items()}
    if not arrays:
        raise ValueError(f"{path} holds no arrays.")
    return {name: arrays[name] for name in natsorted(arrays)}


def _checked(path: Path, name: str, load: Loader) -> NDArray[Any]:
    with limits.reading(path):
        array = load()
        if array.dtype.kind not in "biufUSM":
            raise ValueError(f"{name!r} holds {array.dtype.name} values, not real numbers or text.")
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _folder(path: Path) -> dict[str, Loader]:
    arrays = {}
    for file in array_files(path):
        found = list_arrays(file)
        for member, load in found.items():
            name = file.stem if len(found) == 1 else f"{file.stem}/{member}"
            if name in arrays:
                raise ValueError(f"{path} has two files for {name!r}.")
            arrays[name] = load
    return arrays


def _read_npy(path: Path, name: str, stream: Any, *, start: int | None, size: int) -> NDArray[Any]:
    """Map the `size` bytes of .npy at `start` in the file, or unpack them if there is no start."""
    old = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError(
            f"{name!r} holds pickled Python objects, which are never loaded. "
            "Save it with a numeric or string dtype."
        )
    length = math.prod(shape) * dtype.itemsize
    if stream.tell() + length > size:
        raise ValueError(f"{name!r} is cut short: its shape {shape} needs {length:,} bytes.")
    if start is not None and length and shape:
        return np.memmap(path, dtype, "r", start + stream.tell(), shape, "F" if fortran else "C")
    limits.check_size(repr(name), length)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _npy(path: Path) -> dict[str, Loader]:
    def load() -> NDArray[Any]:
        with path.open("rb") as stream:
            return _read_npy(path, path.stem, stream, start=0, size=path.stat().st_size)

    return {path.stem: load}


def _npz(path: Path) -> dict[str, Loader]:
    def load(name: str, member: zipfile.ZipInfo) -> NDArray[Any]:
        start = None
        if member.compress_type == zipfile.ZIP_STORED:
            # A member's data follows a 30-byte header that ends with the lengths of two fields.
            lengths = np.fromfile(path, np.uint8, 4, offset=member.header_offset + 26)
            start = member.header_offset + 30 + sum(struct.unpack("<HH", lengths.tobytes()))
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            return _read_npy(path, name, stream, start=start, size=member.file_size)

    with zipfile.ZipFile(path) as archive:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
    return {name: partial(load, name, member) for name, member in members.items()}


def _mat(path: Path) -> dict[str, Loader]:
    from scipy import io as matlab
    from scipy import sparse

    if matlab.matlab.matfile_version(str(path))[0] == 2:
        return _hdf5(path, from_matlab=True)

    def load(name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        limits.check_size(repr(name), 8 * math.prod(shape))
        array = matlab.loadmat(path, variable_names=[name])[name]
        return _as_vector(array.toarray() if sparse.issparse(array) else array)

    return {
        name: partial(load, name, shape)
        for name, shape, kind in matlab.whosmat(path)
        if kind.startswith((*_MATLAB_NUMBERS, "char"))
    }


def _hdf5(path: Path, *, from_matlab: bool = False) -> dict[str, Loader]:
    import h5py

    def load(name: str) -> NDArray[Any]:
        with h5py.File(path, "r") as file:
            stored = file[name]
            if stored.external or stored.is_virtual:
                raise ValueError(f"{name!r} keeps its values in other files, which are not read.")
            offset = stored.id.get_offset()
            # Only a type that NumPy lays out as HDF5 does can be mapped.
            plain = stored.dtype.kind in "iuf" and stored.id.get_type() == h5py.h5t.py_create(
                stored.dtype
            )
            if plain and offset is not None and stored.id.get_storage_size() and stored.shape:
                array: NDArray[Any] = np.memmap(path, stored.dtype, "r", offset, stored.shape)
            else:
                limits.check_size(repr(name), stored.nbytes)
                is_text = h5py.check_string_dtype(stored.dtype)
                array = np.array(stored.asstr("utf-8")[()], str) if is_text else np.asarray(stored)
        # MATLAB stores its axes in the reverse order.
        return _as_vector(array.T) if from_matlab else array

    arrays: dict[str, Loader] = {}

    def visit(name: str, stored: Any) -> None:
        if not isinstance(stored, h5py.Dataset):
            return
        if from_matlab:
            kind = np.bytes_(stored.attrs.get("MATLAB_class", b"")).decode()
            unused = name.startswith("#") or "MATLAB_empty" in stored.attrs
            if unused or not kind.startswith(_MATLAB_NUMBERS):
                return
        arrays[name] = partial(load, name)

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return arrays


def _as_vector(array: NDArray[Any]) -> NDArray[Any]:
    """MATLAB has no vectors, only matrices of one row or one column."""
    return array.reshape(-1) if array.ndim == 2 and 1 in array.shape else array


def _idx(path: Path) -> dict[str, Loader]:
    import idx2numpy

    return {path.stem: lambda: idx2numpy.convert_from_file(io.BytesIO(limits.unpacked_bytes(path)))}


_OPENERS: dict[str, Callable[[Path], dict[str, Loader]]] = {
    **dict.fromkeys(CONTAINER_SUFFIXES, _hdf5),
    ".npy": _npy,
    ".npz": _npz,
    ".mat": _mat,
}
