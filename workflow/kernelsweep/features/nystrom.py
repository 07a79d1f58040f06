"""Nyström's whitening: from a kernel's values against landmarks to features."""

import numpy as np
from scipy.linalg import lapack

from kernelsweep.common.arrays import Floats, Indices, require_representable
from kernelsweep.common.blocks import shared_product
from kernelsweep.kernels.gram import Gram

# A landmark adds nothing once the others explain all but this share of its kernel values.
_SPANNED = 1e-12
_INVERTED_WHOLE = 256


def whitening(gram: Gram) -> tuple[Indices, Floats, Floats]:
    """The landmarks worth keeping, and the affine map from their shifted values to features.

    With K = UᵀU among the landmarks, a row's features are z = k·U⁻¹, where k holds its values.

    A wide kernel is K = V + s, with V tiny beside the shift s, and adding them would round V away.
    So the first step of the factorisation, on the most central landmark a, is written in terms of
    V alone. With d[i] = (V[a, a] − V[a, i]) / K[a, a], it leaves

        K[i, j] − K[i, a]·K[a, j] / K[a, a] = V[i, j] − V[i, a]·(1 − d[j]) + s·d[j].
    """
    values, shift = gram.matrix(), gram.profile.shift
    require_representable(values)
    if not shift:
        kept, inverse = _inverse_factor(values, np.abs(values.diagonal()))
        if not len(kept):  # The kernel is zero.
            return np.arange(1), np.zeros((1, 1)), np.zeros(1)
        return kept, inverse, np.zeros(len(kept))
    anchor = int(np.abs(values).sum(axis=1).argmin())
    across, own = values[anchor].copy(), values[anchor, anchor] + shift
    sizes = np.abs(values.diagonal()) + np.abs(across)
    drop = (across[anchor] - across) / own
    values -= np.outer(across, 1 - drop)
    values += shift * drop
    values[anchor] = values[:, anchor] = 0.0
    kept, inverse = _inverse_factor(values, sizes)
    mixing = np.zeros((len(kept) + 1, len(kept) + 1))
    mixing[0, 0], mixing[0, 1:], mixing[1:, 1:] = own**-0.5, (drop[kept] - 1) @ inverse, inverse
    return np.append(anchor, kept), mixing, shift * np.append(own**-0.5, drop[kept] @ inverse)


def _inverse_factor(matrix: Floats, sizes: Floats) -> tuple[Indices, Floats]:
    """The rows that span the rest, and U⁻¹ among them. Each row is judged against its size."""
    sizes = np.maximum(sizes, np.median(sizes))  # Scaling small rows up would make poor pivots.
    scales = np.where(sizes > 0, sizes, np.inf) ** -0.5
    matrix *= scales
    matrix *= scales[:, None]
    if matrix.diagonal().max() <= _SPANNED:  # LAPACK would keep its first pivot all the same.
        return np.arange(0), np.zeros((0, 0))
    factor, pivots, rank, _ = lapack.dpstrf(matrix.T, _SPANNED, overwrite_a=True)
    kept = pivots[:rank].astype(np.intp) - 1
    _invert(factor[:rank, :rank], inverse := np.zeros((rank, rank)))
    inverse *= scales[kept, None]
    return kept, inverse


def _invert(upper: Floats, out: Floats) -> None:
    """By halves, so that most of the work is products, which threads can share."""
    if len(upper) <= _INVERTED_WHOLE:
        out[:] = np.triu(lapack.dtrtri(upper)[0])
        return
    a, b = slice(len(upper) // 2), slice(len(upper) // 2, None)
    _invert(upper[a, a], out[a, a])
    _invert(upper[b, b], out[b, b])
    np.negative(shared_product(shared_product(out[a, a], upper[a, b]), out[b, b]), out=out[a, b])
