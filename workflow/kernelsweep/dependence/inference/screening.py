"""Testing many pairs at once, and holding down the share of false discoveries among them.

Few pairs need small p-values. So a pair stops once many draws have reached it (Besag and Clifford,
1991), and only those that the adjustment has yet to decide go on beyond the usual number.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.errors import UndefinedError
from kernelsweep.common.threads import for_each
from kernelsweep.dependence.inference.design import Design
from kernelsweep.dependence.inference.pooling import Evidence
from kernelsweep.dependence.inference.tester import Drawn, Pair, Tester, TestOptions
from kernelsweep.dependence.question import Question

RATE = 0.05  # Of false discoveries, at which a screen makes sure of its answers.
_FEW_PAIRS = 50  # Up to here, none stops early.
_LOOKS, _ENOUGH = (32, 96, 288), 10  # After so many draws, a pair stops if so many have reached it.
_MOST_DRAWS, _ROUND, _TOGETHER = 2_000_000, 1 << 14, 32


@dataclass(eq=False)
class Trial:
    """One pair's test, as far as it has gone."""

    tester: Tester
    pair: Pair
    design: Design | None = None
    refusal: str = ""
    drawn: int = 0  # With the observed one, as is the next.
    reaching: int = 0
    observed: float = np.nan
    evidence: Evidence | None = None

    @property
    def pvalue(self) -> float:
        return self.reaching / self.drawn if self.design else np.nan

    @property
    def is_open(self) -> bool:
        return bool(self.design) and self.reaching <= _ENOUGH

    @property
    def method(self) -> str:
        return self.tester.method(self.pair, self.design, self.drawn - 1)[1] if self.design else ""

    @property
    def summary(self) -> str:
        """What it has in common with others."""
        if not self.design:
            return ""
        return f"{self.tester.method(self.pair, self.design, None)[0]}, since {self.design.why}"

    def add(self, drawn: Drawn) -> None:
        if not self.drawn:
            self.observed, self.evidence = drawn.values[0], drawn.evidence
        self.drawn += len(drawn.values)
        self.reaching += drawn.reaching(self.observed)


def screened(questions: Sequence[Question], options: TestOptions) -> list[list[Trial]]:
    """For each question, a trial of each pair of different variables."""
    testers = [Tester(question, options) for question in questions]
    by_question = [
        [Trial(tester, pair) for pair in tester.question.grid.pairs if pair[0] != pair[1]]
        for tester in testers
    ]
    trials, adapts = [trial for own in by_question for trial in own], options.permutations is None
    with serial_blas:
        for tester, own in zip(testers, by_question, strict=True):
            looks = _LOOKS if adapts and len(trials) > _FEW_PAIRS else ()
            _start(tester, own, [*looks, tester.wanted + 1])
        trials = [trial for trial in trials if trial.design]
        most = min(int(2 * len(trials) / RATE), _MOST_DRAWS) if adapts else 0
        while undecided := _undecided(trials, most):
            _each(partial(_go_on, most), [[trial] for trial in undecided])
    return by_question


def benjamini_hochberg(raw: Floats) -> Floats:
    """Adjusted p-values. NaN stays NaN and does not count as a test.

    SciPy has this too, but importing its statistics takes longer than a small screen.
    """
    values = np.array(raw, dtype=np.float64)
    descending = np.argsort(-values)[: np.count_nonzero(~np.isnan(values))]
    ranks = np.arange(len(descending), 0, -1)
    values[descending] = np.minimum.accumulate(values[descending] * (len(ranks) / ranks))
    return values


def _start(tester: Tester, trials: list[Trial], stops: list[int]) -> None:
    plain: dict[str, dict[Pair, Trial]] = {}
    pooled = []
    for trial in trials:
        try:
            trial.design = design = tester.design(*trial.pair)
            if tester.is_plain(trial.pair, design):
                tester.require_finite(trial.pair)
                plain.setdefault(design.null, {})[trial.pair] = trial
            else:
                pooled.append(trial)
        except UndefinedError as error:
            trial.design, trial.refusal = None, str(error)
    for alike in plain.values():
        design = next(trial.design for trial in alike.values() if trial.design)
        draws = range(int(min(tester.wanted, tester.most(design))) + 1)
        for pair, drawn in tester.plainly(list(alike), design, draws):
            alike[pair].add(drawn)
    for stop in stops[:-1]:
        _each(partial(_run, [stop]), _together(tester, pooled))
    _each(partial(_run, stops), [[trial] for trial in pooled if trial.is_open])


def _together(tester: Tester, trials: list[Trial]) -> list[list[Trial]]:
    """The open ones that can share their draws, in batches. The rest wait to run alone."""
    alike: dict[tuple[int, Design], list[Trial]] = {}
    for trial in trials:
        if trial.design and trial.is_open and tester.may_share(trial.pair, trial.design):
            alike.setdefault((trial.pair[1], trial.design), []).append(trial)
    return [own[part] for own in alike.values() for part in row_blocks(len(own), _TOGETHER)]


def _run(stops: Sequence[int], trials: list[Trial]) -> None:
    """Up to each of these numbers of draws in turn, while the first trial is open."""
    first = trials[0]
    assert first.design
    drawing = first.tester.drawing([trial.pair for trial in trials], first.design)
    for stop in stops:
        stop = int(min(stop, first.tester.most(first.design) + 1))
        if first.is_open and first.drawn < stop:
            for trial, drawn in zip(trials, drawing(range(first.drawn, stop)), strict=True):
                trial.add(drawn)


def _undecided(trials: list[Trial], most: int) -> list[Trial]:
    """Those that may prove discoveries, and are not yet clearly so."""
    counts = [(t.reaching, t.drawn, min(most, t.tester.most(t.design))) for t in trials if t.design]
    reaching, drawn, limits = np.reshape(counts, (-1, 3)).T
    beaten = reaching - 1
    hopeful = benjamini_hochberg(np.maximum(beaten - 2 * np.sqrt(beaten), 0) / drawn) <= RATE
    # The margin keeps the repeated looks from favouring a pair.
    sure = benjamini_hochberg(reaching / drawn) <= RATE / 2
    open_ = hopeful & ~sure & (drawn < limits) & (reaching <= _ENOUGH)
    return [trials[k] for k in np.flatnonzero(open_)]


def _go_on(most: int, trials: list[Trial]) -> None:
    stop = min(3 * trials[0].drawn, most)
    _run([*range(trials[0].drawn + _ROUND, stop, _ROUND), stop], trials)


def _each(work: Callable[[list[Trial]], None], batches: list[list[Trial]]) -> None:
    def of_batch(trials: list[Trial]) -> None:
        try:
            work(trials)
        except UndefinedError as error:
            for trial in trials:
                trial.design, trial.refusal = None, str(error)

    for_each(of_batch, batches, label="pairs")
