"""The data stage, for a user's table or array."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelsweep.data.draws import Draw, Layout, Side, stratified_rows
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource


def run(
    reads: list[tuple[dict[str, Path], list[list[int] | None]]],
    options: dict[str, Any],
    like: Sequence[Draw] | None,
) -> Iterator[Draw]:
    """Each read has its files, and its samples: a number of rows and a seed, or None for all."""
    for files, samples in reads:
        draw = read_draw(files, options, like[0].x.layout if like else None)
        yield from (_sample(draw, *sample) if sample else draw for sample in samples)


def read_draw(
    files: Mapping[str, Path], options: Mapping[str, Any], like: Layout | None = None
) -> Draw:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in options.items()}
    divisor = fields.pop("divide_by", 1)
    fields |= files
    found = load(FileSource(**fields), like)
    x = Side(found.x.values, found.x.layout, divisor)
    y = Side(found.y.values, found.y.layout) if found.y else None
    return Draw(x, y, found.ids, found.labels, found.groups, notes=found.notes)


def _sample(draw: Draw, samples: int, seed: int) -> Draw:
    rows = stratified_rows(
        np.zeros(draw.rows) if draw.labels is None else draw.labels, samples, seed
    )
    x, y = (side and replace(side, values=side.values[rows]) for side in (draw.x, draw.y))
    labels, groups = (
        None if texts is None else texts[rows] for texts in (draw.labels, draw.groups)
    )
    # Without ids, a sampled row could not be traced back to the file.
    ids = (rows + 1).astype(str) if draw.ids is None else draw.ids[rows]
    return Draw(x or draw.x, y, ids, labels, groups, notes=draw.notes)
