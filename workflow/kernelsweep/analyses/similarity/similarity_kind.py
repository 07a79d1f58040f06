"""The keys, plots and jobs of a similarity analysis."""

from typing import Literal

from kernelsweep.analyses.analysis import DATA_PLOTS
from kernelsweep.analyses.planner import Batch, Planner
from kernelsweep.analyses.scoring import SCORE_PLOTS, MeasureName, Permutations, Scoring
from kernelsweep.common import costs
from kernelsweep.config.fields import Sweep
from kernelsweep.config.figures import Plot
from kernelsweep.runner.jobs import Job

_MATRIX = Plot(
    "analyses.similarity.similarity:draw",
    "table",
    ("panels", "over"),
    "The score of each pair.",
    ("x", "y", "measure"),
)


class SimilarityAnalysis(Scoring):
    """Every column, or layer, of X against every one of Y, or of X where there is no Y."""

    plots = DATA_PLOTS | SCORE_PLOTS | {"similarity": _MATRIX}
    table_stage = "similarity.grid_tables:run"
    columns = "x", "y", "score", "pvalue", "adjusted_pvalue", "note", "side", "variable", "sigma"
    result_axes = "x", "y"
    split = True

    kind: Literal["similarity"]
    measure: Sweep[MeasureName] = ["cka_unbiased"]
    """The measures."""
    permutations: Permutations | None = None
    """Permutations for the p-values: by default 999 for columns, and none for layers."""

    def jobs(self, planner: Planner, batch: Batch) -> dict[str, Job | None]:
        summed = batch.add("kernel", "stages.sum_kernels:run", costs.of_products)
        default = 0 if batch.draws["layers"] else 999
        permutations = default if self.permutations is None else self.permutations
        test = "similarity.grid_tests:run"
        return self._scored_and_tested(planner, batch, summed, test, permutations)
