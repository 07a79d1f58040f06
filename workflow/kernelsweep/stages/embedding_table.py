"""The table stage of an embedding analysis."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from kernelsweep.common.archives import under
from kernelsweep.kpca.subspace import embedding_error
from kernelsweep.stages import frames
from kernelsweep.stages.coordinates import coordinate_table
from kernelsweep.stages.task import PUBLIC, Artifact, Members, Task


class _Fit(NamedTuple):
    members: Artifact
    texts: Artifact
    new_texts: Artifact


def run(task: Task) -> Members:
    fits = dict(sorted(_fits(task), key=lambda item: item[0]))

    def table(rows: dict[tuple[int, int], pd.DataFrame], swept_only: bool = False) -> pd.DataFrame:
        placed = [frame.assign(point=p, cell=c) for (p, c), frame in rows.items()]
        return frames.with_axes(task, placed, swept_only)

    points = {
        at: coordinate_table(fit.members["coordinates"], fit.texts) for at, fit in fits.items()
    }
    yield frames.publish("embeddings", table(points, swept_only=True))
    yield frames.for_figures(table({at: _with_ratios(points[at], fits[at]) for at in fits}))
    yield frames.publish("variance", table({at: _variance(fit) for at, fit in fits.items()}))
    if errors := dict(_errors(task, fits)):
        yield frames.publish("errors", table(errors))

    first = next(iter(fits.values())).members
    if "projected" in first:
        new = {at: coordinate_table(f.members["projected"], f.new_texts) for at, f in fits.items()}
        yield frames.publish("projected", table(new, swept_only=True))
    if "model" in first and len(fits) == 1:
        yield f"{PUBLIC}/model.npz", first["model"]
    elif "model" in first:
        names = {at: f"models/{number}.npz" for number, at in enumerate(fits, 1)}
        yield from ((f"{PUBLIC}/{names[at]}", fit.members["model"]) for at, fit in fits.items())
        yield frames.publish(
            "models", table({at: pd.DataFrame({"file": [names[at]]}) for at in fits})
        )
    yield from frames.notes(task)


def _fits(task: Task) -> Iterator[tuple[tuple[int, int], _Fit]]:
    for points, cells, [artifact] in frames.parts(task):
        new_texts = under("projected", artifact)
        for p, point in enumerate(points):
            texts = under(f"{p}/texts", artifact)
            for c, cell in enumerate(cells):
                yield (point, cell), _Fit(under(f"{p}/{c}", artifact), texts, new_texts)


def _with_ratios(points: pd.DataFrame, fit: _Fit) -> pd.DataFrame:
    ratios = fit.members["about"]["explained_variance_ratio"]
    return points.assign(**{f"ratio{k}": ratio for k, ratio in enumerate(ratios[:3], 1)})


def _variance(fit: _Fit) -> pd.DataFrame:
    about = dict(fit.members["about"])
    about["sigma"], about["rows_used"] = about.pop("sigma_x"), about.get("rows_used")
    table = pd.DataFrame({"component": range(1, len(about["eigenvalue"]) + 1)} | about)
    return table.astype({"error_estimate": float, "rows_used": "Int64"})


def _errors(
    task: Task, fits: dict[tuple[int, int], _Fit]
) -> Iterator[tuple[tuple[int, int], pd.DataFrame]]:
    """Each approximation against the exact embedding of the same kernel, where the sweep has it."""
    cells = task.settings["cells"]
    kernels = [
        json.dumps(
            {k: v for k, v in cell.items() if k not in ("features", "approximation")},
            sort_keys=True,
        )
        for cell in cells
    ]
    exact = {kernels[c]: c for c, cell in enumerate(cells) if cell.get("features") == "exact"}
    for (point, cell), fit in fits.items():
        if "approximation" in cells[cell] and kernels[cell] in exact:
            truth = fits[point, exact[kernels[cell]]].members["coordinates"]
            angle, error = embedding_error(fit.members["coordinates"], truth)
            row = {"angle_degrees": angle, "procrustes_error": error}
            row["error_estimate"] = fit.members["about"]["error_estimate"]
            yield (point, cell), pd.DataFrame([row])
