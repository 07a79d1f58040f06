"""Working through the draws of a batch."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from kernelsweep.common.threads import in_order, thread_count
from kernelsweep.stages.records import Record, load
from kernelsweep.stages.task import Task

Result = TypeVar("Result")


def for_points(task: Task, work: Callable[[int, Record], Result]) -> Iterable[Result]:
    """Threads take whole draws where there are enough, and otherwise share each one."""
    data = task.inputs[0]
    points = range(len(data["shapes"]))

    def on(point: int) -> Result:
        return work(point, load(data, point))

    return in_order(on, points) if len(points) >= max(thread_count(), 2) else map(on, points)
