"""The score stage: measures from the kernels' inner products."""

from collections.abc import Iterator, Sequence

import numpy as np

from kernelsweep.dependence.measures import collapse, error_estimate, score_or_reason
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    [kernels], measures = task.inputs, task.settings["measures"]
    points, cells, products = kernels["points"], kernels["cells"], kernels["products"].tolist()
    scores, errors = np.full((2, len(points), len(cells), len(measures)), np.nan)
    notes = []
    for p, c in np.ndindex(scores.shape[:2]):
        rows, corrected = points[p]["rows"], kernels.get(f"corrected/{p}/{c}")
        warning = "; ".join(_collapses(cells[c], products[p][c], rows))
        for m, measure in enumerate(measures):
            scores[p, c, m], reason = score_or_reason(measure, products[p][c], rows)
            notes.append(reason or warning)
            if corrected is not None:
                errors[p, c, m] = error_estimate(measure, products[p][c], corrected.tolist(), rows)
    yield "scores", scores
    yield "errors", errors
    yield "score_notes", notes
    yield "points", points
    yield "notes", kernels["notes"]


def _collapses(cell: Cell, products: Sequence[Sequence[float]], rows: int) -> Iterator[str]:
    for side, kernel in enumerate((cell["kernel"], cell.get("kernel_y", cell["kernel"]))):
        if kernel in ("rbf", "delta") and (limit := collapse(products, rows, side)):
            yield f"{'XY'[side]}'s kernel has collapsed to {limit}"
