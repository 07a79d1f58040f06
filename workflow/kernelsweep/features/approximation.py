"""Which features stand for a kernel."""

from typing import NamedTuple

APPROXIMATIONS = ("fourier", "nystrom")


class Approximation(NamedTuple):
    method: str
    features: int = 1000
    seed: int = 0


def approximation_of(method: str | None, features: int, seed: int) -> Approximation | None:
    return None if method is None else Approximation(method, features, seed)
