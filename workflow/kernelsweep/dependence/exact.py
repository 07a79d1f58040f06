"""Exact inner products of kernels, by a walk or, where that is cheaper, by the feature form."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from kernelsweep.backends.choice import active
from kernelsweep.backends.formulas import Base, Profile
from kernelsweep.backends.protocol import Placed
from kernelsweep.backends.walk import Walk
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats
from kernelsweep.common.memory import fits, require_memory
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.feature_form import feature_form
from kernelsweep.kernels.resolver import Operand

Pairs = Sequence[tuple[int, int]]
# The same variables under several settings, which differ only in their kernels' profiles.
Family = Sequence[Sequence[Operand]]


def exact_products(family: Family, pairs: Pairs) -> Floats:
    """Shape (settings, pairs, 3, 3)."""
    operands = family[0]
    is_linear = {k for k, operand in enumerate(operands) if operand.kernel.base is Base.LINEAR}
    linear = [k for k, pair in enumerate(pairs) if is_linear.issuperset(pair)] if is_linear else []
    if not linear or not _suits_features(operands, [pairs[k] for k in linear]):
        return _walked(family, pairs)
    tables = np.full((len(family), len(pairs), 3, 3), np.nan)
    tables[:, linear] = feature_form([each.data for each in operands], np.array(pairs)[linear])
    if rest := np.flatnonzero(np.isnan(tables[0]).any(axis=(1, 2))).tolist():
        tables[:, rest] = _walked(family, [pairs[k] for k in rest])
    return tables


def walk_over(family: Family, pairs: Pairs) -> tuple[Walk, list[int]]:
    """One walk, in which a kernel that recurs is evaluated once; and where it has each pair."""
    used = sorted(set(chain.from_iterable(pairs)))
    placed = _placed([family[0][k] for k in used])
    kernels: dict[tuple[int, Profile], int] = {}
    wanted = []
    for operands in family:
        places = {}
        for source, k in enumerate(used):
            profile = operands[k].kernel.profile(placed[source].unit, placed[source].columns)
            places[k] = kernels.setdefault((source, profile.shifted()), len(kernels))
        wanted += [(places[a], places[b]) for a, b in pairs]
    if len(wanted) == 1:
        return Walk(placed, list(kernels), wanted), [0]
    distinct = {pair: k for k, pair in enumerate(sorted(set(wanted), key=max))}
    return Walk(placed, list(kernels), list(distinct)), [distinct[pair] for pair in wanted]


def require_room(operands: Sequence[Operand]) -> None:
    require_memory(
        8 * sum([each.data.size for each in operands if each.kernel.base is not Base.LINEAR]),
        "holding the arrays in float64",
        "the linear kernel reads them a piece at a time; or pass fewer arrays or rows",
    )


def _walked(family: Family, pairs: Pairs) -> Floats:
    walk, places = walk_over(family, pairs)
    return walk.products().take(places, axis=0).reshape(len(family), len(pairs), 3, 3)


def _placed(operands: Sequence[Operand]) -> list[Placed]:
    def place(operand: Operand) -> Placed:
        return active.get().place(
            operand.data, operand.kernel.geometry(), centred=True, summed=True
        )

    if len(operands) <= 2:
        return list(map(place, operands))
    require_room(operands)
    return list(in_order(place, operands))


def _suits_features(operands: Sequence[Operand], pairs: Pairs) -> bool:
    columns = [operand.data.shape[1] for operand in operands]
    widest = max(columns[k] for pair in pairs for k in pair)
    cheaper = costs.feature_form_is_cheaper(len(operands[0].data), columns, pairs)
    return cheaper and fits(64 * widest**2)
