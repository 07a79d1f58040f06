"""Exact inner products of kernels, by a walk or, where there is one, by a cheaper form."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, product

import numpy as np

from kernelsweep.backends.choice import active
from kernelsweep.backends.formulas import Base, Profile
from kernelsweep.backends.protocol import Placed
from kernelsweep.backends.walk import Walk
from kernelsweep.common import costs
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import fits, require_memory
from kernelsweep.common.tensors import TensorRows
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.bump_form import bump_form, bumps_of
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.dependence.feature_form import feature_form
from kernelsweep.dependence.sorted_form import has_sorted_form, sorted_form
from kernelsweep.features.certified import Certified, LowRank, rank_worth_trying
from kernelsweep.features.moments import FeatureRows
from kernelsweep.kernels.resolver import Operand, without_row_sigmas

Pairs = Sequence[tuple[int, int]]
# The same variables under several settings, which differ only in their kernels' profiles.
Family = Sequence[Sequence[Operand]]
# The places of the pairs that need no walk, and their tables: NaN where one is needed after all.
Shortcut = tuple[list[int], Floats] | None

_PAIRS_IN_A_WALK = 32


def exact_products(family: Family, pairs: Pairs, by_row: bool = False) -> Floats:
    """A table for each setting and pair."""
    rows = len(family[0][0].data)
    pace = active.get().pace
    forms = [form for form, fewest in _FORMS if rows >= fewest * pace]
    if not (linear := _linear_form(family[0], pairs, by_row)) and not forms:
        return _walked(family, pairs, by_row)
    tables = np.full((len(family), len(pairs), 3, 3 + rows * by_row), np.nan)
    if linear:
        tables[:, linear[0]] = linear[1]
    for (operands, own), form in product(zip(family, tables, strict=True), forms):
        left = np.flatnonzero(np.isnan(own[..., :3]).any(axis=(1, 2)))
        if len(left) and (found := form(operands, [pairs[k] for k in left.tolist()], by_row)):
            own[left[found[0]]] = found[1]
    missing = np.isnan(tables[..., :3]).any(axis=(2, 3))
    if missing.any():
        left, rest = np.flatnonzero(missing.any(axis=1)), np.flatnonzero(missing.any(axis=0))
        walked = _walked(
            [family[k] for k in left.tolist()], [pairs[k] for k in rest.tolist()], by_row
        )
        both = np.ix_(left, rest)
        tables[both] = np.where(missing[both][..., None, None], walked, tables[both])
    return tables


def certified_features(
    operands: Sequence[Operand], pairs: Pairs, most: int
) -> dict[int, Certified]:
    """Those of up to `most` features, for the pairs in which both sides may have them."""

    @cache
    def attempt(k: int) -> LowRank:
        return LowRank(*without_row_sigmas(operands[k].data, operands[k].kernel), most)

    used = _used([pair for pair in pairs if all(attempt(k).is_promising for k in pair)])
    found = (in_order if len(used) > 2 else map)(lambda k: attempt(k).certified(), used)
    return {k: each for k, each in zip(used, found, strict=True) if each}


def walk_over(family: Family, pairs: Pairs) -> tuple[Walk, list[int]]:
    """One walk, in which a kernel that recurs is evaluated once; and where it has each pair."""
    used = _used(pairs)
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
    copied = [each.data for each in operands if each.kernel.base is not Base.LINEAR]
    require_memory(
        8 * sum([data.size for data in copied if not isinstance(data, TensorRows)]),
        "holding the arrays in float64",
        "the linear kernel reads them a piece at a time; or pass fewer arrays or rows",
    )


def _linear_form(operands: Sequence[Operand], pairs: Pairs, by_row: bool) -> Shortcut:
    if not (linear := [k for k, each in enumerate(operands) if each.kernel.base is Base.LINEAR]):
        return None
    places, own = _among(pairs, linear)
    if not own or not _suits_features(operands, own):
        return None
    columns = {
        k: FeatureRows(operands[k].data.__getitem__, *operands[k].data.shape) for k in linear
    }
    return places, feature_form(columns, np.array(own), by_row)


def _sorted_form(operands: Sequence[Operand], pairs: Pairs, by_row: bool) -> Shortcut:
    places, own = _among(pairs, [k for k, each in enumerate(operands) if has_sorted_form(each)])
    if not own or by_row:
        return None
    return places, sorted_form([each.data for each in operands], own)


def _bump_form(operands: Sequence[Operand], pairs: Pairs, by_row: bool) -> Shortcut:
    _, narrow = _among(pairs, [k for k, each in enumerate(operands) if each.data.shape[1] == 1])
    bumps = {k: found for k in _used(narrow) if (found := bumps_of(operands[k]))}
    places, own = _among(pairs, bumps)
    return (places, bump_form(bumps, own, by_row)) if own else None


def _low_rank_form(operands: Sequence[Operand], pairs: Pairs, by_row: bool) -> Shortcut:
    most = rank_worth_trying(len(operands[0].data) / active.get().pace)
    found = certified_features(operands, pairs, most)
    places, own = _among(pairs, found)
    if not own:
        return None
    tables = feature_form({k: each.features for k, each in found.items()}, np.array(own), by_row)
    for table, (a, b) in zip(tables, own, strict=True):
        if not (found[a].holds(table[0, U_CENTRED]) and found[b].holds(table[2, U_CENTRED])):
            table[:] = np.nan
    return places, tables


# In the order tried, each with the rows from which it beats a walk on the CPU.
_FORMS = (_sorted_form, 1000), (_bump_form, 2000), (_low_rank_form, 10_000)


def _used(pairs: Pairs) -> list[int]:
    return sorted(set(chain.from_iterable(pairs)))


def _among(pairs: Pairs, variables: Iterable[int]) -> tuple[list[int], Pairs]:
    wanted = set(variables)
    places = [k for k, pair in enumerate(pairs) if wanted.issuperset(pair)]
    return places, [pairs[k] for k in places]


def _walked(family: Family, pairs: Pairs, by_row: bool) -> Floats:
    if len(pairs) > 8 * _PAIRS_IN_A_WALK and len(pairs) < 4 * len(_used(pairs)):
        # Many variables against a few targets share little, and would make the tiles tiny.
        pieces = [pairs[part] for part in row_blocks(len(pairs), _PAIRS_IN_A_WALK)]
        return np.hstack(list(in_order(lambda some: _walked(family, some, by_row), pieces)))
    walk, places = walk_over(family, pairs)
    tables = np.dstack([walk.products(), walk.products_by_row()]) if by_row else walk.products()
    return (tables if len(places) == 1 else tables[places]).reshape(len(family), len(pairs), 3, -1)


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
