"""What the figure stages share."""

from collections.abc import Callable

from matplotlib.figure import Figure

from kernelsweep.plotting.export import render
from kernelsweep.runner.output import Output

Drawn = Figure | dict[str, bytes]  # Or the contents of its files, by their suffixes.
Drawing = Callable[..., Drawn]


def rendered(drawn: Drawn) -> list[Output]:
    files = render(drawn) if isinstance(drawn, Figure) else drawn
    return [Output(suffix, content) for suffix, content in files.items()]
