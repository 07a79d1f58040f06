"""The keys, plots and jobs of a dependence analysis."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from kernelsweep.analyses.analysis import DATA_PLOTS, KERNEL_PLOTS, Approximable
from kernelsweep.analyses.planner import Batch, Planner
from kernelsweep.analyses.scoring import (
    CELL_KEYS,
    CLOUD_KEYS,
    SCORE_PLOTS,
    MeasureName,
    Permutations,
    Scoring,
)
from kernelsweep.common import job_costs
from kernelsweep.config.axes import Cell
from kernelsweep.config.choices import KernelOrFunction
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.fields import Count, Sweep, Switch, problem
from kernelsweep.config.figure_style import COLORS, LIMITS
from kernelsweep.config.figures import FigureChoice, Plot
from kernelsweep.dependence.measures import MEASURES
from kernelsweep.runner.jobs import Job

_HERE = "analyses.dependence"
_INFORMED_PLOTS = {
    "information": Plot(
        f"{_HERE}.information:draw",
        "table",
        CLOUD_KEYS,
        "The score against exact mutual information.",
    ),
    "agreement": Plot(
        f"{_HERE}.agreement:draw",
        "table",
        CLOUD_KEYS,
        "The score against 1 − exp(−2·MI), with correlations.",
    ),
    "ranking": Plot(
        f"{_HERE}.ranking:draw",
        "table",
        CELL_KEYS,
        "Spearman's correlation of score and mutual information.",
        styles=COLORS,
    ),
}
_OTHER_PLOTS = {
    "sigma_grid": Plot(
        f"{_HERE}.sigma_grid:draw",
        "table",
        ("panels", "over"),
        "The score over given sigmas, with each rule's choice marked.",
        ("bandwidth", "sigma_x", "sigma_y"),
        LIMITS + COLORS,
    ),
    "null_distribution": Plot(
        f"{_HERE}.null_distribution:draw",
        "tests",
        (),
        "The observed statistic among the permuted ones.",
    ),
}


class DependenceAnalysis(Scoring, Approximable):
    """Scores of X against Y."""

    plots = DATA_PLOTS | KERNEL_PLOTS | SCORE_PLOTS | _OTHER_PLOTS | _INFORMED_PLOTS
    table_stage = "dependence.pair_tables:run"
    columns = "score", "pvalue", "note", "error_estimate", "mutual_information", "rows_used"
    usual_approximation = "nystrom"

    kind: Literal["dependence"]
    standardize: Sweep[Switch] = [True]
    """Give each numeric column mean 0 and deviation 1 first. See also `robust`."""
    measure: Sweep[MeasureName] = list(MEASURES)
    """The measures."""
    kernel_y: KernelOrFunction | None = None
    """Y's kernel, where it differs from X's. It may be your own function."""
    shared: Sweep[Switch] = [False]
    """X and Y use one sigma, the mean of all of theirs."""
    permutations: Permutations = 0
    """Add a p-value from this many draws. Unless a bandwidth is named, the test pools many."""
    shards: Annotated[Count, Field(le=10_000)] = 1
    """Split each exact score into this many jobs."""

    def jobs(self, planner: Planner, batch: Batch) -> dict[str, Job | None]:
        if self.shards == 1:
            summed = self._summed(batch)
        else:
            shards = [
                batch.add(
                    "kernel",
                    "dependence.shards:run",
                    job_costs.of_products,
                    f"shard{k + 1}",
                    shard=k,
                    shards=self.shards,
                )
                for k in range(self.shards)
            ]
            summed = batch.add(
                "merge", "dependence.shards:merge", job_costs.of_merging, shards=shards
            )
        test = "dependence.pair_tests:run"
        return self._scored_and_tested(planner, batch, summed, test, self.permutations)

    def check(self, datasets: Sequence[Dataset]) -> None:
        super().check(datasets)
        if self.shards > 1 and self.interval:
            raise problem("an interval is not split into shards", "shards")
        for name, dataset in zip(self.data, datasets, strict=True):
            if not dataset.has_y():
                raise problem(f"{name!r} has no Y; it needs `y` or `y_file`", "data")

    def lacks(self, figure: FigureChoice, datasets: Sequence[Dataset]) -> str | None:
        if figure.plot == "sigma_grid" and not any("sigma_x" in cell for cell in self.cells()):
            return "a bandwidth that sweeps sigma_x and sigma_y"
        if figure.plot in _INFORMED_PLOTS and not any(
            dataset.is_informed() for dataset in datasets
        ):
            return "data with a known mutual information, such as gaussian or student_t"
        return super().lacks(figure, datasets)

    def _names_a_bandwidth(self) -> bool:
        return super()._names_a_bandwidth() or True in self.shared

    def _rule_cells(self) -> list[Cell]:
        return [cell | {"shared": each} for cell in super()._rule_cells() for each in self.shared]

    def _other_cells(self) -> list[Cell]:
        kernel_y = {"kernel_y": self.kernel_y} if self.kernel_y else {}
        return [cell | kernel_y for cell in super()._other_cells()]

    def _check_cell(self, cell: Cell) -> None:
        super()._check_cell(cell)
        if self.shards > 1 and "approximation" in cell:
            raise problem("only exact scores are split into shards", "shards")
