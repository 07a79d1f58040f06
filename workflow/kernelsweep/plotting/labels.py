"""How the columns of our tables, and their values, read in a figure."""

from collections.abc import Sequence

import numpy as np

from kernelsweep.data.generators import GENERATORS
from kernelsweep.dependence.measures import MEASURES
from kernelsweep.kernels.catalogue import KERNELS
from kernelsweep.plotting.lettering import number

# A column's name as an axis or legend title, and the pattern for one of its values.
_COLUMNS = {
    "data": ("Data", "{}"),
    "file": ("File", "{}"),
    "y_file": ("File of Y", "{}"),
    "x": ("X", "{}"),
    "y": ("Y", "{}"),
    "smoothness": ("Smoothness ν", "ν = {}"),
    "generator": ("Generator", "{}"),
    "shape": ("Shape", "{}"),
    "nu": ("ν", "ν = {}"),
    "samples": ("Samples n", "n = {}"),
    "dimensions": ("Dimensions d", "d = {}"),
    "trial": ("Trial", "trial {}"),
    "noise": ("Noise", "noise = {}"),
    "scale_x": ("Scale of X", "X scaled by {}"),
    "standardize": ("Scaling", "{}"),
    "convention": ("Convention", "{} convention"),
    "kernel": ("Kernel", "{}"),
    "gamma": ("γ", "γ = {}"),
    "degree": ("Degree", "degree {}"),
    "coef0": ("Kernel constant (coef0)", "coef0 = {}"),
    "sigma": ("Bandwidth σ", "σ = {}"),
    "bandwidth": ("Bandwidth rule", "{}"),
    "percent": ("Neighbour rank (%)", "{}%"),
    "shared": ("Sharing of σ", "{}"),
    "per_dimension": ("Shape of σ", "{}"),
    "sigma_x": ("Bandwidth σ of X", "σ of X = {}"),
    "sigma_y": ("Bandwidth σ of Y", "σ of Y = {}"),
    "approximation": ("Approximation", "{}"),
    "features": ("Features m", "m = {}"),
    "components": ("Components", "{} components"),
    "measure": ("Measure", "{}"),
    "score": ("Score", "score = {}"),
    "mutual_information": ("Mutual information (nats)", "MI = {} nats"),
}

_WORDS: dict[str, dict[object, str]] = {
    "standardize": {True: "standardised", False: "raw"},
    "shared": {True: "shared σ", False: "separate σ"},
    "per_dimension": {True: "per dimension", False: "isotropic"},
    "generator": {name: recipe.label for name, recipe in GENERATORS.items()},
    "kernel": {name: kind.label for name, kind in KERNELS.items()},
    "approximation": {"fourier": "Fourier features", "nystrom": "Nyström features"},
    "features": {"exact": "exact"},
    "measure": {name: measure.label for name, measure in MEASURES.items()},
}


def heading(*columns: str) -> str:
    """The title of an axis or legend that runs over these columns."""
    return " / ".join(_COLUMNS[name][0] if name in _COLUMNS else name for name in columns)


def describe(columns: Sequence[str], values: Sequence[object]) -> list[str]:
    """A phrase for each of these columns' values, leaving out those that are None."""
    pairs = zip(columns, values, strict=True)
    return [_phrase(name, value) for name, value in pairs if value is not None]


def _phrase(column: str, value: object) -> str:
    column = column.rpartition(".")[2]  # "map.kernel" is that of the analysis behind the data.
    if value in _WORDS.get(column, ()):
        return _WORDS[column][value]
    if column in ("generator", "kernel", "kernel_y"):
        value = str(value).rpartition(":")[2]  # A user's function goes by its name alone.
    if isinstance(value, float | np.floating):
        value = number(float(value), 15 if value.is_integer() else 4)
    return _COLUMNS[column][1].format(value) if column in _COLUMNS else f"{column} = {value}"
