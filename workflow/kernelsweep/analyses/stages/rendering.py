"""What the figure stages share."""

from collections.abc import Callable
from typing import Any

from kernelsweep.plotting.export import render
from kernelsweep.plotting.page import Page
from kernelsweep.plotting.style import Style, styled
from kernelsweep.runner.output import Output

Drawing = Callable[..., Page | dict[str, bytes]]  # Or the contents of its files, by suffix.


def rendered(style: dict[str, Any], plot: Drawing, /, *data: Any, **options: Any) -> list[Output]:
    with styled(Style(**style)):
        drawn = plot(*data, **options)
        files, notes = (render(drawn), drawn.notes) if isinstance(drawn, Page) else (drawn, [])
    return as_outputs(files, notes)


def as_outputs(files: dict[str, bytes], notes: list[str]) -> list[Output]:
    return [Output(suffix, content, notes) for suffix, content in files.items()]
