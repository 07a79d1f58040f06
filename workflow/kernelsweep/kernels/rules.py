"""The rules that choose a kernel's sigma from the data. `bandwidth` applies them."""

from dataclasses import dataclass

from kernelsweep.common.keys import Key
from kernelsweep.common.wording import require_choice

RULES = ("scott", "silverman", "median", "mean")
DISTANCE_RULES = ("median", "mean")
CONVENTIONS = ("distance", "half", "notebook")

# Rules that look at all pairs of rows of several columns use a random sample beyond this.
EXACT_ROWS = 20_000


@dataclass(frozen=True)
class Rule:
    name: str = "median"
    percent: float | None = None
    per_dimension: bool = False
    convention: str = "distance"

    def __post_init__(self) -> None:
        require_choice("bandwidth rule", self.name, RULES)
        require_choice("convention", self.convention, CONVENTIONS)
        if self.percent is None:
            return
        if self.name not in DISTANCE_RULES:
            raise ValueError(f"percent goes with the median and mean rules, not with {self.name}")
        Key(label="", above=0).check("percent", self.percent)
        if self.percent > 100:
            raise ValueError(f"percent must be at most 100, not {self.percent}")

    @property
    def needs_pairs(self) -> bool:
        return self.name == "median" or self.percent is not None

    def rows_used(self, rows: int, columns: int) -> int:
        sampled = self.needs_pairs and columns > 1 and not self.per_dimension
        return min(rows, EXACT_ROWS) if sampled else rows
