"""The figure stage, for plots of an analysis's table."""

from collections.abc import Sequence
from typing import Any

from kernelsweep.analyses.frames import Kept, read_frame
from kernelsweep.analyses.stages.rendering import Drawing, rendered
from kernelsweep.plotting.bandwidth_names import with_bandwidth_names
from kernelsweep.runner.output import Output


def run(
    table: Sequence[Output],
    kept: Kept,
    unnamed: list[str],
    by_value: bool,
    plot: Drawing,
    options: dict[str, Any],
    style: dict[str, Any],
    networks: Sequence[Sequence[str | None]] = (),
) -> list[Output]:
    """`unnamed` are axes that may yet prove swept. `networks` names each point's two sides."""
    frame = read_frame(table, kept)
    if hidden := [axis for axis in unnamed if frame[axis].nunique() > 1]:
        if "hue" not in options:
            raise ValueError(
                f"`{hidden[0]}` has several values, but this figure hides it; "
                "name it, or fix it in `where`"
            )
        options = options | {"hue": [*options["hue"], *hidden]}
    for side, names in zip("xy", zip(*networks, strict=True), strict=False):
        frame[f"{side}_network"] = frame["point"].map(dict(enumerate(names)))
    return rendered(style, plot, with_bandwidth_names(frame, by_value), **options)
