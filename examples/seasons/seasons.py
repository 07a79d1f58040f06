"""The study's own generator, kernel and plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array = NDArray[np.float64]


def draw(rng: np.random.Generator, amplitude: float, samples: int) -> tuple[Array, Array]:
    """Readings at random times over three years: a yearly cycle, and noise."""
    years = rng.uniform(0, 3, samples)
    return years, amplitude * np.sin(2 * np.pi * years) + rng.normal(size=samples)


def periodic(A: Array, B: Array, period: float) -> Array:
    """Times a whole number of periods apart are alike."""
    return np.exp(-2 * np.sin(np.pi * (A - B.T) / period) ** 2)


def calibration(table: pd.DataFrame) -> Figure:
    """Where nothing is there to find, a sound test's p-values follow the diagonal."""
    figure = Figure(figsize=(3.6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    for kernel, rows in table.groupby("kernel", sort=False):
        axes.ecdf(rows["pvalue"], label=str(kernel))
    axes.set(xlabel="p-value", ylabel="Share of replicates", xlim=(0, 1), ylim=(0, 1))
    axes.legend(frameon=False, fontsize=8)
    return figure
