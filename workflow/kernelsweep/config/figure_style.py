"""The keys that set how a figure looks."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from kernelsweep.common.wording import suggest
from kernelsweep.config.fields import Count, Number, Section, Several, Text, problem

FILES = ("formats", "dpi")
LAYOUT = ("size", "font", "font_size", "x_label", "y_label")
LIMITS = ("x_limits", "y_limits")
COLORS = ("colormap", "color_limits", "color_scale", "color_label")


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise problem(f"must be [low, high], not {ends}")
    return ends


def _colormap(name: str) -> str:
    from matplotlib import colormaps  # Slow, so only where one is named.

    if name not in colormaps:
        raise problem(f"matplotlib has no colour map {name!r}; {suggest(name, colormaps)}")
    return name


Limits = Annotated[list[Number], AfterValidator(_rising)]
Inches = Annotated[float, Field(ge=1, le=50)]


class StyleChoice(Section):
    size: Annotated[Several[Inches], Field(min_length=1, max_length=2)] | None = None
    """The whole figure's width, or width and height, in inches. Text keeps its size."""
    font: Text | None = None
    """An installed font, or `serif`, `sans-serif` or `monospace`."""
    font_size: Annotated[float, Field(ge=3, le=40)] = 8
    """In points."""
    x_label: Text | None = None
    """The horizontal axis's label."""
    y_label: Text | None = None
    """The vertical axis's label."""
    x_limits: Limits | None = None
    """The horizontal axis's two ends."""
    y_limits: Limits | None = None
    """The vertical axis's two ends."""
    colormap: Annotated[str, AfterValidator(_colormap)] = "viridis"
    """One of matplotlib's."""
    color_limits: Limits | None = None
    """The colour bar's two ends."""
    color_scale: Literal["linear", "log"] | None = None
    """By default linear, but logarithmic in a heatmap of HSIC that spans decades."""
    color_label: Text | None = None
    """The colour bar's label."""
    formats: Annotated[Several[Literal["png", "pdf", "svg"]], Field(min_length=1)] = ["png", "pdf"]
    """The files to write."""
    dpi: Annotated[Count, Field(ge=50, le=1200)] = 200
    """Of a PNG file, and of the images within the others."""

    def style(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        return self.model_dump(include=set(StyleChoice.model_fields), exclude_defaults=True)
