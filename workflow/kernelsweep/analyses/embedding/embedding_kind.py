"""The keys, plots and jobs of an embedding analysis."""

from collections.abc import Sequence
from typing import Literal

from kernelsweep.analyses.analysis import DATA_PLOTS, KERNEL_PLOTS, Approximable
from kernelsweep.analyses.planner import Batch, Planner
from kernelsweep.common import job_costs
from kernelsweep.config.datasets import Dataset
from kernelsweep.config.fields import Count, Switch, Text, problem
from kernelsweep.config.figure_style import COLORS, LIMITS
from kernelsweep.config.figures import FigureChoice, Plot
from kernelsweep.config.own import is_own
from kernelsweep.runner.jobs import Job

_HERE = "analyses.embedding"
_PLOTS = {
    "embedding_grid": Plot(
        f"{_HERE}.embedding_grid:draw",
        "table",
        ("rows", "columns", "color_by"),
        "The first two components.",
        styles=LIMITS + COLORS,
    ),
    "embedding_3d": Plot(
        f"{_HERE}.embedding_3d:draw",
        "table",
        ("columns", "color_by"),
        "The first three components.",
        styles=COLORS,
    ),
    "animation": Plot(
        f"{_HERE}.animation:files",
        "table",
        ("frames", "color_by"),
        "The first two components along one axis.",
        styles=LIMITS + COLORS,
        suffixes=("gif",),
    ),
}


class EmbeddingAnalysis(Approximable):
    """Kernel PCA of X."""

    plots = DATA_PLOTS | KERNEL_PLOTS | _PLOTS
    table_stage = "embedding.fit_tables:run"
    columns = (
        *(
            "id",
            "label",
            "group",
            "component",
            "eigenvalue",
            "explained_variance_ratio",
            "negative_part",
        ),
        *("error_estimate", "sigma", "rows_used", "angle_degrees", "procrustes_error", "score"),
    )
    sides = 1
    usual_approximation = "fourier"

    kind: Literal["embedding"]
    components: Count = 2
    """How many coordinates each row gets."""
    project: Text | None = None
    """A data set of new rows to place in each embedding."""
    save_model: Switch = False
    """Publish each fitted model, for `kernelsweep embed --model`."""

    def jobs(self, planner: Planner, batch: Batch) -> dict[str, Job | None]:
        naming = "embedding.represent:run", job_costs.of_small_matrices
        fits = batch.add(
            "embed",
            "embedding.fit:run",
            job_costs.of_fits,
            represented=batch.add("kernel", *naming, device="cpu"),  # It is small.
            components=self.components,
            new=planner.lone_draw(self.project, like=batch.data) if self.project else None,
            save_model=self.save_model,
        )
        return {"fits": fits}

    def tables(self, results: int) -> dict[str, str]:
        tables = {
            "embeddings.csv": "Each row's coordinates.",
            "variance.csv": "Each component's eigenvalue and explained variance.",
        }
        if "exact" in (self.features or ()) and len(set(self.features or ())) > 1:
            tables["errors.csv"] = "Each approximation's error against the exact embedding."
        if self.project:
            tables["projected.csv"] = "The coordinates of the new rows."
        if self.save_model and results > 1:
            tables["models.csv"] = "The file of each saved model."
            tables |= {f"models/{number + 1}.npz": "" for number in range(results)}
        return tables | ({"model.npz": ""} if self.save_model and results == 1 else {})

    def references(self) -> dict[str, list[str]]:
        return super().references() | {"project": [self.project] if self.project else []}

    def check(self, datasets: Sequence[Dataset]) -> None:
        super().check(datasets)
        if self.save_model and any(is_own(cell["kernel"]) for cell in self.cells()):
            raise problem(
                "a saved model holds no code, so its kernel cannot be your own", "save_model"
            )

    def lacks(self, figure: FigureChoice, datasets: Sequence[Dataset]) -> str | None:
        too_few = figure.plot == "embedding_3d" and self.components < 3
        return "`components: 3` or more" if too_few else None
