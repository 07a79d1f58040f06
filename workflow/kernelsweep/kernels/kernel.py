"""What a kernel is. Like the catalogue, this loads no library, so that `--help` can list them."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from kernelsweep.backends.formulas import Base, Geometry, Profile
from kernelsweep.common.keys import keys_of


@dataclass(frozen=True, eq=False)
class Kernel(ABC):
    """A kernel with every setting known. Fields annotated with a `Key` are its parameters."""

    name: ClassVar[str]
    label: ClassVar[str]
    base: ClassVar[Base]
    reads: ClassVar[Literal["numbers", "labels", "matrix"]] = "numbers"

    def __post_init__(self) -> None:
        for name, key in keys_of(type(self)).items():
            if (value := getattr(self, name)) is not key.default:
                key.check(name, value)

    @abstractmethod
    def profile(self, unit: float, columns: int) -> Profile:
        """Its value as a function of its base, where distances are in multiples of `unit`."""

    @abstractmethod
    def is_definite(self) -> bool | None:
        """Whether its matrix is positive semi-definite on any data; None if only data can tell."""

    def geometry(self) -> Geometry:
        return Geometry(self.base)

    def spectrum(self, random: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
        """For Fourier features: what divides the rows, and an array of frequencies.

        It has a row for each of the data's columns, and one more, which is overwritten.
        """
        raise ValueError(
            f"Fourier features approximate kernels such as the rbf kernel, not {self.name}; "
            "use approximation 'nystrom'"
        )

    @classmethod
    def has_spectrum(cls) -> bool:
        return cls.spectrum is not Kernel.spectrum

    @classmethod
    def needs_sigma(cls, given: Collection[str] = ()) -> bool:
        """Whether it needs a bandwidth, where the parameters of these names are given."""
        return False

    @property
    def has_width(self) -> bool:
        """Whether it falls from 1 to 0 over some distance, which may be too short or too long."""
        return self.reads == "numbers" and self.profile(1.0, 1).decays

    @property
    def homogeneity(self) -> int:
        """p, where rows that are c times as large give values cᵖ times as large; else 0."""
        return 0

    @property
    def is_linear(self) -> bool:
        """Whether its features are the rows themselves, perhaps scaled to a length of 1."""
        return self.base in (Base.LINEAR, Base.COSINE)


@dataclass(frozen=True, eq=False)
class Radial(Kernel):
    """A kernel of distances in multiples of `sigma`: a number, or one for each column or row."""

    sigma: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if hasattr(self.sigma, "shape") and self.sigma.min() == self.sigma.max():
            object.__setattr__(self, "sigma", float(self.sigma.min()))

    def is_definite(self) -> bool:
        return True

    def geometry(self) -> Geometry:
        return Geometry(self.base, self.sigma if hasattr(self.sigma, "shape") else None)

    @classmethod
    def needs_sigma(cls, given: Collection[str] = ()) -> bool:
        return True

    @property
    def has_width(self) -> bool:
        return True

    def in_sigmas(self, unit: float) -> float:
        """The length of the geometry's unit. Where sigmas are many, it has divided by them."""
        return unit if hasattr(self.sigma, "shape") else float(unit / self.sigma)
