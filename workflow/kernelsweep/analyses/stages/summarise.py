"""The table stage for replicates: summary.csv and summary.tex."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernelsweep.analyses.frames import (
    PLACE,
    Kept,
    SweepLayout,
    as_csv,
    read_frame,
    with_axes,
)
from kernelsweep.common.replicates import rejections, spread_of
from kernelsweep.plotting.labels import describe
from kernelsweep.runner.output import Output


def run(
    table: Sequence[Output],
    kept: Kept,
    groups: dict[str, list[int]],
    sweep: SweepLayout,
    keys: list[str],
    options: dict[str, Any],
) -> list[Output]:
    """`groups` takes each point, and each cell, to its place in `sweep`, which lacks the axes
    that are summarised. `keys` are the other columns that keep rows apart."""
    frame, level = read_frame(table, kept), options["level"]
    if "score" not in frame:
        frame = _by_component(frame)
    for place in PLACE:
        frame[place] = np.take(groups[place], frame[place])
    codes = np.asarray(frame.groupby([*PLACE, *keys], sort=False, observed=True).ngroup())
    rows = (
        frame[[*PLACE, *keys]].iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
    )
    scores = spread_of(frame["score"].to_numpy(), codes, len(rows))
    rows["count"], rows["mean"], rows["deviation"] = scores
    rows["low"], rows["high"] = scores.interval(level)
    if "pvalue" in frame:
        tests = spread_of(
            rejections(frame["pvalue"].to_numpy(), options["alpha"]), codes, len(rows)
        )
        rows["tested"], rows["rejected"] = tests.number, tests.mean
        rows["rejected_low"], rows["rejected_high"] = tests.share_interval(level)
    summary = with_axes(sweep, [rows])
    shown = summary.drop(columns=PLACE)
    return [as_csv("summary", summary), Output("summary.tex", _latex(shown, options).encode())]


def _by_component(frame: pd.DataFrame) -> pd.DataFrame:
    """What is summarised of an embedding is each component's explained variance."""
    ratios = frame.drop_duplicates(PLACE).set_index(PLACE).filter(regex=r"^ratio\d+$")
    ratios.columns = pd.RangeIndex(1, ratios.shape[1] + 1, name="component")
    return pd.DataFrame({"score": ratios.stack()}).reset_index()


def _latex(table: pd.DataFrame, options: dict[str, Any]) -> str:
    """A `tabular` for the booktabs package."""
    digits, percent = options["digits"], f"{100 * options['level']:g}%"

    def numbers(pattern: str, *names: str, decimals: int | None = None) -> list[str]:
        rows = table[list(names)].itertuples(index=False)
        return [_math(pattern, row, digits, decimals) for row in rows]

    texts = _telling(table.iloc[:, : list(table).index("count")])
    results = {
        "count": numbers("{}", "count", decimals=0),
        "mean": numbers("{}", "mean"),
        "deviation": numbers("{}", "deviation"),
        f"{percent} interval": numbers("[{}, {}]", "low", "high"),
    }
    if "rejected" in table:
        if not table["tested"].equals(table["count"]):
            results["tested"] = numbers("{}", "tested", decimals=0)
        results[f"rejected at {options['alpha']:g}"] = numbers("{}", "rejected", decimals=digits)
    styled = texts.assign(**results).style.hide().format_index(escape="latex", axis="columns")
    # After a row's end, LaTeX would take a leading [ or * for an option.
    styled = styled.format(
        lambda t: f"{{{t}}}" if str(t)[:1] in ("[", "*") else str(t), list(texts), escape="latex"
    )
    return styled.to_latex(hrules=True, column_format="l" * texts.shape[1] + "r" * len(results))


def _telling(axes: pd.DataFrame) -> pd.DataFrame:
    """As text, without those of one value that the rows can be told apart without."""
    texts = axes.astype(object).map(
        lambda v: "" if pd.isna(v) else f"{v:.6g}" if isinstance(v, float) else str(v)
    )
    for axis in (axis for axis in axes if axes[axis].nunique() <= 1 and axis != "measure"):
        if not (fewer := texts.drop(columns=axis)).duplicated().any():
            texts = fewer
    for axis in {"measure", "kernel"}.intersection(texts):
        texts[axis] = [describe([axis], [name])[0] for name in texts[axis]]
    return texts


def _math(pattern: str, values: Sequence[float], digits: int, decimals: int | None) -> str:
    def number(value: float) -> str:
        text = f"{value:z#.{digits}g}" if decimals is None else f"{value:.{decimals}f}"
        mantissa, _, exponent = text.partition("e")
        return mantissa.rstrip(".") + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")

    return "--" if any(map(math.isnan, values)) else f"${pattern.format(*map(number, values))}$"
