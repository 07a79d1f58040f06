"""What a design takes out of a variable's features before they are compared."""

from collections.abc import Callable, Sequence

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, as_floats, binary_unit
from kernelsweep.common.blocks import some_columns
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.design import Design
from kernelsweep.kernels.resolver import Operand

_WAVES = 3
_COMMON_COURSE = 0.2  # Of a column's variance within subjects.


def centring(design: Design, operands: Sequence[Operand]) -> Callable[[Rows], Rows]:
    """The function takes the operands' features side by side, and may write to them."""

    def centred(values: Rows) -> Rows:
        if design.null == "between" and design.units:
            values = design.units.means(values).astype(np.float32)
        values -= design.aside.fitted(values) if design.aside else values.mean(axis=0, dtype=float)
        if design.has_visits and design.units:
            visits = _visits(design.units)
            idle = [not _follows(operand, visits, design.units) for operand in operands]
            values -= visits @ (visits.T @ values * np.repeat(idle, values.shape[1] // len(idle)))
        return values

    return centred


def _visits(subjects: Grouping) -> Rows:
    """An orthonormal basis of slow functions of the visit.

    Where each subject drifts its own way, X and Y both spread out at the first and last visits,
    which is no relation between them.
    """
    n = len(subjects.codes)
    visit = np.empty(n)
    visit[subjects.order] = np.arange(n) - np.repeat(subjects.starts, subjects.sizes)
    phases = np.pi * (visit + 0.5) / subjects.sizes[subjects.codes]
    waves: Floats = np.cos(np.outer(phases, np.arange(1, _WAVES + 1)))
    vectors, sizes, _ = np.linalg.svd(waves - subjects.fitted(waves), full_matrices=False)
    return vectors[:, sizes > 1e-6].astype(np.float32)


def _follows(operand: Operand, visits: Rows, subjects: Grouping) -> bool:
    """Whether the subjects share a course over their visits, which may be the very question."""
    columns = as_floats(some_columns(operand.data, 64))
    columns = (columns - subjects.fitted(columns)) / binary_unit(columns)
    course = np.square(visits.T @ columns).sum(axis=0)
    return bool((course > _COMMON_COURSE * np.square(columns).sum(axis=0)).any())
