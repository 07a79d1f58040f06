"""Saved embeddings: a versioned zip of arrays and JSON, with no pickle."""

from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.archives import Archive, under, write_members
from kernelsweep.common.arrays import Floats, as_rows, require_finite, standardize
from kernelsweep.common.atomic import atomic_write
from kernelsweep.kpca.embedding import Embedding
from kernelsweep.stages.records import Layout

FORMAT, VERSION = "kernelsweep embedding", 1


@dataclass(frozen=True, eq=False)
class Model:
    """An embedding, with what was done to the training columns before it."""

    embedding: Embedding
    layout: Layout
    shift: Floats
    scale: Floats

    def transform(self, X: ArrayLike) -> Floats:
        """The coordinates of new rows, in the training file's units.

        A DataFrame that has all the training columns may have them in any order.
        """
        table: Any = X
        if set(self.layout) <= set(getattr(table, "columns", ())):
            X = self._by_name(table)
        rows = as_rows(X)
        if rows.shape[1] != len(self.shift):
            raise ValueError(f"X has {rows.shape[1]} columns; the model needs {len(self.shift)}")
        if self.shift.any() or (self.scale != 1).any():
            rows = standardize(rows, (self.shift, self.scale))
        return self.embedding.transform(rows)

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "version": VERSION, "layout": self.layout}
        arrays = {f"embedding/{name}": array for name, array in self.embedding.to_arrays().items()}
        stream = BytesIO()
        write_members(
            stream, {"about": about, "shift": self.shift, "scale": self.scale, **arrays}.items()
        )
        return stream.getvalue()

    def _by_name(self, table: Any) -> Floats:
        columns = []
        for name, levels in self.layout.items():
            if levels is None:
                columns.append(as_rows(table[name], repr(name)))
                require_finite(columns[-1], repr(name))
                continue
            values = np.asarray(table[name]).astype(str)
            if unseen := set(values.tolist()) - set(levels):
                raise ValueError(
                    f"{name!r} has the level {min(unseen)!r}, which the model never saw"
                )
            columns.append(values[:, None] == np.array(levels))
        return np.hstack(columns, dtype=np.float64)


def save_model(fitted: Any, path: str | PathLike[str]) -> None:
    """Save a fitted `KernelPCA`, for `load_model` or `kernelsweep embed --model`."""
    if not hasattr(fitted, "embedding_"):
        raise ValueError("only a fitted KernelPCA can be saved")
    columns = fitted.embedding_.columns
    names = getattr(fitted, "feature_names_in_", range(1, columns + 1))
    layout = dict.fromkeys(map(str, names))
    with atomic_write(Path(path)) as stream:
        stream.write(
            Model(fitted.embedding_, layout, np.zeros(columns), np.ones(columns)).to_bytes()
        )


def load_model(path: str | PathLike[str]) -> Model:
    """A model from `save_model`, `kernelsweep embed`, or an analysis with `save_model: true`."""
    archive = Archive(Path(path))
    about = archive.get("about")
    if not isinstance(about, dict) or about.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved kernelsweep model")
    if about["version"] > VERSION:
        raise ValueError(f"{path} is in format {about['version']}; upgrade kernelsweep to read it")
    embedding = Embedding.from_arrays(under("embedding", archive))
    return Model(embedding, about["layout"], archive["shift"], archive["scale"])
