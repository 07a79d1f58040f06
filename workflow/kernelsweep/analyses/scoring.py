"""What the kinds of analysis that score have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from kernelsweep.analyses.analysis import Analysis
from kernelsweep.common import costs
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.fields import Switch, Whole, one_of, problem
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
        "plotting.heatmap:draw", "table", CELL_KEYS, "The scores, on one colour scale per panel."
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
    shift: Switch = False
    """The rows are a time series: test with circular shifts."""
    exchangeable: Switch = False
    """The rows are independent, even if they look like a series, as in a sorted table."""

    def measures(self) -> list[str]:
        return [name for name in MEASURES if name in self.measure]

    def tables(self, results: int) -> dict[str, str]:
        return {"scores.csv": "A row for each score.", "sigmas.csv": "The scores' bandwidths."}

    def check(self, datasets: Sequence[Dataset]) -> None:
        super().check(datasets)
        if self.shift and any(getattr(dataset, "groups", None) for dataset in datasets):
            raise problem("a shift moves one whole series, so it cannot keep groups", "shift")

    def lacks(self, figure: FigureChoice, datasets: Sequence[Dataset]) -> str | None:
        reads_tests = self.plot_of(figure).reads == "tests" or figure.y == "rejected"
        return "`permutations`" if reads_tests and self.permutations == 0 else None

    def _scored_and_tested(
        self, planner: "Planner", batch: "Batch", summed: Job, test: str, permutations: int
    ) -> dict[str, Job | None]:
        naming = batch.label, costs.of_scores, batch.data
        scores = planner.add(
            "score",
            "stages.score:run",
            *naming,
            summed=summed,
            measures=self.measures(),
            quoted=self.split,
        )
        design = {
            "permutations": permutations,
            "shift": self.shift,
            "exchangeable": self.exchangeable,
        }
        tests = batch.add("test", test, costs.of_tests, design=design) if permutations else None
        return {"scores": scores, "tests": tests}
