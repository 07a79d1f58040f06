"""Read an embedding's table: its principal components and its labels."""

import numpy as np
import pandas as pd

from kernelsweep.plotting.classes import Classes, by_either
from kernelsweep.plotting.facets import numbers
from kernelsweep.plotting.scales import Floats


def coordinates(table: pd.DataFrame, count: int) -> Floats:
    return np.column_stack([numbers(table, f"pc{index + 1}") for index in range(count)])


def component_name(table: pd.DataFrame, component: int, row: int) -> str:
    """Such as "PC 1 (23.4%)", with the explained variance where this row gives it."""
    column = f"ratio{component}"
    ratio = table[column].iloc[row] if column in table else None
    return f"PC {component}" if pd.isna(ratio) else f"PC {component} ({ratio:.1%})"


def label_classes(table: pd.DataFrame, color_by: str | None = None) -> Classes:
    labels, groups = (table[k].to_numpy() if k in table else None for k in ("label", "group"))
    return by_either(labels, groups, len(table), color_by)
