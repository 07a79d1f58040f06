"""Figures as bytes, the same on every run."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from kernelsweep.plotting.page import without_glyph_warnings
from kernelsweep.plotting.style import Style, style

_FRAME_MILLISECONDS = 150
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


def render(figure: Figure, own: Style | None = None) -> dict[str, bytes]:
    """The contents of a file for each of the style's formats."""
    own, files = own or style(), {}
    for suffix in own.formats:
        with matplotlib.rc_context({"svg.hashsalt": "kernelsweep"}), without_glyph_warnings():
            figure.savefig(file := BytesIO(), format=suffix, dpi=own.dpi, **_OPTIONS[suffix])
        files[suffix] = file.getvalue()
    return files


def gif(frames: Sequence[Image.Image]) -> bytes:
    """A GIF that loops for ever. Frames share the first one's palette, so nothing flickers."""
    palette = frames[0].quantize(128, method=Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # Pillow matches colours coarsely, and would give the paper a faint grey.
    colors = np.reshape(first.getpalette() or [], (-1, 3))
    colors[colors.min(axis=1) >= 245] = 255
    file = BytesIO()
    for frame in (first, *rest):
        frame.putpalette(colors.ravel().tolist())
    first.save(
        file, "GIF", append_images=rest, duration=_FRAME_MILLISECONDS, loop=0, optimize=False
    )
    return file.getvalue()
