"""HDF5 and NetCDF files, whose values are masked and unpacked as the CF conventions say."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from natsort import natsorted

from kernelsweep.common.arrays import Rows
from kernelsweep.common.stored_arrays import StoredArrays
from kernelsweep.data.readers import limits

_COORDINATE = "it is a coordinate"
_BARE_DIMENSION = b"This is a netCDF dimension but not a netCDF variable"
# What NetCDF leaves where nothing was written. HDF5 records this for each data set.
_CLASSIC_FILLS = {"h": -32767, "i": -2147483647, **dict.fromkeys("fd", 9.969209968386869e36)}


def read_hdf5(path: Path) -> StoredArrays:
    if not h5py.is_hdf5(path) and path.suffix.lower().startswith(".nc"):
        return _classic(path)
    found = StoredArrays({})
    with h5py.File(path, "r") as file:
        for name, stored in data_sets(file).items():
            if not np.bytes_(stored.attrs.get("NAME", b"")).startswith(_BARE_DIMENSION):
                found.loaders[name] = partial(load_data_set, path, name)
            if stored.is_scale:
                found.on_request |= _coordinates(name, stored.attrs)
    return found


def data_sets(file: Any) -> dict[str, Any]:
    """In the order of their making where the file keeps it, and else in natural order."""

    @cache
    def places(name: str) -> dict[str, int]:
        group = file[name or "/"]
        is_ordered = group.id.get_create_plist().get_link_creation_order()
        return {member: k for k, member in enumerate(group if is_ordered else natsorted(group))}

    def place(name: str) -> list[int]:
        steps = name.split("/")
        return [places("/".join(steps[:k]))[step] for k, step in enumerate(steps)]

    names: list[str] = []
    file.visit(names.append)  # It follows no link to another file.
    return {
        name: file[name]
        for name in sorted(names, key=place)
        if isinstance(file[name], h5py.Dataset)
    }


def load_data_set(path: Path, name: str) -> Rows:
    with h5py.File(path, "r") as file:
        stored = file[name]
        if stored.external or stored.is_virtual:
            raise ValueError(f"{name!r} keeps its values in other files, which are not read.")
        offset, is_numeric = stored.id.get_offset(), stored.dtype.kind in "iuf"
        # Only a type that NumPy lays out as HDF5 does can be mapped.
        plain = is_numeric and stored.id.get_type() == h5py.h5t.py_create(stored.dtype)
        if plain and offset is not None and stored.id.get_storage_size() and stored.shape:
            array: Rows = np.memmap(path, stored.dtype, "r", offset, stored.shape)
        else:
            limits.check_size(repr(name), stored.nbytes)
            is_text = h5py.check_string_dtype(stored.dtype) and stored.dtype != "S1"
            array = np.array(stored.asstr("utf-8")[()], "T") if is_text else np.asarray(stored)
        fill = stored.fillvalue if is_numeric and stored.fillvalue not in (0, 1) else None
        return _unpacked(array, stored.attrs, fill)


def _classic(path: Path) -> StoredArrays:
    from scipy.io import netcdf_file

    found = StoredArrays({})
    with netcdf_file(path, mmap=False) as file:
        for name, stored in file.variables.items():
            fill = _CLASSIC_FILLS.get(stored.typecode())
            found.loaders[name] = partial(_unpacked, stored.data, vars(stored), fill)
            if stored.dimensions == (name,):
                found.on_request |= _coordinates(name, vars(stored))
    return found


def _coordinates(name: str, attributes: Mapping[str, Any]) -> dict[str, str]:
    bounds = np.asarray(attributes.get("bounds", name)).astype(str).item()
    return dict.fromkeys([name, bounds], _COORDINATE)


def _unpacked(values: Rows, attributes: Mapping[str, Any], usual_fill: Any) -> Rows:
    """The limits and fill values are those of the values as they are stored."""
    if values.dtype == "S1" and values.ndim == 2:  # NetCDF spells a text along an axis.
        return np.ascontiguousarray(values).view(f"S{values.shape[1]}")[:, 0]
    if values.dtype.kind not in "iuf":
        return values
    own = values.dtype
    is_unsigned = np.asarray(attributes.get("_Unsigned", "")).astype(str).item().lower() == "true"
    values = values.view(own.str.replace("i", "u")) if is_unsigned else values

    def numbers(key: str, default: Any = None) -> Rows:
        given = np.ravel(attributes.get(key, default))
        return given if given.dtype.kind in "iuf" else np.empty(0)

    @np.errstate(all="ignore")
    def stored(key: str, default: Any = None) -> Rows:
        given = numbers(key, default)
        return (
            given.astype(own).view(values.dtype)
            if own.kind == "f" or (given.dtype.kind == "i" and is_unsigned)
            else given
        )

    lows, highs = (
        [*stored(f"valid_{end}"), *stored("valid_range")[k : k + 1]]
        for k, end in enumerate(("min", "max"))
    )
    fills = [*stored("_FillValue", usual_fill), *stored("missing_value")]
    tests = [(np.equal, fills), (np.less, lows), (np.greater, highs)]
    mask: Any = False
    for test, limit in ((test, limit) for test, own_limits in tests for limit in own_limits):
        mask |= test(values, limit)
    for factor in numbers("scale_factor"):
        values = values * np.float64(factor)
    for offset in numbers("add_offset"):
        values = values + np.float64(offset)
    return np.ma.array(values, mask=mask) if np.any(mask) else values
