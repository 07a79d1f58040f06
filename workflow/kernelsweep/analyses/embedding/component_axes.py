"""Read an embedding's table: its principal components and its labels."""

import numpy as np
import pandas as pd

from kernelsweep.plotting.classes import Classes, by_label
from kernelsweep.plotting.facets import numbers
from kernelsweep.plotting.scales import Floats


def coordinates(table: pd.DataFrame, count: int) -> Floats:
    return np.column_stack([numbers(table, f"pc{index + 1}") for index in range(count)])


def component_name(table: pd.DataFrame, component: int, row: int) -> str:
    """Such as "PC 1 (23.4%)", with the explained variance where this row gives it."""
    column = f"ratio{component}"
    ratio = table[column].iloc[row] if column in table else None
    return f"PC {component}" if pd.isna(ratio) else f"PC {component} ({ratio:.1%})"


def label_classes(table: pd.DataFrame) -> Classes:
    return by_label(table["label"].to_numpy() if "label" in table else None, len(table))
