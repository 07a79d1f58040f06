"""The kernel stage, for scores with intervals: it also takes each row's part in the sums."""

from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.asking import asked_of, summed
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Summed
from kernelsweep.dependence.inference.design import Designer
from kernelsweep.dependence.inference.intervals import LEVEL, with_intervals
from kernelsweep.dependence.question import Question


def run(draws: Draws, cells: list[Setting], shift: bool, exchangeable: bool) -> Iterable[Summed]:
    def of_draw(view: DrawView) -> Summed:
        asked, found, ends = asked_of(view, cells), [], []
        designers: dict[tuple[int, ...], Designer] = {}  # Cells with the same data have one design.

        def designer(question: Question) -> Designer:
            key = tuple(id(operand.data) for operand in question.grid.operands)
            return designers.setdefault(key, Designer(question, shift, exchangeable))

        for each in asked:
            own = [with_intervals(q.grid, designer(q), LEVEL) for q in each.questions]
            found.append([products for products, _ in own])
            ends.append(each.assembled([part for _, part in own], np.full(2, np.nan)))
        return summed(view, cells, asked, found, np.array(ends))

    return for_draws(draws, of_draw)
