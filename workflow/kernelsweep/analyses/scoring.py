"""What the kinds of analysis that score have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from kernelsweep.analyses.analysis import Analysis
from kernelsweep.common import job_costs
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.fields import Switch, Whole, one_of, problem
from kernelsweep.config.figure_style import COLORS
from kernelsweep.config.figures import FigureChoice, Plot
from kernelsweep.dependence.measures import MEASURES
from kernelsweep.runner.jobs import Job

if TYPE_CHECKING:
    from kernelsweep.analyses.planner import Batch, Planner

MeasureName = Annotated[str, one_of(MEASURES)]
Permutations = Annotated[Whole, Field(le=1_000_000)]

CLOUD_KEYS = ("hue", "rows", "columns", "over")
CELL_KEYS = ("rows", "columns", "panels", "over")
SCORE_PLOTS = {
    "heatmap": Plot(
        "plotting.heatmap:draw",
        "table",
        CELL_KEYS,
        "The scores, on one colour scale per panel.",
        styles=COLORS,
    ),
    "curves": Plot(
        "plotting.curves:draw",
        "table",
        ("x", "y", *CLOUD_KEYS, "band", "alpha"),
        "The score, or the share of tests rejected, along one axis.",
    ),
}


class Scoring(Analysis):
    sides = 2

    measure: list[MeasureName]
    permutations: int | None
    robust: Switch | None = None
    """Standardise by the mean and deviation of the values that are not outliers. It is on unless
    `standardize` is given."""
    difference: Switch = False
    """Use each row's change from the one before it, as two trends need."""
    shift: Switch = False
    """The rows are a time series, even if they do not look like one: test with circular shifts."""
    exchangeable: Switch = False
    """The rows are independent, even if they look like a series."""
    interval: Switch = False
    """Add the 95% interval of `cka_unbiased`, as `low` and `high`."""

    def result_columns(self) -> tuple[str, ...]:
        tested = ("method", "evidence") if self.permutations != 0 else ()
        return (*self.columns, *tested, *(("low", "high") if self.interval else ()))

    def preparation(self) -> dict[str, bool]:
        robust = bool(self.robust) and True in self.standardize
        return {
            key: True for key, on in (("robust", robust), ("difference", self.difference)) if on
        }

    def measures(self) -> list[str]:
        return [name for name in MEASURES if name in self.measure]

    def tables(self, results: int) -> dict[str, str]:
        return {"scores.csv": "A row for each score.", "sigmas.csv": "The scores' bandwidths."}

    def check(self, datasets: Sequence[Dataset]) -> None:
        super().check(datasets)
        grouped, given = (
            any(getattr(d, key, None) for d in datasets) for key in ("groups", "given")
        )
        if self.shift and grouped:
            raise problem("a shift moves one whole series, so it cannot keep groups", "shift")
        if self.shift and given:
            raise problem(
                "this does not go with `given`, which recognises a series itself", "shift"
            )
        if self.shift and self.exchangeable:
            raise problem("the rows cannot be both a series and exchangeable", "shift")
        if self.interval and "cka_unbiased" not in self.measure:
            raise problem("only the measure `cka_unbiased` has one", "interval")

    def lacks(self, figure: FigureChoice, datasets: Sequence[Dataset]) -> str | None:
        reads_tests = self.plot_of(figure).reads == "tests" or figure.y == "rejected"
        return "`permutations`" if reads_tests and self.permutations == 0 else None

    @model_validator(mode="after")
    def _settle_robust(self) -> Self:
        if self.robust is None:
            object.__setattr__(self, "robust", "standardize" not in self.model_fields_set)
        return self

    def _names_a_bandwidth(self) -> bool:
        return bool(self.bandwidth) or self.convention != ["distance"] or True in self.per_dimension

    def _summed(self, batch: "Batch") -> Job:
        if not self.interval:
            return batch.add("kernel", "stages.sum_kernels:run", job_costs.of_products)
        return batch.add("kernel", "stages.sum_by_row:run", job_costs.of_intervals, **self._order())

    def _scored_and_tested(
        self, planner: "Planner", batch: "Batch", summed: Job, test: str, permutations: int | None
    ) -> dict[str, Job | None]:
        naming = batch.label, job_costs.of_scores, batch.data
        scores = planner.add(
            "score",
            "stages.score:run",
            *naming,
            summed=summed,
            measures=self.measures(),
            quoted=self.split,
        )
        keys = {
            "permutations": permutations,
            "sweep": not self._names_a_bandwidth(),
        } | self._order()
        tests = (
            None if permutations == 0 else batch.add("test", test, job_costs.of_tests, keys=keys)
        )
        return {"scores": scores, "tests": tests}

    def _order(self) -> dict[str, bool]:
        return {"shift": self.shift, "exchangeable": self.exchangeable}
