"""The kernel stage, for a picture of the matrices."""

from collections.abc import Iterator

from kernelsweep.analyses.stages.draw_view import Draws, DrawView, Setting
from kernelsweep.analyses.stages.parts import Picture
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.resolver import without_row_sigmas

MOST_ROWS = 1000  # More than a printed panel has pixels.


def run(draws: Draws, cells: list[Setting]) -> Iterator[Picture]:
    view = DrawView(draws, 0)
    step = -(-view.rows // MOST_ROWS)
    for [operand] in view.operands(cells[0]):
        data, kernel = without_row_sigmas(operand.data, operand.kernel)
        shown = data[::step, ::step] if kernel.reads == "matrix" else data[::step]
        yield Picture(operand.name, step, Gram(shown, kernel).matrix())
