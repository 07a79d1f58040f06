"""Saved embeddings: a versioned zip of arrays and JSON, with no pickle."""

import json
import zipfile
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.archives import read_member, write_members
from kernelsweep.common.arrays import Floats, as_finite_rows, as_rows, standardize
from kernelsweep.common.atomic import atomic_write
from kernelsweep.data.draws import Layout
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.supplied import Supplied
from kernelsweep.kpca.embedding import Embedding

FORMAT, VERSION = "kernelsweep embedding", 2  # Format 2 adds sparse rows to format 1.


@dataclass(frozen=True, eq=False)
class SavedModel:
    """An embedding, with what was done to the training columns before it.

    Attributes
    ----------
    embedding : Embedding
        The fitted model.
    layout : mapping
        Each training column's name, with its levels if it is a category.
    shift, scale : array
        What is taken from each column, and what it is then divided by.

    Examples
    --------
    >>> ks.save_model(ks.KernelPCA(2).fit(np.eye(3)), "model.npz")
    >>> ks.load_model("model.npz").layout
    {'1': None, '2': None, '3': None}
    """

    embedding: Embedding
    layout: Layout
    shift: Floats
    scale: Floats

    def transform(self, X: ArrayLike, device: Device = None) -> Floats:
        """The coordinates of new rows, in the training file's units.

        A DataFrame that has all the training columns may have them in any order.
        """
        table: Any = X
        if set(self.layout) <= set(getattr(table, "columns", ())):
            X = self._by_name(table)
        with using(device, X):
            rows = as_rows(X)
            if rows.shape[1] != len(self.shift):
                raise ValueError(
                    f"X has {rows.shape[1]} columns; the model needs {len(self.shift)}"
                )
            if self.shift.any() or (self.scale != 1).any():
                rows = standardize(rows, (self.shift, self.scale))
            return self.embedding.transform(rows)

    def to_bytes(self) -> bytes:
        if isinstance(getattr(self.embedding.basis, "kernel", None), Supplied):
            raise ValueError(
                "a saved model holds no code, so its kernel cannot be your own function"
            )
        arrays = {f"embedding/{name}": array for name, array in self.embedding.to_arrays().items()}
        version = VERSION if any("." in name for name in arrays) else 1
        about, stream = {"format": FORMAT, "version": version, "layout": self.layout}, BytesIO()
        write_members(
            stream,
            {
                "about": json.dumps(about),
                "shift": self.shift,
                "scale": self.scale,
                **arrays,
            }.items(),
        )
        return stream.getvalue()

    def _by_name(self, table: Any) -> Floats:
        columns = []
        for name, levels in self.layout.items():
            if levels is None:
                columns.append(as_finite_rows(table[name], repr(name)))
                continue
            values = np.asarray(table[name]).astype(str)
            if unseen := set(values.tolist()) - set(levels):
                raise ValueError(
                    f"{name!r} has the level {min(unseen)!r}, which the model never saw"
                )
            columns.append(values[:, None] == np.array(levels))
        return np.hstack(columns, dtype=np.float64)


@public
def save_model(fitted: Any, path: str | PathLike[str]) -> None:
    """Save a fitted `KernelPCA`, for `load_model` or `kernelsweep embed --model`.

    Parameters
    ----------
    fitted : KernelPCA
        Its kernel must be a built-in one, since a saved model holds no code.
    path : str or path
        The file to write. It holds rows of your data.

    Returns
    -------
    None

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> ks.save_model(ks.KernelPCA(2).fit(X), "model.npz")
    """
    if not hasattr(fitted, "embedding_"):
        raise ValueError("only a fitted KernelPCA can be saved")
    columns = fitted.embedding_.columns
    names = getattr(fitted, "feature_names_in_", range(1, columns + 1))
    layout = dict.fromkeys(map(str, names))
    with atomic_write(Path(path)) as stream:
        stream.write(
            SavedModel(fitted.embedding_, layout, np.zeros(columns), np.ones(columns)).to_bytes()
        )


@public
def load_model(path: str | PathLike[str]) -> SavedModel:
    """Open a saved model. Nothing in the file is run or imported.

    Parameters
    ----------
    path : str or path
        From `save_model`, `kernelsweep embed`, or an analysis with `save_model: true`.

    Returns
    -------
    SavedModel
        Its `transform` takes rows in the training file's own units.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> ks.save_model(ks.KernelPCA(2).fit(X), "model.npz")
    >>> ks.load_model("model.npz").transform(X[:5]).shape
    (5, 2)
    """

    def damaged() -> ValueError:
        return ValueError(f"{path} is damaged, or was not written by kernelsweep")

    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise damaged() from None
    with archive:
        about = read_member(archive, "about.json", damaged)
        if not isinstance(about, dict) or about.get("format") != FORMAT:
            raise ValueError(f"{path} is not a saved kernelsweep model")
        if about["version"] > VERSION:
            raise ValueError(
                f"{path} is in format {about['version']}; upgrade kernelsweep to read it"
            )
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {Path(name).stem: read_member(archive, name, damaged) for name in names}
    return SavedModel(
        Embedding.from_arrays(arrays), about["layout"], arrays["shift"], arrays["scale"]
    )
