"""The figure stage, for a test's null distribution."""

from collections.abc import Sequence
from typing import Any

from kernelsweep.analyses.stages.parts import Tested
from kernelsweep.analyses.stages.rendering import Drawing, rendered
from kernelsweep.runner.output import Output


def run(
    tests: Sequence[Tested],
    place: list[int],
    plot: Drawing,
    options: dict[str, Any],
    style: dict[str, Any],
) -> list[Output]:
    tested, cell = tests[place[0]], place[1]
    if (detail := tested.details[cell]) is None:
        raise ValueError(f"there is no null distribution to draw: {tested.reasons[cell]}")
    about = {"pvalue": tested.pvalues[cell].item(), "statistic_name": detail.statistic}
    return rendered(style, plot, detail.values[1:], float(detail.values[0]), **about, **options)
