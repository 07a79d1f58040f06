"""The built-in kernels, in display order. To add one, add a class."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, dataclass_transform

from kernelsweep.backends.formulas import Base, Profile, damped, decay, power, tanh
from kernelsweep.common.keys import Key, keys_of
from kernelsweep.kernels.kernel import Kernel, Radial

KERNELS: dict[str, type[Kernel]] = {}
PARAMETERS: dict[str, Key] = {}  # Those of all kernels. A name has one meaning for them all.

Kind = TypeVar("Kind", bound=Kernel)
Gamma = Annotated[
    float | None,
    Key(
        label="Multiplies the distance or product. For `rbf` it is 1 / (2 sigma²), in place of a "
        "bandwidth; elsewhere 1 / columns by default.",
        above=0,
    ),
]
Constant = Annotated[float, Key(label="The constant that is added to the product.")]


@dataclass_transform(frozen_default=True, eq_default=False)
def built_in(kind: type[Kind]) -> type[Kind]:
    KERNELS[kind.name] = kind = dataclass(frozen=True, eq=False)(kind)
    PARAMETERS.update(keys_of(kind))
    return kind


def takers(parameter: str) -> list[str]:
    """The names of the kernels that have this parameter, or `sigma`."""
    return [name for name, kind in KERNELS.items() if parameter in kind.__dataclass_fields__]


@built_in
class Linear(Kernel):
    """x·y"""

    name, base = "linear", Base.LINEAR
    label = "linear"

    def profile(self, unit: float, columns: int) -> Profile:
        return Profile()

    def is_definite(self) -> bool:
        return True

    @property
    def homogeneity(self) -> int:
        return 2 * (self.base is Base.LINEAR)


@built_in
class Poly(Kernel):
    """(γ x·y + coef0)^degree"""

    name, base = "poly", Base.PRODUCT
    label = "polynomial"

    gamma: Gamma = None
    degree: Annotated[int, Key(label="The power.", least=1, most=100)] = 3
    coef0: Constant = 1

    def profile(self, unit: float, columns: int) -> Profile:
        return power(self.gamma or 1 / columns, self.coef0, self.degree)

    def is_definite(self) -> bool:
        return bool(self.coef0 >= 0)

    @property
    def homogeneity(self) -> int:
        return 0 if self.coef0 else 2 * int(self.degree)


@built_in
class Rbf(Radial):
    """exp(−½‖x/σ − y/σ‖²), or exp(−γ‖x − y‖²)"""

    name, base = "rbf", Base.SQUARED_DISTANCE
    label = "RBF"

    gamma: Gamma = None

    def profile(self, unit: float, columns: int) -> Profile:
        if self.gamma is not None:
            return decay(float(self.gamma) * unit * unit)
        length = self.in_sigmas(unit)
        return decay(length * length / 2)

    def spectrum(self, random: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
        sigma = self.sigma if self.gamma is None else math.sqrt(0.5 / self.gamma)
        return sigma, random.standard_normal(shape, dtype="float32")

    @classmethod
    def needs_sigma(cls, given: Collection[str] = ()) -> bool:
        return "gamma" not in given


@built_in
class Matern(Radial):
    """exp(−t), (1 + t)·exp(−t) or (1 + t + t²/3)·exp(−t), with t = √(2ν)·‖x/σ − y/σ‖"""

    name, base = "matern", Base.DISTANCE
    label = "Matérn"

    smoothness: Annotated[
        float,
        Key(label="ν: 0.5, 1.5 or 2.5. The higher, the nearer to `rbf`.", choices=(0.5, 1.5, 2.5)),
    ] = 1.5

    def profile(self, unit: float, columns: int) -> Profile:
        rate = math.sqrt(2 * self.smoothness) * self.in_sigmas(unit)
        return decay(rate) if self.smoothness == 0.5 else damped(rate, (self.smoothness - 1.5) / 3)

    def spectrum(self, random: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
        """A multivariate t, with 2ν degrees of freedom."""
        freedom = 2 * self.smoothness
        tails = (freedom / random.chisquare(freedom, shape[1])) ** 0.5
        return self.sigma, random.standard_normal(shape) * tails


@built_in
class Laplacian(Kernel):
    """exp(−γ‖x − y‖₁)"""

    name, base = "laplacian", Base.MANHATTAN
    label = "Laplacian"

    gamma: Gamma = None

    def profile(self, unit: float, columns: int) -> Profile:
        return decay(float(self.gamma or 1 / columns) * unit)

    def is_definite(self) -> bool:
        return True

    def spectrum(self, random: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
        columns = shape[0] - 1
        return 1 / (self.gamma or 1 / columns), random.standard_cauchy(shape)


@built_in
class Distance(Kernel):
    """−‖x − y‖, under which `cka` is the squared distance correlation"""

    name, base = "distance", Base.DISTANCE
    label = "distance"

    def profile(self, unit: float, columns: int) -> Profile:
        return power(-unit, 0, 1)

    def is_definite(self) -> bool:
        return False  # It is so only once it is centred.

    @property
    def homogeneity(self) -> int:
        return 1


@built_in
class Sigmoid(Kernel):
    """tanh(γ x·y + coef0)"""

    name, base = "sigmoid", Base.PRODUCT
    label = "sigmoid"

    gamma: Gamma = None
    coef0: Constant = 1

    def profile(self, unit: float, columns: int) -> Profile:
        return tanh(self.gamma or 1 / columns, self.coef0)

    def is_definite(self) -> bool:
        return False


@built_in
class Cosine(Linear):
    """x·y, between rows scaled to a length of 1"""

    name, base = "cosine", Base.COSINE
    label = "cosine"


@built_in
class Delta(Kernel):
    """1 where two labels are equal, and 0 elsewhere"""

    name, base, reads = "delta", Base.SQUARED_DISTANCE, "labels"
    label = "delta"

    def profile(self, unit: float, columns: int) -> Profile:
        return decay(math.inf)

    def is_definite(self) -> bool:
        return True


@built_in
class Precomputed(Kernel):
    """The input is the kernel's matrix"""

    name, base, reads = "precomputed", Base.GIVEN, "matrix"
    label = "precomputed"

    def profile(self, unit: float, columns: int) -> Profile:
        return Profile()

    def is_definite(self) -> bool:
        return False

    @property
    def homogeneity(self) -> int:
        return 1
