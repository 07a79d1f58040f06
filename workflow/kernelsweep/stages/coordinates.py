"""Coordinates as a table, with their rows' ids and labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernelsweep.common.arrays import Floats


def coordinate_table(coordinates: Floats, texts: Mapping[str, Any]) -> pd.DataFrame:
    """Rows without an id of their own are numbered from 1."""
    columns = {"id": texts.get("ids", np.arange(1, len(coordinates) + 1).astype(str))}
    if "labels" in texts:
        columns["label"] = texts["labels"]
    return pd.DataFrame(columns | {f"pc{k}": values for k, values in enumerate(coordinates.T, 1)})
