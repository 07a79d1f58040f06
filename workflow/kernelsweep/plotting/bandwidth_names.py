"""A bandwidth's name in a figure, which carries its percent or its given sigmas."""

from typing import Any

import numpy as np
import pandas as pd

_SIGMAS = [f"{column}_{side}" for side in "xy" for column in ("sigma", "sigmas")]


def with_bandwidth_names(table: pd.DataFrame, by_value: bool = True) -> pd.DataFrame:
    """Given sigmas are called "given", unless they are named `by_value`."""
    if "bandwidth" not in table:
        return table
    settings = table.filter(["bandwidth", "percent"]).astype(object)
    for name in table.columns.intersection(_SIGMAS) if by_value else ():
        settings[name] = table[name].astype(object).where(settings["bandwidth"] == "given")
    codes = settings.groupby(list(settings), dropna=False, sort=False).ngroup().to_numpy()
    firsts = settings.iloc[np.unique(codes, return_index=True)[1]].to_dict("records")
    return table.assign(bandwidth=np.array(list(map(_name, firsts)), object)[codes])


def _name(row: dict[Any, Any]) -> Any:
    if not pd.isna(row.get("percent")):
        return f"{row['bandwidth']} {row['percent']:g}%"
    sigmas = [row[name] for name in _SIGMAS if not pd.isna(row.get(name))]
    texts = (f"{sigma:.4g}" if isinstance(sigma, int | float) else str(sigma) for sigma in sigmas)
    return f"σ = {', '.join(dict.fromkeys(texts))}" if sigmas else row["bandwidth"]
