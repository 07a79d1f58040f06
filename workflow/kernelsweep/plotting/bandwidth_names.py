"""A bandwidth's name in a figure, which carries its percent or its given sigmas."""

from typing import Any

import numpy as np
import pandas as pd

from kernelsweep.plotting.facets import distinct_rows

_SIGMAS = [f"{column}_{side}" for side in "xy" for column in ("sigma", "sigmas")]


def with_bandwidth_names(table: pd.DataFrame, by_value: bool = True) -> pd.DataFrame:
    """Given sigmas are called "given", unless they are named `by_value`."""
    if "bandwidth" not in table:
        return table
    settings = table.filter(["bandwidth", "percent"]).astype(object)
    for name in table.columns.intersection(_SIGMAS) if by_value else ():
        settings[name] = table[name].astype(object).where(settings["bandwidth"] == "given")
    codes, keys = distinct_rows(settings)
    names = [_name(dict(zip(settings, key, strict=True))) for key in keys]
    return table.assign(bandwidth=np.array(names, object)[codes])


def _name(row: dict[Any, Any]) -> Any:
    if row.get("percent") is not None:
        return f"{row['bandwidth']} {row['percent']:g}%"
    sigmas = [row[name] for name in _SIGMAS if row.get(name) is not None]
    texts = (f"{sigma:.4g}" if isinstance(sigma, int | float) else str(sigma) for sigma in sigmas)
    return f"σ = {', '.join(dict.fromkeys(texts))}" if sigmas else row["bandwidth"]
