"""What the rows are, and so which null is valid for them. It depends on the data alone."""

from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from kernelsweep.common.errors import TrendError, UndefinedError
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.dependence.confounders import Confounders
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.row_order import Reading, RowOrder
from kernelsweep.dependence.question import Question

TREND = (
    "both sides trend along the rows, and any two trends look related. Set `difference` "
    "(--difference) to test their changes from row to row; or, if the rows are independent and "
    "merely sorted, `exchangeable` (--exchangeable)"
)
_ROWS_FOR_THE_MEDIAN = 12  # Independent ones; and twice as many for each halving.
_SHORT, _MILD = 60, 3  # So few rows, or so small a factor, may be a table in batches.
_TRUSTED_COLUMNS, _TRUSTED_ROWS_PER_TERM = 3, 25


class Design(NamedTuple):
    null: Literal["permutations", "shifts", "flips", "between"]
    why: str
    aside: Grouping | Confounders | None = None  # What the kernels are centred on.
    units: Grouping | None = None  # Rows that hang together; by default, each stands alone.
    of: str = ""  # What is permuted or flipped, in words.
    doubt: str = ""
    may_be_sorted: bool = False
    are_stretches: bool = False  # Whether each unit runs on into the next.
    has_visits: bool = False  # Whether each unit's rows are its visits, in order.
    narrowest: float = 0.0  # Of the bandwidths that are pooled, as a multiple of the median.


