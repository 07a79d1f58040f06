"""Kernel matrices as images."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.page import Page, drawing
from kernelsweep.plotting.shading import color_scale, colorbar, colormap
from kernelsweep.plotting.sheet import Sheet


@drawing
def draw(matrices: Mapping[str, ArrayLike], *, title: str | None = None) -> Page:
    sheet = Sheet(list(matrices), (2.6, 2.6))
    sheet.figure.is_rigid = True
    for axes, (name, matrix) in zip(sheet.panels, matrices.items(), strict=True):
        if np.ndim(matrix) != 2:
            raise ValueError(f"{name!r} must be a matrix, but its shape is {np.shape(matrix)}")
        scale = color_scale(matrix, scales.linear(matrix))
        # Resampling the values, not their colours, takes a quarter of the work and memory.
        axes.imshow(matrix, colormap(), scale.norm(), aspect="auto", interpolation_stage="data")
        axes.set(xlabel="Sample", ylabel="Sample")
        axes.spines[:].set_visible(False)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        colorbar(axes, scale, "Kernel value")
    return sheet.finish(title)
