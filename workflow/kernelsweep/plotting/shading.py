"""Values as colours, and the bar that explains them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap
from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.lettering import wrap
from kernelsweep.plotting.scales import Scale
from kernelsweep.plotting.style import DPI, UNDEFINED, style

_BAR_INCHES = 0.11


def colormap() -> Colormap:
    return colormaps[style().colormap].with_extremes(bad=UNDEFINED)


def color_scale(values: ArrayLike, usual: Scale) -> Scale:
    """The plot's `usual` one, unless the style asks for another."""
    if style().color_scale == "log":
        usual = scales.spanning(
            np.array(style().color_limits) if style().color_limits else values, 1
        )
    elif style().color_scale == "linear":
        usual = Scale(usual.low, usual.high)
    return usual.within(style().color_limits)


def colorbar(axes: Axes, scale: Scale, label: str, indent: float = 0.0) -> None:
    """Put a colour bar to the right of a panel, as part of it; `indent` is extra inches between."""
    width, height = axes.bbox.width / DPI, axes.bbox.height / DPI
    bar = axes.inset_axes((1 + (_BAR_INCHES + indent) / width, 0, _BAR_INCHES / width, 1))
    axes.figure.colorbar(ScalarMappable(scale.norm(), colormap()), cax=bar, ticks=[])
    scale.mark(bar.yaxis, scale.low, scale.high)
    own = style().color_label
    bar.set_ylabel(wrap(label if own is None else own, max(height, 1.6)))
