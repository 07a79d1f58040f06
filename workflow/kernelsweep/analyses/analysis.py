"""What the kinds of analysis have in common: their keys, their cells and their plots."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, ValidationError, WrapValidator

from kernelsweep.config.axes import Cell, canonical, combinations, row_sigma_sources
from kernelsweep.config.choices import AnyBandwidth, AnyKernel, BandwidthChoice, kinds_in
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.fields import (
    Count,
    DeviceName,
    Name,
    Section,
    Several,
    Sweep,
    Switch,
    Text,
    one_of,
    problem,
)
from kernelsweep.config.figure_style import COLORS, LIMITS
from kernelsweep.config.figures import FigureChoice, Plot
from kernelsweep.config.own import is_own
from kernelsweep.config.summary_choice import SummaryChoice
from kernelsweep.features.approximation import APPROXIMATIONS, Approximation
from kernelsweep.kernels.rules import CONVENTIONS

if TYPE_CHECKING:
    from kernelsweep.analyses.planner import Batch, Planner
    from kernelsweep.runner.jobs import Job

_COLUMN = ("x", "y", "standardize")
DATA_PLOTS = {
    "jointplot": Plot(
        "plotting.jointplot:draw", "data", _COLUMN, "Two columns, with their histograms."
    ),
    "histograms": Plot(
        "plotting.histograms:draw", "data", ("standardize",), "The distribution of each column."
    ),
    "scatter": Plot(
        "plotting.scatter:draw",
        "data",
        (*_COLUMN, "color_by"),
        "Two columns, by class.",
        styles=LIMITS + COLORS,
    ),
}
KERNEL_PLOTS = {
    "kernel_matrix": Plot(
        "plotting.kernel_matrix:draw",
        "kernel",
        ("panels",),
        "The kernel between each pair of rows.",
        styles=COLORS,
    )
}


class Analysis(Section):
    """A kind of analysis is a subclass, in a package with its stages and plots."""

    plots: ClassVar[dict[str, Plot]]
    table_stage: ClassVar[str]
    sides: ClassVar[int]  # 1 if it reads only X.
    split: ClassVar[bool] = False  # Whether each column, or layer, is a variable of its own.
    columns: ClassVar[tuple[str, ...]]  # Of its tables, beside the axes.
    result_axes: ClassVar[tuple[str, ...]] = ()  # Columns that tell apart the rows of one result.

    data: Sweep[Text]
    """The data sets, by name."""
    standardize: Sweep[Switch] = [False]
    """Give each numeric column mean 0 and deviation 1 first."""
    kernel: Sweep[AnyKernel] | None = None
    """The kernel: `rbf` by default, but `linear` for layers."""
    bandwidth: Sweep[AnyBandwidth] | None = None
    """How a kernel that needs a sigma gets one; by default, `median`."""
    convention: Sweep[Annotated[str, one_of(CONVENTIONS)]] = ["distance"]
    """How a rule's statistic becomes sigma."""
    per_dimension: Sweep[Switch] = [False]
    """Apply the rule to each column alone, which gives an ARD kernel."""
    batch: Several[str] = []
    """Axes whose values share one job. It changes no number."""
    device: DeviceName | None = None
    """Where its heavy work runs, in place of the config's `device`."""
    figures: dict[Name, FigureChoice] = {}
    """The figures, by file name."""
    summary: SummaryChoice | None = None
    """A table of means over replicates."""

    @abstractmethod
    def jobs(self, planner: "Planner", batch: "Batch") -> dict[str, "Job | None"]:
        """The jobs of one batch of draws and cells, by the names that its tables know them by."""

    @abstractmethod
    def tables(self, results: int) -> dict[str, str]:
        """The files that it publishes, with their captions. `results` counts draws × cells."""

    def plot_of(self, figure: FigureChoice) -> Plot:
        if is_own(figure.plot):
            return Plot(figure.plot, "own", ("parameters",), f"Drawn by {figure.plot}.")
        return self.plots[figure.plot]

    def measures(self) -> list[str]:
        return []

    def result_columns(self) -> tuple[str, ...]:
        return self.columns

    def preparation(self) -> dict[str, bool]:
        """The switches that change its data before any kernel sees it, where they are on."""
        return {}

    def references(self) -> dict[str, list[str]]:
        """The data sets that each of its keys names."""
        return {"data": self.data, "bandwidth": row_sigma_sources(self.cells())}

    def count(self) -> int:
        """At most so many cells, without making them."""
        kernels, rules = self.kernel or [], self.bandwidth or []
        with_rule = (sum(each.count() for each in rules) or 1) * len(self._rule_cells())
        count = sum(each.count() for each in kernels) or 1
        return count * with_rule * len(self.standardize) * len(self._other_cells())

    def cells(self, default_kernel: str = "rbf") -> list[Cell]:
        """Each combination of settings. An axis that a kernel does not have is left out of it."""
        if default_kernel not in self._cells:
            self._cells[default_kernel] = canonical(self._combinations(default_kernel))
        return self._cells[default_kernel]

    def check(self, datasets: Sequence[Dataset]) -> None:
        if self.bandwidth and not any("convention" in cell for cell in self.cells()):
            advice = "only an rbf kernel without gamma or sigma has one, or a kernel like it"
            raise problem(advice, "bandwidth")
        for cell in self.cells():
            self._check_cell(cell)

    def lacks(self, figure: FigureChoice, datasets: Sequence[Dataset]) -> str | None:
        """What one of its figures needs, and does not have here."""
        return None

    _cells: dict[str, list[Cell]] = {}

    def _combinations(self, default_kernel: str) -> list[Cell]:
        kernels = [cell for each in self.kernel or () for cell in each.cells()]
        rules = [
            c for each in self.bandwidth or [BandwidthChoice(rule=["median"])] for c in each.cells()
        ]
        with_rule = [rule | setting for rule in rules for setting in self._rule_cells()]
        cells = []
        for kernel in kernels or [{"kernel": default_kernel}]:
            for other in self._other_cells():
                kinds, given = kinds_in(kernel | other), () if is_own(kernel["kernel"]) else kernel
                wanted = "bandwidth" not in kernel and any(k.needs_sigma(given) for k in kinds)
                scalings = [False] if any(k.reads == "matrix" for k in kinds) else self.standardize
                for standardize in scalings:
                    first = {"standardize": standardize} | kernel
                    cells += [first | rule | other for rule in (with_rule if wanted else [{}])]
        return cells

    def _rule_cells(self) -> list[Cell]:
        return combinations({"convention": self.convention, "per_dimension": self.per_dimension})

    def _other_cells(self) -> list[Cell]:
        return [{}]

    def _check_cell(self, cell: Cell) -> None:
        if (self.split or self.sides == 1) and cell.get("sigma_x") != cell.get("sigma_y"):
            raise problem("this kind of analysis has one sigma; use `sigma`", "bandwidth")


