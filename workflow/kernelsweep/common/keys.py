"""The parameters of kernels and generators, declared once for Python, the config and the flags."""

import inspect
import math
from collections.abc import Callable
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args


class Key(NamedTuple):
    """Annotates a parameter, as in `noise: Annotated[float, Key(label="...", least=0)] = 0.1`."""

    label: str
    above: float | None = None
    least: float | None = None
    most: float | None = None
    choices: tuple[Any, ...] = ()
    type: Any = float  # This and the default are filled in from the signature.
    default: Any = None

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            choices = ", ".join(map(str, self.choices))
            raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        number = Integral if self.type is int else Real
        if isinstance(value, bool) or not isinstance(value, number) or not math.isfinite(value):
            kind = "whole" if self.type is int else "finite"
            raise ValueError(f"{name} must be a {kind} number, not {value!r}")
        if self.above is not None and float(value) <= self.above:
            bound = f"above {self.above}" if self.above else "positive"
            raise ValueError(f"{name} must be {bound}, not {value!r}")
        if self.least is not None and float(value) < self.least:
            raise ValueError(f"{name} must be at least {self.least}, not {value!r}")


@cache
def keys_of(function: Callable[..., Any]) -> dict[str, Key]:
    """The parameters of a function or a dataclass that are annotated with a `Key`."""
    keys = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if get_args(parameter.annotation) and isinstance(get_args(parameter.annotation)[-1], Key):
            kind, key = get_args(parameter.annotation)
            keys[name] = key._replace(type=(*get_args(kind), kind)[0], default=parameter.default)
    return keys
