"""The test stage of a dependence analysis: a p-value for each cell."""

from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.asking import asked_of
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Detail, Tested
from kernelsweep.analyses.stages.testing import TestKeys, excuses, options_of
from kernelsweep.dependence.inference.pair_test import run_test
from kernelsweep.dependence.inference.tester import TestOptions
from kernelsweep.dependence.question import Question


def run(
    draws: Draws, cells: list[Setting], keys: TestKeys, cached: bool = True
) -> Iterable[Tested]:
    def of_cell(
        question: Question, options: TestOptions
    ) -> tuple[float, str, str, str, Detail | None]:
        try:
            pvalue, name, method, doubt, drawn, statistic = run_test(question, options)
        except excuses(cached) as error:
            return np.nan, f"no p-value: {error}", "", "", None
        detail = Detail(name, statistic, drawn.values, drawn.evidence and drawn.evidence._asdict())
        return pvalue, doubt, method, str(drawn.evidence or ""), detail

    def of_draw(view: DrawView) -> Tested:
        each = zip(asked_of(view, cells), cells, strict=True)
        found = (of_cell(asked.questions[0], options_of(keys, view, cell)) for asked, cell in each)
        pvalues, reasons, methods, evidence, details = map(list, zip(*found, strict=True))
        notes = list(filter(None, reasons))
        return Tested(
            np.reshape(pvalues, (-1, 1, 1)), reasons, methods, evidence, notes, details=details
        )

    return for_draws(draws, of_draw)
