"""Turn each frame of an embedding to match the one before.

An eigenvector's sign is arbitrary, two components swap when their eigenvalues cross, and they
spin freely while these nearly tie. All three are orthogonal maps of the plane, which change no
distance, so the best such map undoes them. A component that takes the place of another from
outside the plane is a real change, and stays.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kernelsweep.plotting.scales import Floats

# Each frame eases this far back towards pure components, so that axes don't stay mixtures.
_EASING = np.radians(2)


def alignments(frames: Sequence[Floats]) -> list[Floats]:
    """A 2×2 orthogonal matrix for each n×2 frame: show `frame @ matrix`."""
    turns = [np.eye(2)]
    for before, frame in pairwise(frames):
        left, _, right = np.linalg.svd(np.nan_to_num(frame).T @ np.nan_to_num(before) @ turns[-1])
        turns.append(_eased(left @ right))
    return turns


def _eased(turn: Floats) -> Floats:
    angle = np.arctan2(turn[1, 0], turn[0, 0])
    pure = np.round(angle / (np.pi / 2)) * (np.pi / 2)
    angle += np.clip(pure - angle, -_EASING, _EASING)
    cos, sin, mirror = np.cos(angle), np.sin(angle), np.sign(np.linalg.det(turn))
    return np.round([[cos, -sin * mirror], [sin, cos * mirror]], 12)
