"""The kernel stage, for embeddings: the matrix where it is small, or else the feature map."""

from collections.abc import Iterator

from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting
from kernelsweep.common.artifacts import Part
from kernelsweep.features.basis import Arrays
from kernelsweep.kpca.embedding import represent


class Representation(Part):
    """One for each draw and cell."""

    arrays: Arrays


def run(draws: Draws, cells: list[Setting]) -> Iterator[Representation]:
    for index in range(len(draws["data"])):
        view = DrawView(draws, index)
        for cell in cells:
            [[x]] = view.operands(cell)
            yield Representation(represent(x.data, x.kernel, view.approximation(cell)))
