"""The table stage of an embedding analysis."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, TypedDict

import pandas as pd

from kernelsweep.analyses.embedding.fitted import Fit
from kernelsweep.analyses.frames import SweepLayout, as_csv, as_frame, unswept, with_axes
from kernelsweep.kpca.subspace import embedding_error
from kernelsweep.runner.output import Output

_NEGLIGIBLE = 1e-6

At = tuple[int, int]  # A point and a cell.


class FitBlock(TypedDict):
    points: list[int]
    cells: list[int]
    fits: Sequence[Fit]


def run(sweep: SweepLayout, blocks: list[FitBlock]) -> Iterator[Output]:
    found = (zip(product(b["points"], b["cells"]), b["fits"], strict=True) for b in blocks)
    fits = dict(sorted((each for block in found for each in block), key=lambda each: each[0]))

    def table(rows: Mapping[At, Mapping[str, Any]]) -> pd.DataFrame:
        return with_axes(
            sweep, (pd.DataFrame({**own, "point": p, "cell": c}) for (p, c), own in rows.items())
        )

    points = table({at: {**fit.fitted.columns(), **_ratios(fit)} for at, fit in fits.items()})
    yield as_frame(
        points, (note for at, fit in fits.items() for note in _notes(fit, sweep["cells"][at[1]]))
    )
    yield as_csv("embeddings", points, without=[*unswept(sweep), *_ratios(fits[min(fits)])])
    variance = table({at: _variance(fit) for at, fit in fits.items()})
    yield as_csv("variance", variance.astype({"error_estimate": float, "rows_used": "Int64"}))
    if errors := dict(_errors(sweep["cells"], fits)):
        yield as_csv("errors", table(errors))
    if new := {at: fit.projected.columns() for at, fit in fits.items() if fit.projected}:
        yield as_csv("projected", table(new), without=unswept(sweep))
    models = {at: fit.model for at, fit in fits.items() if fit.model}
    names = {
        at: f"models/{k}.npz" if len(models) > 1 else "model.npz" for k, at in enumerate(models, 1)
    }
    yield from (Output(names[at], model) for at, model in models.items())
    if len(models) > 1:
        index = table({at: {"model": [name]} for at, name in names.items()})
        yield as_csv("models", index.rename(columns={"file": "data_file", "model": "file"}))


def _ratios(fit: Fit) -> dict[str, float]:
    return {f"ratio{k}": ratio for k, ratio in enumerate(fit.explained_variance_ratio, 1)}


def _notes(fit: Fit, cell: Mapping[str, Any]) -> Iterator[str]:
    yield from (*fit.about.notes, *fit.new_notes)
    if abs(fit.negative_part) > _NEGLIGIBLE:
        yield f"the {cell['kernel']} kernel is indefinite; see `negative_part`"


def _variance(fit: Fit) -> dict[str, Any]:
    return {
        "component": range(1, len(fit.eigenvalues) + 1),
        "eigenvalue": fit.eigenvalues,
        "explained_variance_ratio": fit.explained_variance_ratio,
        "negative_part": fit.negative_part,
        "error_estimate": fit.error_estimate,
        "sigma": fit.about.sigmas[0][0],
        "rows_used": fit.about.rows_used[0],
    }


def _errors(
    cells: list[dict[str, Any]], fits: dict[At, Fit]
) -> Iterator[tuple[At, dict[str, Any]]]:
    """Each approximation against the exact embedding of the same kernel, where the sweep has it."""
    kernels = [
        json.dumps(cell | {"features": 0, "approximation": 0}, sort_keys=True) for cell in cells
    ]
    exact = {kernels[c]: c for c, cell in enumerate(cells) if cell.get("features") == "exact"}
    for (point, cell), fit in fits.items():
        if "approximation" in cells[cell] and kernels[cell] in exact:
            truth = fits[point, exact[kernels[cell]]].fitted.values
            angle, error = embedding_error(fit.fitted.values, truth)
            row = {"angle_degrees": [angle], "procrustes_error": error}
            yield (point, cell), row | {"error_estimate": fit.error_estimate}
