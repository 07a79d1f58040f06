"""An array as a column of a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from kernelsweep.common.arrays import as_array
from kernelsweep.common.stored_arrays import Loader
from kernelsweep.data.readers.table import Numbers, Texts

WHOLE_ARRAY = ""  # The name of a file's main matrix, where that is not taken apart.


@dataclass(frozen=True)
class ArrayColumn:
    """It has a sample along its first axis."""

    load: Loader
    parts: Sequence[str] = ()  # The names of its own columns, where they have any.

    def numbers(self, gaps: Collection[str] = ()) -> Numbers | None:
        if (array := self.load()).dtype.kind not in "biuf":
            return None
        if np.ma.is_masked(array) and array.ndim > 1:
            array = array.reshape(len(array), -1)
            kept = np.flatnonzero(~np.ma.getmaskarray(array).all(axis=0))
            if 0 < len(kept) < array.shape[1]:  # Such as the land, in a field of the sea.
                remark = f"read without {array.shape[1] - len(kept):,} columns that are all missing"
                return Numbers(as_array(array[:, kept]), remark, list(map(str, kept + 1)))
        array = as_array(array.view(np.uint8) if array.dtype == np.bool_ else array)
        return Numbers(array if array.ndim else array[None], parts=self.parts)

    def texts(self) -> Texts:
        array = np.atleast_1d(as_array(self.load()))
        if array.size != len(array):
            raise ValueError(f"one value per row is needed, but the shape is {array.shape}.")
        levels, codes = np.unique(array.reshape(-1), return_inverse=True)
        texts = np.char.decode(levels).tolist() if levels.dtype.kind == "S" else map(str, levels)
        if levels.dtype.kind == "f":  # MATLAB's class 3 is 3.0
            texts = (text.removesuffix(".0") for text in texts)
        return Texts.tidied(texts, codes)
