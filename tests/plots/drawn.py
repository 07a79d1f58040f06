"""Read back what a figure shows."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from matplotlib.text import Text

from kernelsweep.plotting.style import styled

AWKWARD = "_prix en $ \\alpha é $^{"
LONG = "a name that goes on and on, well past what anyone would call reasonable " * 2


def sweep(**axes):
    return pd.DataFrame(product(*axes.values()), columns=list(axes))


def texts(artists):
    return [artist.get_text() for artist in artists]


def legend(figure):
    return texts(figure.legends[0].get_texts())


def titles(figure):
    return [axes.get_title() for axes in figure.axes]


def points(axes, color=None):
    """The markers on a panel, as sorted rows."""
    lines = [line for line in axes.lines if color in (None, line.get_color())]
    read = "get_data_3d" if axes.name == "3d" else "get_data"
    return ordered(np.concatenate([np.column_stack(getattr(line, read)()) for line in lines]))


def ordered(rows):
    rows = np.asarray(rows)
    return rows[np.lexsort(rows.T)]


def cells(axes):
    return axes.images[0].get_array().filled(np.nan)


def assert_legible(figure):
    """No text leaves the canvas, and no upright text touches another."""
    with styled():
        figure.draw_without_rendering()
        shown = [(text, text.get_window_extent()) for text in _shown_texts(figure)]
    assert shown
    for text, box in shown:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    upright = [(text, box.padded(-1)) for text, box in shown if text.get_rotation() % 90 == 0]
    for (one, first), (other, second) in combinations(upright, 2):
        assert not first.overlaps(second), (one, other)


def _shown_texts(figure):
    found = [*figure.texts, *(text for box in figure.legends for text in box.findobj(Text))]
    for axes in (axes for panel in figure.axes for axes in (panel, *panel.child_axes)):
        found += [axes.title, *axes.texts]
        for side in "xyz" if axes.name == "3d" else "xy" if axes.axison else "":
            axis = getattr(axes, f"{side}axis")
            low, high = sorted(axis.get_view_interval())
            ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            found += [axis.label, *(text for tick in ticks for text in (tick.label1, tick.label2))]
    return [text for text in found if text.get_visible() and text.get_text()]
