"""The size of the data in a user's file, from its headers or its first lines alone.

Parsing a large file is work for a job, and not for a cluster's login node.
"""

import bz2
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from kernelsweep.data.readers.source import HDF5_SUFFIXES, files_in, is_array_file

_HEAD_BYTES = 1 << 20
# For the formats that do not say: how many columns, and the bytes of each value in the file.
_USUAL_COLUMNS, _USUAL_BYTES = 20, 8
_PACKED = (".xlsx", ".xlsm", ".xlsb", ".ods", ".gz", ".mat")
_OPAQUE = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".h5ad", ".feather", ".arrow", ".dta")


class Outline(NamedTuple):
    """Of one array, or of a whole table."""

    rows: int
    columns: int
    size: float  # Bytes as it is stored, once unpacked.
    is_parsed: bool = False
    name: str = ""


def outlines(path: Path) -> list[Outline]:
    """It never fails: the data job will say what is wrong, while other work goes on."""
    found = []
    for file in files_in(path):
        try:
            found += list(_outlined(file)) or [_by_size(file)]
        except Exception:  # Each library has its own exceptions for a damaged file.
            found.append(_by_size(file))
    if len(found) > 1 and found[0].is_parsed:  # The parts of one table.
        rows, size = sum(each.rows for each in found), sum(each.size for each in found)
        return [found[0]._replace(rows=rows, size=size)]
    return found


def _outlined(path: Path) -> Iterator[Outline]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        with path.open("rb") as stream:
            yield _npy(stream, path.stem)
    elif suffix == ".npz":
        yield from _npz(path)
    elif suffix == ".safetensors":
        yield from _safetensors(path)
    elif suffix in HDF5_SUFFIXES:
        yield from _hdf5(path)
    elif suffix in (".parquet", ".pq"):
        from pyarrow.parquet import read_metadata

        table = read_metadata(path)
        values = sum(table.row_group(0).column(k).num_values for k in range(table.num_columns))
        columns = values // table.row_group(0).num_rows  # A cell may hold a list.
        yield Outline(table.num_rows, columns, 8.0 * table.num_rows * columns, True)
    elif not is_array_file(path) and suffix not in _OPAQUE:
        yield _text(path)


def _array(shape: Any, item_size: float, name: str) -> Outline:
    rows, *rest = shape or [1]
    return Outline(rows, math.prod(rest), item_size * math.prod(shape), name=name)


def _npy(stream: IO[bytes], name: str) -> Outline:
    from numpy.lib import format as npy

    is_old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(stream)
    return _array(shape, dtype.itemsize, name)


def _npz(path: Path) -> Iterator[Outline]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if {"format.npy", "shape.npy", "data.npy"} <= set(names):  # SciPy's sparse matrix.
            from numpy.lib.format import read_array

            rows = int(read_array(archive.open("shape.npy"))[0])
            values = _npy(archive.open("data.npy"), "").rows
            yield Outline(rows, values // rows + 1, 32.0 * values)  # With indices, and a copy.
        else:
            yield from (_npy(archive.open(name), name[:-4]) for name in names)


def _safetensors(path: Path) -> Iterator[Outline]:
    with path.open("rb") as stream:
        length = min(int.from_bytes(stream.read(8), "little"), 16 * _HEAD_BYTES)
        header = json.loads(stream.read(length))
    for name, tensor in header.items():
        if name != "__metadata__":
            start, stop = tensor["data_offsets"]
            yield _array(tensor["shape"], 0, name)._replace(size=stop - start)


def _hdf5(path: Path) -> list[Outline]:
    import h5py

    found: list[Outline] = []

    def note(name: str, member: Any) -> None:
        if isinstance(member, h5py.Dataset):
            found.append(_array(member.shape, member.dtype.itemsize, name))

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def _text(path: Path) -> Outline:
    text, used = bytearray(), 0
    unpacker: Any = {".gz": zlib.decompressobj(31), ".bz2": bz2.BZ2Decompressor()}.get(
        path.suffix.lower()
    )
    with path.open("rb") as stream:
        while len(text) < _HEAD_BYTES and (piece := stream.read(4096)):
            text += unpacker.decompress(piece) if unpacker else piece
            used += len(piece)
            if unpacker and unpacker.eof:
                break
    scale, lines = path.stat().st_size / used, text.splitlines()
    line = lines[(len(lines) - 1) // 2]  # Past any preamble, and short of the cut.
    columns = max(map(line.count, (b",", b";", b"\t", b"|"))) + 1
    columns = columns if columns > 1 else len(line.split())
    return Outline(math.ceil(scale * len(lines)), max(columns, 1), scale * len(text), True)


def _by_size(path: Path) -> Outline:
    size = path.stat().st_size if path.exists() else 0
    size *= 3 if path.suffix.lower() in _PACKED else 1
    rows = max(size // _USUAL_BYTES // _USUAL_COLUMNS, 100)
    return Outline(rows, _USUAL_COLUMNS, size, not is_array_file(path))
