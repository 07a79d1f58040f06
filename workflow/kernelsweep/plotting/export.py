"""Figures as bytes, the same on every run."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from kernelsweep.plotting.style import DPI, styled

_FRAME_MILLISECONDS = 150


@styled()
def render(figure: Figure) -> dict[str, bytes]:
    return files_of(figure)


def files_of(figure: Figure) -> dict[str, bytes]:
    """The contents of a "png" and a "pdf" file, under whatever style is in force."""
    png, pdf = BytesIO(), BytesIO()
    figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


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
