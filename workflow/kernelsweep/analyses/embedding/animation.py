"""An embedding as one setting changes: a GIF, and a few of its frames for print."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from kernelsweep.analyses.embedding.alignment import alignments
from kernelsweep.analyses.embedding.component_axes import component_name, coordinates, label_classes
from kernelsweep.plotting import export, scales
from kernelsweep.plotting.classes import Classes
from kernelsweep.plotting.facets import Indices, group
from kernelsweep.plotting.lettering import wrap
from kernelsweep.plotting.page import Page, drawing, without_glyph_warnings
from kernelsweep.plotting.points import scatter
from kernelsweep.plotting.scales import Floats
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.style import style, styled

_STILLS = 5
_GIF_DPI = 130
_GIF_INCHES = 3.2


@dataclass(frozen=True)
class Animation:
    images: list[Image.Image]
    still: Figure


@dataclass(frozen=True)
class _Frame:
    title: str
    points: Floats
    codes: Indices
    x_name: str
    y_name: str


def files(table: pd.DataFrame, **options: Any) -> dict[str, bytes]:
    """The contents of a "gif" file, and of the stills in each format."""
    animation = draw(table, **options)
    return {"gif": export.gif(animation.images), **export.render(animation.still)}


def draw(
    table: pd.DataFrame, *, frames: str, color_by: str | None = None, title: str | None = None
) -> Animation:
    """A frame for each value of column `frames`; each must list the same points in one order."""
    classes = label_classes(table, color_by)
    aligned = _frames(table, frames, classes)
    with styled(replace(style(), size=())), without_glyph_warnings():
        images = _images(aligned, classes, title)
    return Animation(images, _stills(aligned, classes, title))


@drawing
def _stills(frames: Sequence[_Frame], classes: Classes, title: str | None) -> Page:
    chosen = np.linspace(0, len(frames) - 1, min(_STILLS, len(frames))).round().astype(int)
    sheet = _sheet([frames[index] for index in chosen], frames, classes, 1.9)
    for axes, index in zip(sheet.panels, chosen, strict=True):
        scatter(axes, frames[index].points, frames[index].codes, classes.looks)
    return sheet.finish(title)


def _frames(table: pd.DataFrame, column: str, classes: Classes) -> list[_Frame]:
    groups, points = group(table, [column]), coordinates(table, 2)
    members = [np.flatnonzero(groups.codes == code) for code in range(len(groups))]
    if len({len(own) for own in members}) > 1:
        raise ValueError(f"An animation needs the same points at every value of {column!r}")
    turns = alignments([points[own] for own in members])
    return [
        _Frame(
            name,
            points[own] @ turn,
            classes.codes[own],
            _axis_name(table, own[0], turn[:, 0]),
            _axis_name(table, own[0], turn[:, 1]),
        )
        for name, own, turn in zip(groups.names(), members, turns, strict=True)
    ]


def _axis_name(table: pd.DataFrame, row: int, weights: Floats) -> str:
    """The component along an axis, whose sign means nothing, or else the mixture of the two."""
    if not weights.all():
        return component_name(table, int(np.abs(weights).argmax()) + 1, row)
    sign = "+" if weights.prod() > 0 else "−"
    return f"{abs(weights[0]):.2f} PC 1 {sign} {abs(weights[1]):.2f} PC 2"


def _sheet(
    shown: Sequence[_Frame], every: Sequence[_Frame], classes: Classes, inches: float
) -> Sheet:
    """An empty panel for each frame shown, with axes that hold every frame."""
    across, up = map(scales.linear, np.concatenate([frame.points for frame in every]).T)
    sheet = Sheet([frame.title for frame in shown], (inches, inches))
    for axes, frame in zip(sheet.panels, shown, strict=True):
        across.apply(axes, "x", frame.x_name)
        up.apply(axes, "y", frame.y_name)
    classes.explain(sheet)
    return sheet


def _images(frames: Sequence[_Frame], classes: Classes, title: str | None) -> list[Image.Image]:
    """Draw what never changes once, then only the points and three labels for each frame."""
    sheet = _sheet([max(frames, key=lambda frame: len(frame.title))], frames, classes, _GIF_INCHES)
    sheet.finish(title).set_dpi(_GIF_DPI)
    (axes,) = sheet.panels
    texts = (axes.title, axes.xaxis.label, axes.yaxis.label)
    for text in texts:
        text.set_text("")
    canvas = sheet.canvas
    canvas.draw()
    background = canvas.copy_from_bbox(sheet.figure.bbox)
    images = []
    for frame in frames:
        canvas.restore_region(background)
        names = (style().x_label, frame.x_name), (style().y_label, frame.y_name)
        words = [
            wrap(frame.title, _GIF_INCHES, points=9),
            *(b if a is None else a for a, b in names),
        ]
        for text, content in zip(texts, words, strict=True):
            text.set_text(content)
            axes.draw_artist(text)
        for line in scatter(axes, frame.points, frame.codes, classes.looks):
            axes.draw_artist(line)
            line.remove()
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    return images
