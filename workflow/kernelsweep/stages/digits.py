"""The data stage, for MNIST."""

from kernelsweep.data.generators import stratified_rows
from kernelsweep.data.mnist import bundled_digits, full_digits
from kernelsweep.stages.records import Record, Side, store
from kernelsweep.stages.task import Members, Task


def run(task: Task) -> Members:
    images, labels = full_digits() if task.settings["download"] else bundled_digits()
    samples = (stratified_rows(labels, p["samples"], p["seed"]) for p in task.settings["points"])
    return store(
        Record(Side.numbered(images[rows], "x", 255), texts={"labels": labels[rows].astype(str)})
        for rows in samples
    )
