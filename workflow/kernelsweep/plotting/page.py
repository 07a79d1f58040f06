"""A figure that keeps its style, and drawing one to an exact size."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from io import BytesIO
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from kernelsweep.plotting.fonts import pdf_font_type
from kernelsweep.plotting.style import style, styled

Arguments = ParamSpec("Arguments")
_MOST_TRIES = 8
_SLACK = 0.03  # Inches.
_LEAST_PANEL = 0.3


class Page(Figure):
    """Matplotlib reads some settings only as it saves, which may be long after."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(figsize=size)
        self.own_style, self.notes = style(), list[str]()
        # Widths and heights: of its panels, of what stands beside them, and of the whole.
        self.in_panels, self.around_panels, self.needed = np.ones((3, 2))
        self.is_rigid = False  # Whether its panels must keep their shape.
        self.is_list = False  # Whether their height is that of some lines of text.

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with styled(self.own_style), without_glyph_warnings():
            matplotlib.rcParams["pdf.fonttype"] = pdf_font_type(self)
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> bytes:
        self.savefig(file := BytesIO(), format="png", dpi=120)
        return file.getvalue()


def drawing(draw: Callable[Arguments, Page]) -> Callable[Arguments, Page]:
    """Draws in the style in force. Text keeps its points, so only the panels can give way."""

    @wraps(draw)
    def to_size(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Page:
        own, wanted, fitting = style(), np.array(style().size, float), None
        for _ in range(_MOST_TRIES):
            with styled(own), without_glyph_warnings():
                page = draw(*arguments, **keywords)
            if not wanted.size:
                return page
            spare = wanted - (page.in_panels + page.around_panels)[: wanted.size]
            growth = 1 + (spare - _SLACK / 2) / page.in_panels[: wanted.size]
            is_uniform = page.is_rigid or wanted.size == 1
            fitting = page if (wanted >= page.needed[: wanted.size]).all() else fitting
            if fitting is page and (spare.min() if is_uniform else spare.max()) <= _SLACK:
                break
            growth = np.maximum(growth.min() if is_uniform else growth, 0.3)
            if page.is_list and wanted.size == 1 and not page.is_rigid:
                growth = np.array([growth, 1.0])
            left = growth * page.in_panels
            if growth.min() < 1 and (left.max() if is_uniform else left.min()) < _LEAST_PANEL:
                break
            own = replace(own, stretch=tuple(np.multiply(own.stretch, growth)))
        if fitting is None:
            room = " × ".join(f"{each:g}" for each in wanted)
            raise ValueError(
                f"the text of this figure leaves no room in {room} inches; raise `size`, "
                "lower `font_size`, or give only the width"
            )
        return fitting

    return to_size


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """One note stands for all of matplotlib's warnings, a character each."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing")
        yield
