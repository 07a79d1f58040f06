"""The data stage, for a user's table or array."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelsweep.data.generators import stratified_rows
from kernelsweep.data.readers import dataset
from kernelsweep.data.readers.source import Source
from kernelsweep.stages.records import TEXTS, Layout, Record, Side, store
from kernelsweep.stages.task import Cell, Members, Task


def run(task: Task) -> Members:
    like = task.inputs[0]["0/about"]["x"]["layout"] if task.inputs else None
    record, notes = read_record(task.files, task.settings["options"], like)
    return store((_sample(record, point) for point in task.settings["points"]), notes)


def read_record(
    files: Mapping[str, Path], options: Mapping[str, Any], like: Layout | None = None
) -> tuple[Record, tuple[str, ...]]:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in options.items()}
    divisor = fields.pop("divide_by", 1)
    found = dataset.load(Source(**fields, **files), like)  # type: ignore[arg-type]
    x = Side(found.x.values, found.x.layout, divisor)
    y = Side(found.y.values, found.y.layout) if found.y else None
    texts = {name: values for name in TEXTS if (values := getattr(found, name)) is not None}
    return Record(x, y, texts), found.notes


def _sample(record: Record, point: Cell) -> Record:
    if "samples" not in point:
        return record
    labels = record.texts.get("labels", np.zeros(record.rows))
    rows = stratified_rows(labels, point["samples"], point["seed"])
    x, *y = (replace(side, values=side.values[rows]) for side in record.sides.values())
    # Without ids, a sampled row could not be traced back to the file.
    texts = {"ids": np.arange(1, record.rows + 1).astype(str), **record.texts}
    return Record(x, y[0] if y else None, {name: values[rows] for name, values in texts.items()})
