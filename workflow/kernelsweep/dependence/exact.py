"""Exact inner products of kernels, by a walk or, where there is one, by a cheaper form."""

from collections.abc import Iterator, Sequence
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
from kernelsweep.dependence.sorted_form import FEWEST_ROWS, has_sorted_form, sorted_form
from kernelsweep.kernels.resolver import Operand

Pairs = Sequence[tuple[int, int]]
# The same variables under several settings, which differ only in their kernels' profiles.
Family = Sequence[Sequence[Operand]]


def exact_products(family: Family, pairs: Pairs) -> Floats:
    """Shape (settings, pairs, 3, 3)."""
    if not (shortcuts := list(_shortcuts(family, pairs))):
        return _walked(family, pairs)
    tables = np.full((len(family), len(pairs), 3, 3), np.nan)
    for settings, places, found in shortcuts:
        tables[settings, places] = found
    missing = np.isnan(tables).any(axis=(2, 3), keepdims=True)
    if rest := np.flatnonzero(missing.any(axis=0)).tolist():
        walked = _walked(family, [pairs[k] for k in rest])
        tables[:, rest] = np.where(missing[:, rest], walked, tables[:, rest])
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


def _shortcuts(family: Family, pairs: Pairs) -> Iterator[tuple[int | slice, list[int], Floats]]:
    """Which settings and pairs need no walk, with their products."""
    operands = family[0]
    if linear := [k for k, operand in enumerate(operands) if operand.kernel.base is Base.LINEAR]:
        places, own = _among(pairs, linear)
        if own and _suits_features(operands, own):
            yield slice(None), places, feature_form([each.data for each in operands], np.array(own))
    for k, setting in enumerate(family) if len(operands[0].data) >= FEWEST_ROWS else ():
        places, own = _among(pairs, [k for k, each in enumerate(setting) if has_sorted_form(each)])
        if own:
            yield k, places, sorted_form([each.data for each in setting], own)


def _among(pairs: Pairs, variables: list[int]) -> tuple[list[int], Pairs]:
    wanted = set(variables)
    places = [k for k, pair in enumerate(pairs) if wanted.issuperset(pair)]
    return places, [pairs[k] for k in places]


def _walked(family: Family, pairs: Pairs) -> Floats:
    walk, places = walk_over(family, pairs)
    products = walk.products() if len(places) == 1 else walk.products()[places]
    return products.reshape(len(family), len(pairs), 3, 3)


def _placed(operands: Sequence[Operand]) -> list[Placed]:
    if len(operands) <= 2:
        return list(map(_place, operands))
    require_room(operands)
    return list(in_order(_place, operands))


def _place(operand: Operand) -> Placed:
    return active.get().place(operand.data, operand.kernel.geometry(), centred=True, summed=True)


def _suits_features(operands: Sequence[Operand], pairs: Pairs) -> bool:
    columns = [operand.data.shape[1] for operand in operands]
    widest = max(columns[k] for pair in pairs for k in pair)
    cheaper = costs.feature_form_is_cheaper(len(operands[0].data), columns, pairs)
    return cheaper and fits(64 * widest**2)
