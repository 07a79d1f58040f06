"""A figure of equal panels that grows to fit its text.

Panels keep their size in inches, so one measurement places everything. Matplotlib's layout
engines instead shrink the panels, over several passes, and give up when names are long.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

from kernelsweep.plotting.fonts import cover
from kernelsweep.plotting.lettering import shorten, wrap
from kernelsweep.plotting.page import Page
from kernelsweep.plotting.style import DPI, style

_GAP, _TIGHT_GAP = 0.14, 0.06  # inches, between panels and around the figure
_ROW_INCHES = 12
_SQUEEZE = 1.3  # By how much panels may shrink, to share a row of a given width.
_MOST_STACKED = 5
_LEGEND_ROWS = 24
_LEGEND_SHARE = 0.15
_MOST_PANELS = 200


class Sheet:
    """Draw on `panels`, then call `finish`. Without `across`, they wrap."""

    def __init__(
        self,
        titles: Sequence[str],
        size: tuple[float, float],
        across: int | None = None,
        projection: str | None = None,
    ) -> None:
        """`size` is a panel's, in inches, before the style has its say."""
        count = len(titles)
        if not 0 < count <= _MOST_PANELS:
            raise ValueError(f"A figure holds 1 to {_MOST_PANELS} panels, not {count}")
        self._gap = _TIGHT_GAP if style().size else _GAP
        self.across = across or _wrapped(count, *size)
        width, height = np.multiply(size, style().stretch) * style().zoom
        self.size = size = width, height
        self.figure, self._has_legend_below = Page(size), False
        self.canvas: Any = FigureCanvasAgg(self.figure)  # its methods have no types
        self.panels = [self.figure.add_axes((0, 0, 1, 1), projection=projection) for _ in titles]
        for axes, title in zip(self.panels, titles, strict=True):
            axes.set_title(wrap(title, size[0], points=9))

    @property
    def corner(self) -> Axes:
        """The top right panel, which carries a colour bar that all panels share."""
        return self.panels[self.across - 1]

    def legend(self, handles: Sequence[Artist], names: Sequence[str], title: str = "") -> None:
        """Add the figure's one legend: to the right, or below if it would crowd a given width."""
        texts, heading = [wrap(name, 2.4) for name in names], wrap(shorten(title), 1.6)
        add = partial(
            self.figure.legend, handles, texts, title=heading, loc="upper left", alignment="left"
        )
        legend = add(ncols=(columns := math.ceil(len(names) / _LEGEND_ROWS)))
        if style().size:
            cover(self.figure)
            room, width = style().size[0] - 2 * self._gap, _inches(legend.get_window_extent()).width
            if width > _LEGEND_SHARE * room:
                legend.remove()
                add(ncols=max(1, int(room / width * columns)), columnspacing=0.8)
                self._has_legend_below = True

    def finish(self, title: str | None) -> Page:
        """Size the figure and place the panels, the legend and the title."""
        heading = self.figure.suptitle(title, size=11 * style().zoom) if title else None
        for axes in self.panels:
            labels = {"xlabel": style().x_label, "ylabel": style().y_label}
            axes.set(**{key: text for key, text in labels.items() if text is not None})
        self.figure.notes = cover(self.figure)
        self._drop_repeated_axes()
        for axes in self.panels:
            self._fit_text(axes)
        xs, ys, width, height = self._place_panels()
        legend_x, legend_y = width, ys[0] - self.size[1]
        widest = header = 0.0
        for legend in self.figure.legends:
            box = _inches(legend.get_window_extent())
            if self._has_legend_below:
                legend_x, legend_y = (width - box.width) / 2, height - self._gap / 2
            else:
                width += box.width + self._gap
            height = max(height, legend_y + box.height + self._gap)
            widest = box.width + 2 * self._gap
        if heading:
            room = style().size[0] if style().size else width
            heading.set_text(wrap(heading.get_text(), room - 2 * self._gap, points=11))
            box = _inches(heading.get_window_extent())
            widest, header = max(widest, box.width + 2 * self._gap), box.height + self._gap

        rows = math.ceil(len(self.panels) / self.across)
        self.figure.in_panels = np.multiply(self.size, (self.across, rows))
        self.figure.needed = needed = np.array([max(width, widest), height + header])
        self.figure.around_panels = np.array([width, needed[1]]) - self.figure.in_panels
        whole = np.maximum(needed, [*style().size, 0, 0][:2])
        indent, height = (whole[0] - width) / 2, height + (whole[1] - needed[1]) / 2
        if heading:
            heading.set_y((height + header - self._gap) / whole[1])
        self.figure.set_size_inches(*whole)
        for index, axes in enumerate(self.panels):
            row, column = divmod(index, self.across)
            corner = np.array([indent + xs[column], height - ys[row]])
            axes.set_position(Bbox([corner / whole, (corner + self.size) / whole]))
        for legend in self.figure.legends:
            legend.set_bbox_to_anchor(tuple([indent + legend_x, height - legend_y] / whole))
        return self.figure

    def _place_panels(self) -> tuple[list[float], list[float], float, float]:
        """Columns' left edges, rows' bottom edges from the top, and the width and height."""
        rows = math.ceil(len(self.panels) / self.across)
        extents = np.tile([0.0, 0.0, *self.size], (rows * self.across, 1))
        for index, axes in enumerate(self.panels):
            if box := axes.get_tightbbox(bbox_extra_artists=axes.child_axes):
                extents[index] = _inches(box).extents
        left, bottom, right, top = extents.T.reshape(4, rows, self.across)
        column_ends = np.cumsum(right.max(axis=0) - left.min(axis=0) + self._gap)
        row_ends = np.cumsum(top.max(axis=1) - bottom.min(axis=1) + self._gap)
        xs, ys = column_ends - right.max(axis=0), row_ends + bottom.min(axis=1)
        return list(xs), list(ys), column_ends[-1] + self._gap, row_ends[-1] + self._gap

    def _drop_repeated_axes(self) -> None:
        """Label an axis once where neighbouring panels have the very same one."""
        flat = [axes.name != "3d" and axes.axison for axes in self.panels]
        xs = [_signature(axes.xaxis) for axes in self.panels]
        ys = [_signature(axes.yaxis) for axes in self.panels]
        for index in np.flatnonzero(flat):
            axes, below, left = self.panels[index], index + self.across, index - 1
            if below < len(flat) and flat[below] and xs[index] == xs[below]:
                axes.tick_params(labelbottom=False)
                axes.xaxis.label.set_visible(False)
            # Beyond a colour bar, a bare axis would seem to be labelled by the bar.
            beside = index % self.across and flat[left] and not self.panels[left].child_axes
            if beside and ys[index] == ys[left]:
                axes.tick_params(labelleft=False)
                axes.yaxis.label.set_visible(False)

    def _fit_text(self, axes: Axes) -> None:
        axes.xaxis.label.set_text(wrap(axes.get_xlabel(), max(self.size[0], 2)))
        axes.yaxis.label.set_text(wrap(axes.get_ylabel(), max(self.size[1], 2)))
        if axes.name == "3d":
            axes.draw(self.canvas.get_renderer())  # only a draw puts its labels in place
            return
        labels = axes.get_xticklabels()
        boxes = [label.get_window_extent().padded(0.02 * DPI) for label in labels]
        if any(one.overlaps(other) for one, other in pairwise(boxes)):
            for label in labels:
                label.set(rotation=90, ha="right", va="center", rotation_mode="anchor")


def _wrapped(count: int, width: float, height: float) -> int:
    """How many panels go in a row. Wide ones are stacked, and others fill even rows."""
    if width > 2 * height:
        return math.ceil(count / _MOST_STACKED)
    room = _SQUEEZE * style().size[0] / style().zoom if style().size else _ROW_INCHES
    fitting = max(int(room / width), math.isqrt(count))
    return math.ceil(count / math.ceil(count / fitting))


def _signature(axis: Axis) -> tuple[object, ...]:
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return axis.get_label_text(), *axis.get_view_interval(), *labels


def _inches(box: Bbox) -> Bbox:
    return Bbox(box.get_points() / DPI)
