"""The vocabulary that the library, the config and the command line share, in display order."""

from typing import Literal, get_args

from kernelsweep.common.wording import suggest as suggest

RuleName = Literal["scott", "silverman", "median", "mean"]
Convention = Literal["distance", "half", "notebook"]
KernelName = Literal["linear", "poly", "rbf", "sigmoid", "cosine", "delta", "precomputed"]
Measure = Literal["hsic", "cka", "ka", "hsic_unbiased", "cka_unbiased"]
Approximation = Literal["fourier", "nystrom"]
ToyShape = Literal["line", "sine", "circle", "random"]

RULES: tuple[RuleName, ...] = get_args(RuleName)
DISTANCE_RULES: tuple[RuleName, ...] = ("median", "mean")
CONVENTIONS: tuple[Convention, ...] = get_args(Convention)
KERNELS: tuple[KernelName, ...] = get_args(KernelName)
MEASURES: tuple[Measure, ...] = get_args(Measure)
APPROXIMATIONS: tuple[Approximation, ...] = get_args(Approximation)
TOY_SHAPES: tuple[ToyShape, ...] = get_args(ToyShape)
