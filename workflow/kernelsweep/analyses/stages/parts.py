"""What the shared stages hand to each other. An artifact has one such part for each draw."""

from collections.abc import Sequence
from typing import Any

from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.artifacts import Part


class ChosenSigmas(Part):
    rules: list[list[Any]]  # Each one's key.
    values: Floats  # (rules, all variables' columns). NaN where constant.


class About(Part):
    """A draw under some cells. Its variables are X's, and then Y's."""

    names: list[list[str]]  # For each side.
    sigmas: list[list[str]]  # For each cell, each variable's, as a table gives it.
    widths: list[list[bool]]  # Likewise, whether its kernel may collapse.
    exponents: list[list[int]]  # Likewise, as `Operand` has it.
    rows_used: list[int | None]  # By each cell's rule.
    mutual_information: float
    has_gaps: bool  # Whether its pairs differ in their rows.
    notes: Sequence[str]


class Summed(Part):
    about: About
    rows: Indices  # (xs, ys)
    products: Floats  # (cells, xs, ys, 3, 3)
    corrected: Sequence[Floats | None]  # For each cell that approximates.
    intervals: Floats | None = None  # Of unbiased CKA: (cells, xs, ys, 2)


class Scored(Part):
    about: About
    rows: Indices
    scores: Floats  # (cells, xs, ys, measures)
    errors: Floats
    reasons: list[str]  # For each score.
    intervals: Floats | None  # (cells, xs, ys, measures, 2)


class Detail(Part):
    name: str  # Of the test.
    statistic: str  # What `values` are.
    values: Floats  # The observed one, then the null.
    evidence: dict[str, Any] | None


class Tested(Part):
    pvalues: Floats  # (cells, xs, ys)
    reasons: list[str]  # For each p-value, as are the next two.
    methods: list[str]
    evidence: list[str]
    notes: Sequence[str]
    adjusted: Floats | None = None
    details: Sequence[Detail | None] = ()  # For each cell, where the test is of one pair.


class Picture(Part):
    """One for each side, of one draw."""

    name: str
    step: int
    values: Floats
