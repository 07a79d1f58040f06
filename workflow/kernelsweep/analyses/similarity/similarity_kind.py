"""The keys, plots and jobs of a similarity analysis."""

from typing import Literal

from kernelsweep.analyses.analysis import DATA_PLOTS
from kernelsweep.analyses.planner import Batch, Planner
from kernelsweep.analyses.scoring import SCORE_PLOTS, MeasureName, Permutations, Scoring
from kernelsweep.config.fields import Sweep
from kernelsweep.config.figure_style import COLORS
from kernelsweep.config.figures import Plot
from kernelsweep.runner.jobs import Job

_MATRIX = Plot(
    "analyses.similarity.similarity:draw",
    "table",
    ("panels", "over"),
    "The score of each pair.",
    ("x", "y", "measure"),
    COLORS,
)
_STRONGEST = Plot(
    "analyses.similarity.strongest:draw",
    "table",
    ("panels",),
    "The pairs with the highest scores, ranked.",
    ("x", "y"),
    ("x_limits",),
)


class SimilarityAnalysis(Scoring):
    """Every column, or layer, of X against every one of Y, or of X where there is no Y."""

    plots = DATA_PLOTS | SCORE_PLOTS | {"similarity": _MATRIX, "strongest": _STRONGEST}
    table_stage = "similarity.grid_tables:run"
    columns = "x", "y", "score", "pvalue", "adjusted_pvalue", "note", "side", "variable", "sigma"
    result_axes = "x", "y"
    split = True

    kind: Literal["similarity"]
    measure: Sweep[MeasureName] = ["cka_unbiased"]
    """The measures."""
    permutations: Permutations | None = None
    """Draws of the null for each pair. By default layers get no test, and each pair of columns gets
    as many as its adjusted p-value needs."""

    def jobs(self, planner: Planner, batch: Batch) -> dict[str, Job | None]:
        untested = self.permutations is None and batch.draws["layers"]
        test, permutations = "similarity.grid_tests:run", 0 if untested else self.permutations
        return self._scored_and_tested(planner, batch, self._summed(batch), test, permutations)
