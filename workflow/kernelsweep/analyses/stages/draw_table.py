"""The figure stage, for plots of an analysis's table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kernelsweep.analyses.frames import Kept, read_frame
from kernelsweep.analyses.stages.rendering import Drawing, rendered
from kernelsweep.runner.output import Output


def run(
    table: Sequence[Output],
    kept: Kept,
    unnamed: list[str],
    by_value: bool,
    plot: Drawing,
    options: dict[str, Any],
) -> list[Output]:
    """`unnamed` are axes that may yet prove swept. `by_value` labels given sigmas by value."""
    frame = read_frame(table, kept)
    if hidden := [axis for axis in unnamed if frame[axis].nunique() > 1]:
        if "hue" not in options:
            raise ValueError(
                f"`{hidden[0]}` has several values, but this figure hides it; "
                "name it, or fix it in `where`"
            )
        options = options | {"hue": [*options["hue"], *hidden]}
    if "bandwidth" in frame:
        rows = frame.drop_duplicates("cell").to_dict("records")
        frame["bandwidth"] = frame["cell"].map({r["cell"]: _bandwidth(r, by_value) for r in rows})
    return rendered(plot(frame, **options))


def _bandwidth(row: dict[Any, Any], by_value: bool) -> Any:
    if not pd.isna(row.get("percent")):
        return f"{row['bandwidth']} {row['percent']:g}%"
    if row["bandwidth"] != "given" or not by_value:
        return row["bandwidth"]
    sigmas = (row.get(f"{column}_{side}") for side in "xy" for column in ("sigma", "sigmas"))
    texts = (f"{s:.4g}" if isinstance(s, int | float) else str(s) for s in sigmas if not pd.isna(s))
    return f"σ = {', '.join(dict.fromkeys(texts))}"