class Designer:
    """Of one question's pairs, which are given as places among its grid's operands."""

    def __init__(self, question: Question, shift: bool, exchangeable: bool) -> None:
        self._question, self._shift, self._exchangeable = question, shift, exchangeable
        self._operands, structure = question.grid.operands, question.structure
        self._rows = rows = len(self._operands[0].data)
        if shift and exchangeable:
            raise ValueError("give shift or exchangeable, not both")
        if shift and structure.groups:
            raise ValueError("give groups or shift, not both: a shift moves one whole series")
        if shift and structure.given is not None:
            raise ValueError("give given or shift, not both; a series is recognised without shift")
        self._order: Callable[[Grouping | Confounders | None], RowOrder] = cache(
            lambda aside: RowOrder(question, aside)
        )
        self._varying = cache(lambda groups, k: groups.varying(question.originals[k]))
        self._stretches = cache(lambda count: Grouping.stretches(rows, count))

    def design(self, a: int, b: int) -> Design:
        """Raises `UndefinedError` where no test is valid."""
        groups, subjects = self._question.structure[:2]
        if self._rows < FEWEST_UNBIASED_ROWS:
            raise UndefinedError(f"a test needs at least 4 rows, and there are {self._rows}")
        if groups:
            return self._grouped(a, b, groups)
        if subjects and len(subjects) < self._rows:
            if not self._shift and not self._exchangeable:
                return self._repeated(a, b, subjects)
            doubt = f"{subjects.name} repeats, and this test takes no account of that"
            return self._ungrouped(a, b)._replace(doubt=doubt)
        return self._ungrouped(a, b)

    def _grouped(self, a: int, b: int, groups: Grouping) -> Design:
        if len(groups) == self._rows:
            raise UndefinedError(
                "every group has one row, so there is nothing to permute; "
                "rows of the same subject need the same label in groups"
            )
        if between := self._between(a, b, groups):
            return between
        if not (self._varying(groups, a) & self._varying(groups, b)).any():
            names = self._operands[a].name, self._operands[b].name
            raise UndefinedError(f"within each group, {names[0]} or {names[1]} is constant")
        of = f"within {groups.name}"
        if groups.are_many and not self._exchangeable:
            why = "the groups are many, and their rows need not be independent"
            return Design(
                "flips", why, groups, groups, f"of {len(groups):,} groups, {of}", has_visits=True
            )
        return self._ordered(a, b, Design("permutations", "", groups, of=of))

    def _repeated(self, a: int, b: int, subjects: Grouping) -> Design:
        """Nobody named them, so the question stays that of all rows wherever it can."""
        aside = self._question.grid.aside
        if not aside and (between := self._between(a, b, subjects)):
            return between
        if not subjects.mostly_repeat and (design := self._ungrouped(a, b)).units:
            return design  # A few repeats matter less than that the rows are a series.
        if aside or subjects.are_many:
            of = f"of the {len(subjects):,} values of {subjects.name}"
            design = Design(
                "flips", f"{subjects.name} repeats", aside, subjects, of, has_visits=True
            )
            return self._with_given(design) if aside else design
        doubt = (
            f"{subjects.name} repeats, but has too few values to compare, so the test is within "
            "each and the score is not; name it in `groups` (--groups) for both"
        )
        return self._grouped(a, b, subjects)._replace(doubt=doubt)

    def _between(self, a: int, b: int, groups: Grouping) -> Design | None:
        constant = [k for k in (a, b) if not self._varying(groups, k).any()]
        if not constant:
            return None
        why = f"{self._operands[constant[0]].name} is constant within {groups.name}"
        if len(groups) < FEWEST_UNBIASED_ROWS:
            raise UndefinedError(f"{why}, and {len(groups)} groups are too few to compare")
        return Design("between", why, None, groups, f"between the {len(groups):,} groups")

    def _ungrouped(self, a: int, b: int) -> Design:
        aside = self._question.grid.aside
        if isinstance(aside, Confounders):
            design = Design("flips", "", aside, of="of the rows")
        else:
            design = Design("permutations", "", aside)
        design = self._ordered(a, b, design)
        return self._with_given(design) if aside else design

    def _ordered(self, a: int, b: int, plain: Design) -> Design:
        """`plain` if the order of the rows allows it."""
        if self._exchangeable:
            return plain._replace(why="the rows are said to be independent")
        reading = self._order(plain.aside).reading(a, b, declared_series=self._shift)
        if reading.kind == "trend":
            raise TrendError(TREND)
        # Below this width, a kernel on a series sees only that each row is like its neighbours.
        narrowest = min(_ROWS_FOR_THE_MEDIAN * reading.factor / self._rows, 1.0)
        if self._shift:
            why = "the rows are said to be a series"
            return Design("shifts", why, units=self._blocks(reading), narrowest=narrowest)
        if reading.kind == "independent":
            return plain._replace(why="the order of the rows looks harmless")
        if reading.kind == "sorted":
            return plain._replace(why=f"the rows look merely sorted by {reading.key}")
        if runs := reading.cycles:
            why = f"{reading.key} runs through the same values again and again, as visits do"
            return Design("flips", why, units=runs, of=f"of {len(runs):,} cycles")
        blocks, why = self._blocks(reading), "neighbouring rows resemble each other on both sides"
        in_doubt = bool(reading.key) or self._rows < _SHORT or reading.factor < _MILD
        design = plain._replace(why=why, units=blocks, may_be_sorted=in_doubt, narrowest=narrowest)
        if not plain.aside:
            return design._replace(null="shifts")
        within = f", {plain.of}" if plain.of.startswith("within") else ""
        return design._replace(
            null="flips", are_stretches=True, of=f"of {len(blocks)} stretches of rows{within}"
        )

    def _blocks(self, reading: Reading) -> Grouping:
        """Stretches that are long beside the rows' memory, and yet enough for a test."""
        count = int(np.clip(self._rows / (8 * reading.factor), 10, 2 * self._rows ** (1 / 3) + 4))
        return self._stretches(min(count, self._rows))

    def _with_given(self, design: Design) -> Design:
        aside, doubts = design.aside, []
        assert aside is not None
        if isinstance(aside, Grouping):
            of = f"within the {len(aside):,} cells of {aside.name}"
            return design._replace(of=", ".join(filter(None, [design.of, of])))
        if 2 * aside.terms > self._rows:
            raise UndefinedError(f"{self._rows:,} rows are too few to fit {aside.name}")
        if (columns := np.count_nonzero(aside.graded)) > _TRUSTED_COLUMNS:
            doubts.append(f"{columns} numeric columns are more than a fit can be sure to explain")
        if self._rows < _TRUSTED_ROWS_PER_TERM * (aside.terms + 2):
            doubts.append(f"{self._rows:,} rows are few for fitting what is given")
        doubt = f"{' and '.join(doubts)}, so the p-value may be too small" if doubts else ""
        return design._replace(of=f"{design.of}, after a fit to {aside.name}", doubt=doubt)
