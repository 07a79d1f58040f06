"""Files of layers: written a batch at a time, and opened without being read."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from kernelsweep.common.arrays import Rows, as_strings
from kernelsweep.common.atomic import atomic_write
from kernelsweep.common.named_layers import Layers
from kernelsweep.common.stored_arrays import NOTES_MARK
from kernelsweep.data.readers.layers import read_layers
from kernelsweep.data.readers.source import FileSource
from kernelsweep.kernels.keywords import public


@public
def load_layers(
    path: str | PathLike[str], *, mask: str | None = None, samples: int | None = None, seed: int = 0
) -> Layers:
    """The layers in a file, as the command `matrix` reads them, but with no search for codes.

    Parameters
    ----------
    path : str or Path
        A .npz, .safetensors, HDF5 or MATLAB file, or a folder of .npy files.
    mask : str
        The array that marks real tokens; by default, "attention_mask".
    samples : int
        Take a random sample of this many rows. The same seed takes the same rows of each file.
    ...

    Returns
    -------
    dict
        Arrays in the file's order, memory-mapped where the format allows. Its `name` is the
        file's, and its `notes` say what was pooled or left out.

    Examples
    --------
    >>> np.savez("net.npz", relu=np.ones((50, 8)), fc=np.ones((50, 2)))
    >>> ks.load_layers("net.npz", samples=20)
    Layers('net', {'relu': (20, 8), 'fc': (20, 2)})
    """
    path, sample = Path(path), None if samples is None else (samples, seed)
    [found], _, notes = read_layers(FileSource(path, mask=mask, missing=("none",)), sample)
    arrays = {v.name: as_strings(v.levels)[v.values] if v.levels else v.values for v in found}
    return Layers(arrays, path.stem, notes)


@dataclass
class _Spool:
    file: IO[bytes]
    shape: tuple[int, ...]  # Of one sample.
    dtype: np.dtype
    rows: int = 0


class LayerWriter(ExitStack):
    """A zip file takes its members one after another, so each waits in a file of its own."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._spools = path, dict[str, _Spool]()
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, name: str, rows: Rows) -> None:
        if name not in self._spools:
            # Beside the result, since a temporary folder may be in memory.
            file = self.enter_context(tempfile.TemporaryFile(dir=self._path.parent))  # noqa: SIM115
            self._spools[name] = _Spool(file, rows.shape[1:], rows.dtype)
        spool = self._spools[name]
        if rows.shape[1:] != spool.shape:
            raise ValueError(
                f"{name!r} has the shape {spool.shape} for some samples and {rows.shape[1:]} for "
                "others. For tokens, give `mask`; or make the shapes agree with `reduce`"
            )
        spool.file.write(np.ascontiguousarray(rows, spool.dtype).data)
        spool.rows += len(rows)

    def finish(self, notes: Sequence[str]) -> None:
        with atomic_write(self._path) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.comment = "\n".join([NOTES_MARK, *notes]).encode()
            for name, spool in self._spools.items():
                header = {
                    "descr": spool.dtype.str,
                    "fortran_order": False,
                    "shape": (spool.rows, *spool.shape),
                }
                with (
                    archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member,
                    spool.file,
                ):
                    npy.write_array_header_1_0(member, header)
                    spool.file.seek(0)
                    shutil.copyfileobj(spool.file, member, 1 << 20)
