"""The test stage of a similarity analysis: p-values, adjusted over the whole matrix."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from kernelsweep.analyses.stages.asking import Asked, asked_of
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Tested
from kernelsweep.analyses.stages.testing import TestKeys, excuses, options_of
from kernelsweep.common.arrays import Floats
from kernelsweep.dependence.inference.screening import RATE, Trial, benjamini_hochberg, screened

_MOST_NOTES = 5


def run(
    draws: Draws, cells: list[Setting], keys: TestKeys, cached: bool = True
) -> Iterable[Tested]:
    def of_draw(view: DrawView) -> Tested:
        asked, notes = asked_of(view, cells), list[str]()
        numbers = np.full((2, len(cells), *asked[0].shape), np.nan)
        texts = np.full((3, *numbers.shape[1:]), "", dtype=object)
        for k, (each, cell) in enumerate(zip(asked, cells, strict=True)):
            try:
                by_question = screened(each.questions, options_of(keys, view, cell))
            except excuses(cached) as error:
                texts[0, k] = reason = f"no p-value: {error}"
                notes.append(reason)
                continue
            trials = [trial for own in by_question for trial in own]
            adjusted = benjamini_hochberg(np.array([trial.pvalue for trial in trials]))
            for trial, pvalue, (i, j) in zip(
                trials, adjusted, _cells(each, by_question), strict=True
            ):
                for at in [(i, j), (j, i)] if each.is_square else [(i, j)]:
                    numbers[:, k, *at] = trial.pvalue, pvalue
                    evidence = trial.evidence and trial.evidence.turned(at != (i, j))
                    texts[:, k, *at] = _note(trial), trial.method, str(evidence or "")
            notes += _notes(trials, adjusted)
        reasons, methods, evidence = texts.reshape(3, -1).tolist()
        return Tested(numbers[0], reasons, methods, evidence, notes, numbers[1])

    return for_draws(draws, of_draw)


def _cells(asked: Asked, by_question: list[list[Trial]]) -> Iterator[tuple[int, int]]:
    for question, trials in zip(asked.questions, by_question, strict=True):
        places = [*question.down, *question.across]
        yield from ((places[trial.pair[0]], places[trial.pair[1]]) for trial in trials)


def _note(trial: Trial) -> str:
    return trial.design.doubt if trial.design else f"no p-value: {trial.refusal}"


def _notes(trials: list[Trial], adjusted: Floats) -> Iterator[str]:
    def counted(texts: Iterable[str]) -> Iterator[str]:
        for text, count in Counter(filter(None, texts)).most_common(_MOST_NOTES):
            yield f"{count:,} of {len(trials):,} pairs: {text}"

    yield from counted(trial.summary for trial in trials)
    yield from counted(map(_note, trials))
    unbeaten = [t for t, p in zip(trials, adjusted, strict=True) if t.reaching == 1 and p > RATE]
    if any(trial.design and trial.design.null != "shifts" for trial in unbeaten):
        yield (
            "some pairs beat every draw, yet fail once adjusted; leave out `permutations` "
            "(--permutations), or set it to 20 for each pair, to give them the chance"
        )
    elif unbeaten:
        yield "some pairs beat every shift, yet fail once adjusted: n rows have only n − 1 shifts"
