"""Linear kernels from the products of their columns, in time linear in the rows."""

from collections.abc import Sequence

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.features.moments import (
    FeatureRows,
    Stack,
    moments,
    pair_tables,
    products_of_moments,
)

_STACK_COLUMNS = 256
# Below this share of its terms, the feature form of an unbiased sum has lost five digits.
_CANCELLED = 1e-5
_SUBNORMAL = 1e-280  # A sum this small may be made of terms that have lost digits.


def feature_form(arrays: Sequence[Rows], pairs: Indices) -> Floats:
    """Each pair's inner products, (pairs, 3, 3), with NaN where they would be imprecise."""
    packs: list[list[int]] = []
    home, columns = np.zeros(len(arrays), dtype=np.intp), np.inf
    for k in np.unique(pairs):  # Narrow arrays share a stack, and so one matrix product.
        columns += arrays[k].shape[1]
        if columns > _STACK_COLUMNS:
            packs.append([])
            columns = arrays[k].shape[1]
        packs[-1].append(k)
        home[k] = len(packs) - 1
    features = [FeatureRows(X.__getitem__, *X.shape) for X in arrays]
    stacks = [Stack([features[k] for k in pack]) for pack in packs]

    products = np.full((len(arrays), len(arrays), 3), np.nan)
    needed = {*map(tuple, home[pairs].tolist()), *((p, p) for p in range(len(packs)))}
    for p, q in needed:
        found, terms = products_of_moments(moments(stacks[p], stacks[q]), stacks[p], stacks[q])
        if p == q:
            own, terms = found[..., U_CENTRED].diagonal(), terms.diagonal()
            imprecise = np.flatnonzero((terms > 0) & (own < _CANCELLED * terms + _SUBNORMAL))
            found[imprecise, imprecise] = np.nan
        products[np.ix_(packs[p], packs[q])] = found
    return pair_tables(products, pairs)
