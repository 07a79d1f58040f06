"""The test of any pair of a question: its statistic, under the null that its design calls for."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, require_count
from kernelsweep.dependence.exact import require_room
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference import pooling
from kernelsweep.dependence.inference.banks import (
    is_lone_column,
    is_swept,
)
from kernelsweep.dependence.inference.design import Design, Designer
from kernelsweep.dependence.inference.one_kernel import (
    PermutedFeatures,
    permuted_statistics,
    require_feasible,
    unit_kernel,
)
from kernelsweep.dependence.inference.pooling import Evidence
from kernelsweep.dependence.inference.shuffles import TIED, Reordering, Rotations, Shuffles, seed_of
from kernelsweep.dependence.inference.sweeps import Sweeper
from kernelsweep.dependence.question import Question
from kernelsweep.kernels.kernel import Radial

Pair = tuple[int, int]  # Places among the grid's operands.

PERMUTATIONS = 999
_MOST_PLAIN_ROWS = 5000  # A test of whole kernels grows as the square of the rows.
_MOST_SHARED_ROWS = 1500  # Beyond it, a pair's own work outweighs the cost of setting it up.


class TestOptions(NamedTuple):
    """What the user asked of a test."""

    permutations: int | None = PERMUTATIONS  # None lets a screen spend them as it needs.
    shift: bool = False
    exchangeable: bool = False
    sweep: bool = True  # Whether no bandwidth was named.
    seed: int = 0


class Drawn(NamedTuple):
    """A pair's statistics under some draws."""

    values: Floats  # What the p-value counts.
    tied: float  # Values within this of each other are equal.
    alignments: Floats  # Unbiased CKA by the pair's own kernels; rough, where the test pools.
    evidence: Evidence | None = None  # Of the first draw.

    def reaching(self, observed: float) -> int:
        return int(np.count_nonzero(self.values >= observed - self.tied))


class Tester:
    def __init__(self, question: Question, options: TestOptions) -> None:
        self.wanted = PERMUTATIONS if options.permutations is None else options.permutations
        require_count("permutations", self.wanted)
        require_count("seed", options.seed, 0)
        self.question, self.options = question, options
        self.design = Designer(question, options.shift, options.exchangeable).design
        self._operands = operands = question.grid.operands
        self._rows = len(operands[0].data)
        self._sweeper = Sweeper(operands, options.sweep, self.wanted, options.seed)
        self._unit = cache(lambda k: unit_kernel(operands[k]))
        self._is_lone = cache(lambda k: is_lone_column(operands[k]))

    def pools(self, pair: Pair) -> bool:
        return self.options.sweep and any(is_swept(self._operands[k]) for k in pair)

    def is_plain(self, pair: Pair, design: Design) -> bool:
        """Whether its test is of one kernel a side, under orders of all the rows."""
        kernels = [self._operands[k].kernel for k in pair]
        named = not self.options.sweep or any(isinstance(kernel, Radial) for kernel in kernels)
        # Features hold labels exactly. Other kernels with no bandwidth need them for many rows.
        by_features = all(kernel.reads == "labels" for kernel in kernels) or (
            self._rows > _MOST_PLAIN_ROWS and not named
        )
        reorders = design.null in ("permutations", "shifts") and not design.aside
        return reorders and not by_features and not self.pools(pair)

    def most(self, design: Design) -> float:
        """How many draws there are beside the observed one."""
        return min(self.wanted, self._rows - 1) if design.null == "shifts" else np.inf

    def require_finite(self, pair: Pair) -> None:
        """Of a plain test's kernels."""
        for k in pair:
            self._unit(k)

    def may_share(self, pair: Pair, design: Design) -> bool:
        """Whether it can be drawn together with others that have its Y and its design."""
        is_lone = self.options.sweep and self._is_lone(pair[0])
        return is_lone and design.null != "shifts" and self._rows <= _MOST_SHARED_ROWS

    def drawing(self, pairs: Sequence[Pair], design: Design) -> Callable[[range], list[Drawn]]:
        """Of one pair, or of several that `may_share`."""
        (x, y), approximation = pairs[0], self.question.grid.approximation
        if not self.is_plain((x, y), design):
            return self._pooled(pairs, design)
        if not approximation:
            return lambda draws: [drawn for _, drawn in self.plainly(pairs, design, draws)]
        features = PermutedFeatures(self._operands[x], self._operands[y], approximation)

        def drawn(draws: range) -> list[Drawn]:
            values = features.statistics(self._reordering(design), draws)
            return [Drawn(values, max(TIED, features.rounding), values)]

        return drawn

    def plainly(
        self, pairs: Sequence[Pair], design: Design, draws: range
    ) -> Iterator[tuple[Pair, Drawn]]:
        """Exact tests of one kernel a side, which are far quicker together than in turn."""
        (xs, down), (ys, across) = (np.unique_inverse(side) for side in np.array(pairs).T)
        wanted = np.zeros((len(xs), len(ys)), bool)
        wanted[down, across] = True
        require_feasible(self._rows, len(draws), len(pairs))
        require_room([self._operands[k] for k in {*xs, *ys}])
        on_x, on_y = ([self._unit(k) for k in side.tolist()] for side in (xs, ys))
        for i, j, values in permuted_statistics(
            on_x, on_y, wanted, self._reordering(design), draws
        ):
            yield (int(xs[i]), int(ys[j])), Drawn(values, TIED, values)

    def method(self, pair: Pair, design: Design, draws: int | None) -> tuple[str, str]:
        """The test's name, and that with what it compares and why it is the one."""
        null = {"shifts": "circular shifts", "flips": "sign flips"}.get(design.null, "permutations")
        name = " ".join(filter(None, [f"{draws:,}" if draws else "", null, design.of]))
        kernels = "pooled over bandwidths" if self.pools(pair) else "of one kernel a side"
        return name, f"{name}, {kernels}, since {design.why}"

    def _reordering(self, design: Design) -> Reordering:
        seed = seed_of(self.options.seed)
        if design.null == "shifts":
            return Rotations(self._rows, self.wanted, seed)
        return Shuffles(Grouping.stretches(self._rows, 1), seed)

    def _pooled(self, pairs: Sequence[Pair], design: Design) -> Callable[[range], list[Drawn]]:
        sweeps = list(self._sweeper.sweeps(tuple(x for x, _ in pairs), pairs[0][1], design))
        pools = self.pools(pairs[0])

        def drawn(draws: range) -> list[Drawn]:
            values, scores = pooling.pooled(sweeps, draws)
            ties = pooling.TIED * (1 + np.abs(values).max(axis=0))
            alignments = scores[0][..., 0, 0] * sweeps[0].units[:, 0, 0]
            named = pools and not draws.start
            return [
                Drawn(
                    values[:, k],
                    ties[k],
                    alignments[:, k],
                    pooling.strongest(sweeps, scores, k) if named else None,
                )
                for k in range(len(pairs))
            ]

        return drawn
