"""The look of every figure, whatever the user's matplotlibrc says."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

DPI = 200
UNDEFINED = "#d4d4d4"

# Okabe and Ito's colours without their faint yellow, then five of Paul Tol's.
_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#000000", "#e69f00", "#cc79a7", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#777777", "#44aa99"),
)
# One more marker than colours, so that no pair repeats when the colours do.
_MARKERS = "o^sXDvP*<>phd"

_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "figure.dpi": DPI,
    "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine draws the same
    "font.size": 8,
    "text.parse_math": False,  # a user's dollar sign is a dollar sign
    "pdf.fonttype": 42,
    "axes.titlesize": 9,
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


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style for a block or, as a decorator, for a call."""
    with matplotlib.rc_context(_SETTINGS):
        yield


def color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]
