"""The `summary` of an analysis."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from kernelsweep.config.axes import Cell
from kernelsweep.config.fields import Count, Several, problem
from kernelsweep.config.row_choice import RowChoice, Share

COLUMNS = ("count", "mean", "deviation", "low", "high", "tested", "rejected")


class SummaryChoice(RowChoice):
    """A table of replicates, as `summary.csv` and `summary.tex`."""

    over: Several[str]
    """The axes to summarise, such as `seed`. Every other axis keeps its rows apart."""
    level: Share = 0.95
    """Of the intervals."""
    digits: Annotated[Count, Field(le=15)] = 3
    """Significant digits in the LaTeX table."""

    def check(self, factors: Sequence[list[Cell]], result_axes: Sequence[str]) -> None:
        self.kept(factors, result_axes, {"over": self.over})
        if "measure" in self.over:
            raise problem("different measures cannot be averaged", "over")