def _one_complaint(given: Any, validate: Any) -> Any:
    try:
        return validate(given)
    except ValidationError:
        raise problem(f"must be 'exact' or a number from 1 to 100,000, not {given!r}") from None


Features = Annotated[
    Annotated[Count, Field(le=100_000)] | Literal["exact"], WrapValidator(_one_complaint)
]


class Approximable(Analysis):
    usual_approximation: ClassVar[str]

    features: Sweep[Features] | None = None
    """`exact`, or how many features approximate the kernel. Exact by default; 1,000 where only
    `approximation` is given."""
    approximation: Sweep[Annotated[str, one_of(APPROXIMATIONS)]] | None = None
    """Which features, where `features` is a number; by default `nystrom`, but `fourier` for an
    embedding."""

    def _other_cells(self) -> list[Cell]:
        if not self.features and not self.approximation:
            return [{}]
        return [
            {"features": count} | ({} if count == "exact" else {"approximation": name})
            for count in self.features or [Approximation("").features]
            for name in dict.fromkeys(self.approximation or [self.usual_approximation])
        ]

    def _check_cell(self, cell: Cell) -> None:
        super()._check_cell(cell)
        for kind in kinds_in(cell) if "approximation" in cell else ():
            if kind.reads == "matrix":
                raise problem("a precomputed kernel cannot be approximated", "features")
            if cell["approximation"] == "fourier" and not kind.has_spectrum():
                advice = f"and not for {kind.name}; set `approximation: nystrom`"
                raise problem(f"Fourier features are for rbf and its like, {advice}", "features")
