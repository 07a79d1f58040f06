"""The look of every figure: the user's keys, and never their matplotlibrc."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import matplotlib

from kernelsweep.plotting.fonts import USUAL_FONT, require_font

DPI = 200  # At which figures are laid out.
USUAL_POINTS = 8
UNDEFINED = "#d4d4d4"

# Okabe and Ito's colours without their faint yellow, then five of Paul Tol's.
_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#000000", "#e69f00", "#cc79a7", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#777777", "#44aa99"),
)
# One more marker than colours, so that no pair repeats when the colours do.
_MARKERS = "o^sXDvP*<>phd"
MOST_LOOKS = len(_COLORS) * len(_MARKERS)

_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "figure.dpi": DPI,
    "text.parse_math": False,  # a user's dollar sign is a dollar sign
    "svg.fonttype": "none",  # text stays text, for an editor
    "svg.hashsalt": "kernelsweep",  # or its ids would be random
    "axes.titley": 1.0,  # a fixed place spares a measuring pass on each draw
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "grid.color": "#e2e2e2",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
}


@dataclass(frozen=True)
class Style:
    """The keys of `config.figure_style`, and the state of a search for the size that they ask."""

    size: Sequence[float] = ()
    font: str = USUAL_FONT
    font_size: float = USUAL_POINTS
    x_label: str | None = None
    y_label: str | None = None
    x_limits: Sequence[float] = ()
    y_limits: Sequence[float] = ()
    colormap: str = "viridis"
    color_limits: Sequence[float] = ()
    color_scale: str | None = None
    color_label: str | None = None
    formats: Sequence[str] = ("png", "pdf")
    dpi: int = DPI
    stretch: tuple[float, float] = (1.0, 1.0)  # Of each panel's width and height.

    @property
    def zoom(self) -> float:
        """Text and panels grow together with the font."""
        return self.font_size / USUAL_POINTS


_USUAL = Style()
_IN_FORCE = ContextVar("style", default=_USUAL)
style = _IN_FORCE.get


@contextmanager
def styled(own: Style | None = None) -> Iterator[None]:
    """Apply a style, or else the one in force, for a block."""
    own = own or style()
    require_font(own.font)
    settings: dict[Any, Any] = {
        "font.family": list(dict.fromkeys([own.font, USUAL_FONT])),  # The usual one has σ and ⁻.
        "font.size": own.font_size,
        "axes.titlesize": 9 * own.zoom,
        "savefig.dpi": own.dpi,
    }
    token = _IN_FORCE.set(own)
    try:
        with matplotlib.rc_context(_SETTINGS | settings):
            yield
    finally:
        _IN_FORCE.reset(token)


def color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]
