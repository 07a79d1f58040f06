"""Values as colours, and the bar that explains them."""

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from kernelsweep.plotting.lettering import wrap
from kernelsweep.plotting.scales import Scale
from kernelsweep.plotting.style import DPI, UNDEFINED

COLORMAP = colormaps["viridis"].with_extremes(bad=UNDEFINED)

_BAR_INCHES = 0.11


def colorbar(axes: Axes, scale: Scale, label: str, indent: float = 0.0) -> None:
    """Put a colour bar to the right of a panel, as part of it; `indent` is extra inches between."""
    width, height = axes.bbox.width / DPI, axes.bbox.height / DPI
    bar = axes.inset_axes((1 + (_BAR_INCHES + indent) / width, 0, _BAR_INCHES / width, 1))
    axes.figure.colorbar(ScalarMappable(scale.norm(), COLORMAP), cax=bar, ticks=[])
    scale.mark(bar.yaxis, scale.low, scale.high)
    bar.set_ylabel(wrap(label, max(height, 1.6)))
