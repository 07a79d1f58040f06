"""The data stage, for a user's table or array."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelsweep.data.draws import Draw, Layout, Side, stratified_rows
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import source_of
from kernelsweep.data.readers.table import Table


def run(
    reads: list[tuple[dict[str, Path], list[list[int] | None]]],
    options: dict[str, Any],
    like: Sequence[Draw] | None,
    held: Table | None = None,
) -> Iterator[Draw]:
    """Each read has its files, and its samples: a number of rows and a seed, or None for all."""
    for files, samples in reads:
        draw = read_draw(files, options, like[0].x.layout if like else None, held)
        yield from (_sample(draw, *sample) if sample else draw for sample in samples)


def read_draw(
    files: Mapping[str, Path],
    options: Mapping[str, Any],
    like: Layout | None = None,
    held: Table | None = None,
) -> Draw:
    fields = {**options, **({"file": held.path} if held else files)}
    divisor = fields.pop("divide_by", 1)
    found = load(source_of(fields), like, held)
    y, given = (
        Side(side.values, side.layout, 1, side.origins) if side else None
        for side in (found.y, found.given)
    )
    name, subjects = found.subjects or ("", None)
    return Draw(
        Side(found.x.values, found.x.layout, divisor, found.x.origins),
        y,
        found.ids,
        found.labels,
        found.groups,
        notes=found.notes,
        given=given,
        subjects=subjects,
        keys=found.keys,
        names={"groups": fields.get("groups", ""), "subjects": name},
    )


def _sample(draw: Draw, samples: int, seed: int) -> Draw:
    rows = stratified_rows(
        np.zeros(draw.rows) if draw.labels is None else draw.labels, samples, seed
    )
    # Without ids, a sampled row could not be traced back to the file.
    return replace(
        draw.take(rows), ids=(rows + 1).astype(str) if draw.ids is None else draw.ids[rows]
    )
