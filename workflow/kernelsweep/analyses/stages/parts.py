"""What the shared stages hand to each other. An artifact has one such part for each draw."""

from collections.abc import Sequence
from typing import Any

from kernelsweep.common.arrays import Floats
from kernelsweep.common.artifacts import Part


class ChosenSigmas(Part):
    rules: list[list[Any]]  # Each one's key.
    values: Floats  # (rules, all variables' columns). NaN where constant.


class About(Part):
    """A draw under some cells. Its variables are X's, and then Y's."""

    rows: int
    names: list[list[str]]  # For each side.
    sigmas: list[list[str]]  # For each cell, each variable's, as a table gives it.
    decays: list[list[bool]]  # Likewise, whether its kernel falls from 1 to 0.
    rows_used: list[int | None]  # By each cell's rule.
    mutual_information: float
    notes: Sequence[str]


class Summed(Part):
    about: About
    products: Floats  # (cells, xs, ys, 3, 3)
    corrected: Sequence[Floats | None]  # For each cell that approximates.


class Scored(Part):
    about: About
    scores: Floats  # (cells, xs, ys, measures)
    errors: Floats
    reasons: list[str]  # For each score.


class Tested(Part):
    pvalues: Floats  # (cells, xs, ys)
    reasons: list[str]  # For each p-value.
    notes: Sequence[str]
    adjusted: Floats | None = None
    statistics: Sequence[Floats | None] = ()  # For each cell: the observed one, then the null.


class Picture(Part):
    """One for each side, of one draw."""

    name: str
    step: int
    values: Floats
