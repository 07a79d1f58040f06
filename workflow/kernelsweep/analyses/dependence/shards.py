"""The kernel stage for a score that is too large for one job, and the merge of its shards."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from kernelsweep.analyses.stages import sum_kernels
from kernelsweep.analyses.stages.asking import Asked, asked_of, is_as_it_is, summed
from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting, for_draws
from kernelsweep.analyses.stages.parts import Summed
from kernelsweep.backends.walk import Walk
from kernelsweep.common.arrays import Floats
from kernelsweep.common.artifacts import Part
from kernelsweep.dependence.exact import walk_over
from kernelsweep.dependence.route import InnerProducts


class Shard(Part):
    row_sums: Floats  # Along its first axis, the cells.
    totals: Floats


def run(draws: Draws, cells: list[Setting], shard: int, shards: int) -> Iterable[Shard]:
    def of_draw(view: DrawView) -> Shard:
        if not is_as_it_is(view):  # These are not sums over one walk, so the merge does them whole.
            return Shard(np.empty(0), np.empty(0))
        sums = (_walk(each).sums(shard, shards) for each in asked_of(view, cells))
        return Shard(*map(np.array, zip(*sums, strict=True)))

    return for_draws(draws, of_draw)


def merge(draws: Draws, cells: list[Setting], shards: list[Sequence[Shard]]) -> Iterable[Summed]:
    """Makes what one kernel job would have made."""

    def of_draw(view: DrawView) -> Summed:
        if not is_as_it_is(view):
            return sum_kernels.of_draw(view, cells)
        whole = reduce(
            lambda a, b: Shard(a.row_sums + b.row_sums, a.totals + b.totals),
            (shard[view.index] for shard in shards),
        )
        asked = asked_of(view, cells)
        walks = map(_walk, asked)
        each = zip(walks, whole.row_sums, whole.totals, strict=True)
        found = [
            [InnerProducts(walk.products((rows, totals))[None])] for walk, rows, totals in each
        ]
        return summed(view, cells, asked, found)

    return for_draws(draws, of_draw)


def _walk(asked: Asked) -> Walk:
    return walk_over([asked.questions[0].grid.operands], [(0, 1)])[0]
