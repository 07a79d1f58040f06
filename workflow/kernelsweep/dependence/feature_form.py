"""Kernels from the products of their features, in time linear in the rows."""

from collections.abc import Mapping

import numpy as np

from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.threads import in_order, thread_count
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.features.moments import (
    FeatureRows,
    Stack,
    moments,
    pair_tables,
    products_by_row,
    products_of_moments,
)

_STACK_COLUMNS = 256
# Below this share of its terms, the feature form of an unbiased sum has lost five digits.
_CANCELLED = 1e-5
_SUBNORMAL = 1e-280  # A sum this small may be made of terms that have lost digits.


def feature_form(features: Mapping[int, FeatureRows], pairs: Indices, by_row: bool) -> Floats:
    """Each pair's table of inner products, with NaN where they would be imprecise."""
    packs: list[list[int]] = []
    used, places = np.unique(pairs, return_inverse=True)
    members = [features[k] for k in used.tolist()]
    home, columns = np.zeros(len(used), dtype=np.intp), np.inf
    for k, member in enumerate(members):  # Narrow ones share a stack, and so one matrix product.
        columns += member.size
        if columns > _STACK_COLUMNS:
            packs.append([])
            columns = member.size
        packs[-1].append(k)
        home[k] = len(packs) - 1
    stacks = [Stack([members[k] for k in pack]) for pack in packs]

    products = np.full((len(used), len(used), 3), np.nan)
    needed = sorted({*map(tuple, home[places].tolist()), *((p, p) for p in range(len(packs)))})

    def of_packs(both: tuple[int, int]) -> Floats:
        left, right = stacks[both[0]], stacks[both[1]]
        found, terms = products_of_moments(moments(left, right), left, right)
        if left is right:
            own, terms = found[..., U_CENTRED].diagonal(), terms.diagonal()
            imprecise = np.flatnonzero((terms > 0) & (own < _CANCELLED * terms + _SUBNORMAL))
            found[imprecise, imprecise] = np.nan
        return found

    needed.sort(key=lambda both: both[0] == both[1])  # Those are half the work, so come last.
    each = (
        in_order if len(needed) >= 3 * thread_count() else map
    )  # Otherwise threads share the rows.
    for (p, q), found in zip(needed, each(of_packs, needed), strict=True):
        products[np.ix_(packs[p], packs[q])] = found
    tables = pair_tables(products, places)
    if not by_row:
        return tables
    return np.dstack([tables, [products_by_row(members[a], members[b]) for a, b in places]])
