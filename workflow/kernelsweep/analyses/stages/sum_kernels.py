"""The kernel stage, for scores: the kernels' entries stream past, and only their sums are kept."""

from collections.abc import Iterable

from kernelsweep.analyses.stages.asking import asked_of, summed
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Summed
from kernelsweep.dependence.route import inner_products


def run(draws: Draws, cells: list[Setting]) -> Iterable[Summed]:
    return for_draws(draws, lambda view: of_draw(view, cells))


def of_draw(view: DrawView, cells: list[Setting]) -> Summed:
    asked = asked_of(view, cells)
    found = iter(inner_products([question.grid for each in asked for question in each.questions]))
    return summed(view, cells, asked, [[next(found) for _ in each.questions] for each in asked])
