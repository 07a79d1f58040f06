"""Inner products of kernels that are centred within groups, and compared only across them.

Two rows of one subject may resemble each other for many reasons. But rows of two subjects are
alike in both X and Y only if the subjects share a relation.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.approximate import compact_sketches
from kernelsweep.dependence.exact import Pairs, certified_features
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.certified import rank_worth_trying
from kernelsweep.features.moments import FeatureRows
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.resolver import Operand, on_rows, without_row_sigmas

_PRODUCTS = (0, 0), (0, 1), (1, 1)
_SLOWER_THAN_A_WALK = 12
_FEWEST_LOW_RANK_ROWS = 600
_BAND_VALUES, _MOST_FEATURE_VALUES = 1 << 18, 1 << 26


def across_groups(
    operands: Sequence[Operand], pairs: Pairs, groups: Grouping, how: Approximation | None
) -> Floats:
    """Shape (pairs, 3, 2, groups): each group's rows against all rows, then against its own."""
    if how:
        x, y = (sketch.features() for sketch in compact_sketches(operands[0], operands[1], how))
        return _of_features(x, y, groups)[None]
    rows = len(groups.codes)
    most = min(rank_worth_trying(_SLOWER_THAN_A_WALK * rows), _MOST_FEATURE_VALUES // rows)
    found = certified_features(operands, pairs, most) if rows >= _FEWEST_LOW_RANK_ROWS else {}
    bands = cache(lambda k: _bands(operands[k], groups))

    def of_pair(a: int, b: int) -> Floats:
        if a in found and b in found:
            sums = _of_features(found[a].features, found[b].features, groups)
            own = (sums[::2, 0] - sums[::2, 1]).sum(axis=1)
            if found[a].holds(own[0]) and found[b].holds(own[1]):
                return sums
        seconds = _SLOWER_THAN_A_WALK * costs.walk_seconds(rows, 0, 2)
        costs.warn_if_slow(seconds, f"an exact score within groups of {rows:,} rows")
        return _of_bands(bands(a), bands(b), groups)

    return np.array([of_pair(a, b) for a, b in pairs])


def _of_features(x: FeatureRows, y: FeatureRows, groups: Grouping) -> Floats:
    require_memory(
        8 * x.rows * (x.size + y.size), "a score within groups", "ask for fewer features"
    )

    def centred(batch: tuple[Indices, Indices]) -> list[Floats]:
        rows = batch[1]
        sides = [
            np.asarray(side.read(rows.ravel()), float).reshape(*rows.shape, -1) for side in (x, y)
        ]
        return [side - side.mean(axis=1, keepdims=True) for side in sides]

    batches = list(groups.batches(4096))
    features = list(in_order(centred, batches))
    sums = np.empty((3, 2, len(groups)))
    for k, (a, b) in enumerate(_PRODUCTS):
        pairs = [(sides[a], sides[b]) for sides in features]
        whole = np.asarray(
            sum(in_order(lambda pair: np.tensordot(pair[0], pair[1], ([0, 1], [0, 1])), pairs))
        )

        def of_batch(pair: tuple[Floats, Floats], whole: Floats = whole) -> list[Floats]:
            A, B = pair
            mixed = (A.reshape(-1, A.shape[2]) @ whole).reshape(B.shape)
            small = A.shape[1] ** 2 < A.shape[2] * B.shape[2]
            own = (A @ A.mT) * (B @ B.mT) if small else np.square(A.mT @ B)
            return [(mixed * B).sum(axis=(1, 2)), own.sum(axis=(1, 2))]

        for (members, _), found in zip(batches, in_order(of_batch, pairs), strict=True):
            sums[k][:, members] = found
    return sums


def _bands(operand: Operand, groups: Grouping) -> Callable[[slice], Floats]:
    """Rows of the kernel, in the groups' order, less their mean over each group of columns."""
    ordered = on_rows(operand, groups.order)
    data, kernel = without_row_sigmas(ordered.data, ordered.kernel)
    gram = Gram(data, kernel, centred=True)

    def band(rows: slice) -> Floats:
        values = gram.block(data[rows])
        means = np.add.reduceat(values, groups.starts, axis=1) / groups.sizes
        return np.asarray(values - np.repeat(means, groups.sizes, axis=1))

    return band


@np.errstate(over="ignore", invalid="ignore")
def _of_bands(
    x: Callable[[slice], Floats], y: Callable[[slice], Floats], groups: Grouping
) -> Floats:
    codes = groups.codes[groups.order]
    height = max(_BAND_VALUES // len(codes), 16)
    # A piece is a run of whole groups. Most fit in one band.
    firsts = np.unique(groups.starts // height, return_index=True)[1].tolist()

    def of_piece(members: range) -> Floats:
        top, bottom = np.searchsorted(codes, [members.start, members.stop]).tolist()
        spans = [slice(top + s.start, top + s.stop) for s in row_blocks(bottom - top, 2 * height)]
        both = lru_cache(1)(lambda k: [x(spans[k]), y(spans[k])])
        means, sums = np.zeros((2, len(members), len(codes))), np.zeros((3, 2, len(members)))
        for k, span in enumerate(spans):
            own, starts = np.unique(codes[span], return_index=True)
            for mean, values in zip(means, both(k), strict=True):
                mean[own - members[0]] += np.add.reduceat(values, starts) / groups.sizes[own, None]
        for k, span in enumerate(spans):
            own, same = codes[span] - members[0], codes[span, None] == codes[top:bottom]
            sides = [values - mean[own] for mean, values in zip(means, both(k), strict=True)]
            for total, (a, b) in zip(sums, _PRODUCTS, strict=True):
                inside = sides[a][:, top:bottom] * sides[b][:, top:bottom] * same
                total[0] += np.bincount(
                    own, np.einsum("ij,ij->i", sides[a], sides[b]), len(members)
                )
                total[1] += np.bincount(own, inside.sum(axis=1), len(members))
        return sums

    pieces = list(map(range, firsts, [*firsts[1:], len(groups)]))
    return np.concatenate(list(in_order(of_piece, pieces, label="kernels")), axis=2)
