"""The questions that a draw asks under each cell, and their answers as one grid."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kernelsweep.analyses.stages.draw_view import Described, DrawView, Setting
from kernelsweep.analyses.stages.parts import Summed
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.wording import listing
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.question import Structure, questions
from kernelsweep.dependence.route import InnerProducts

MOST_PAIRS = 4_000_000


class Asked:
    """One draw under one cell."""

    def __init__(self, view: DrawView, cell: Setting, structure: Structure) -> None:
        as_it_is = is_as_it_is(view)
        sides, resolver = view.requests(cell, prepared=as_it_is)
        self.shape, self.is_square = (len(sides[0]), len(sides[-1])), len(sides) == 1
        if (pairs := self.shape[0] * self.shape[1]) > MOST_PAIRS:
            raise ValueError(f"{pairs:,} pairs exceed the limit of {MOST_PAIRS:,}; choose columns")
        changes = {"difference": view.difference, "has_gaps": view.has_gaps}
        self.questions = list(
            questions(sides, structure, resolver, view.approximation(cell), **changes)
        )

    def assembled(
        self,
        parts: Sequence[Rows | float],
        blank: Rows,
        mirror: Callable[[Rows], Rows] = np.asarray,
    ) -> Rows:
        """Each question's part, in its place. `blank` is a cell that no question covers."""
        if len(parts) == 1 and np.shape(parts[0])[:2] == self.shape:
            return np.asarray(parts[0])
        whole = np.broadcast_to(blank, (*self.shape, *blank.shape)).copy()
        for question, part in zip(self.questions, parts, strict=True):
            whole[cells := np.ix_(question.down, question.across)] = part
            if self.is_square and question.grid.ys:
                whole[np.ix_(question.across, question.down)] = mirror(whole[cells].swapaxes(0, 1))
        return whole

    def described(self) -> list[Described]:
        """Each variable, as it is in its question with the most rows."""
        offset = 0 if self.is_square else self.shape[0]
        found = [Described()] * (offset + self.shape[1])
        for grid, _, _, down, across in sorted(self.questions, key=lambda q: len(q.originals[0])):
            places = [*down, *(offset + k for k in across)]
            for place, operand, has_width in zip(places, grid.operands, grid.widths, strict=False):
                found[place] = Described(operand.sigma, has_width, operand.exponent)
        return found


def is_as_it_is(view: DrawView) -> bool:
    """Whether the scores are of all rows, with nothing set aside."""
    aside = view.is_table and (view.draw.groups is not None or view.draw.given is not None)
    return not (aside or view.difference or view.has_gaps)


def asked_of(view: DrawView, cells: list[Setting]) -> list[Asked]:
    return list(map(partial(Asked, view, structure=_structure(view)), cells))


def summed(
    view: DrawView,
    cells: list[Setting],
    asked: list[Asked],
    found: list[list[InnerProducts]],
    intervals: Floats | None = None,
) -> Summed:
    """`found` has each cell's inner products, by question."""
    products = [
        each.assembled([part.values for part in own], np.zeros((3, 3)), lambda t: t[:, :, ::-1])
        for each, own in zip(asked, found, strict=True)
    ]
    rows = asked[0].assembled([q.grid.common_rows() for q in asked[0].questions], np.array(0))
    about = view.about(cells, [each.described() for each in asked])
    corrected = [own[0].corrected if own else None for own in found]
    return Summed(about, rows, np.array(products), corrected, intervals)


def _structure(view: DrawView) -> Structure:
    if not view.is_table:
        return Structure()
    draw, names = view.draw, view.draw.names or {}
    groups, subjects = (
        None if labels is None else Grouping(labels, repr(names[role]) if names.get(role) else role)
        for role, labels in (("groups", draw.groups), ("subjects", draw.subjects))
    )
    keys = {repr(name): values for name, values in (draw.keys or {}).items()}
    if draw.given is None:
        return Structure(groups, subjects, keys=keys)
    return Structure(
        groups, subjects, draw.given.matrix(False), listing(draw.given.layout, 6), keys
    )
