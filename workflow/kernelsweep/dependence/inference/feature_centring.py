"""What a design takes out of a variable's features before they are compared."""

from collections.abc import Callable

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, as_floats
from kernelsweep.common.blocks import spaced
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.design import Design
from kernelsweep.kernels.resolver import Operand

_WAVES = 3
_COMMON_COURSE = 0.2  # Of a column's variance within subjects.


def centring(design: Design, operand: Operand) -> Callable[[Rows], Rows]:
    """The function may write to the features that it is given."""
    visits = _idle_visits(design.units, operand) if design.has_visits and design.units else None

    def centred(values: Rows) -> Rows:
        if design.null == "between" and design.units:
            values = design.units.means(values).astype(np.float32)
        values -= design.aside.fitted(values) if design.aside else values.mean(axis=0, dtype=float)
        if visits is not None:
            values -= visits @ (visits.T @ values)
        return values

    return centred


def _idle_visits(subjects: Grouping, operand: Operand) -> Rows | None:
    """An orthonormal basis of slow functions of the visit, unless the variable follows them.

    Where each subject drifts its own way, X and Y both spread out at the first and last visits,
    which is no relation between them. But a course that they share may be the very question.
    """
    n = len(subjects.codes)
    visit = np.empty(n)
    visit[subjects.order] = np.arange(n) - np.repeat(subjects.starts, subjects.sizes)
    phases = np.pi * (visit + 0.5) / subjects.sizes[subjects.codes]
    waves: Floats = np.cos(np.outer(phases, np.arange(1, _WAVES + 1)))
    vectors, sizes, _ = np.linalg.svd(waves - subjects.fitted(waves), full_matrices=False)
    basis, columns = vectors[:, sizes > 1e-6], as_floats(spaced(operand.data.T, 64).T)
    columns = columns - subjects.fitted(columns)
    course = np.square(basis.T @ columns).sum(axis=0)
    follows = course > _COMMON_COURSE * np.square(columns).sum(axis=0)
    return None if follows.any() else basis.astype(np.float32)
