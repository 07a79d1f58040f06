"""How a config chooses kernels and bandwidths."""

import math
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from kernelsweep.config.axes import SETTING_AXES, Cell, combinations
from kernelsweep.config.fields import (
    Positive,
    Section,
    Sweep,
    checked_as,
    extended,
    one_of,
    problem,
    typed,
)
from kernelsweep.config.own import OwnName, Parameters, is_own, require_free, require_function
from kernelsweep.kernels.catalogue import KERNELS, PARAMETERS, takers
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.rules import DISTANCE_RULES, RULES
from kernelsweep.kernels.supplied import Supplied

RuleName = Annotated[str, one_of(RULES)]
KernelName = Annotated[str, one_of(KERNELS)]


class Sigmas(Section):
    """Many sigmas for one kernel, wherever one sigma may stand."""

    per_column: list[Positive] | None = None
    """One for each column."""
    per_row: list[Positive] | str | None = None
    """One for each row; or the name of a data set whose one column holds them. Where both data
    sets have ids, they are joined on them."""

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.per_column is None) == (self.per_row is None):
            raise problem("give either per_column or per_row")
        return self


Sigma = Annotated[
    Annotated[Positive, Tag("one")] | Annotated[Sigmas, Tag("many")],
    Discriminator(lambda given: "many" if isinstance(given, dict | Sigmas) else "one"),
]


class _Choice(Section):
    def count(self) -> int:
        """Of its cells, without making them."""
        return math.prod(len(values) for _, values in self if isinstance(values, list))


class BandwidthChoice(_Choice):
    """A rule, or given sigmas. A rule's name, or a number, may stand alone."""

    rule: Sweep[RuleName] | None = None
    """The rule that chooses sigma from the data."""
    percent: Sweep[Annotated[Positive, Field(le=100)] | None] | None = None
    """For `median` and `mean`: use each row's neighbour this far through the data."""
    sigma: Sweep[Sigma] | None = None
    """The same sigma for X and Y."""
    sigma_x: Sweep[Sigma] | None = None
    """X's sigma. Every value meets every value of `sigma_y`."""
    sigma_y: Sweep[Sigma] | None = None
    """Y's sigma."""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"rule"}, {"rule", "percent"}, {"sigma"}, {"sigma_x", "sigma_y"}):
            raise problem("give a rule (perhaps with percent), or sigma, or sigma_x and sigma_y")
        if self.percent and not set(self.rule or ()) <= set(DISTANCE_RULES):
            raise problem("percent goes with the median and mean rules only", "percent")
        return self

    def cells(self) -> list[Cell]:
        if self.rule:
            cells = combinations({"bandwidth": self.rule, "percent": self.percent})
            return [{axis: value for axis, value in cell.items() if value} for cell in cells]
        sides = {"sigma_x": _plain(self.sigma_x), "sigma_y": _plain(self.sigma_y)}
        return _both_sides(self.sigma) or combinations({"bandwidth": ["given"], **sides})


class _KernelChoice(_Choice):
    name: KernelName = "rbf"
    """The kernel."""
    sigma: Sweep[Sigma] | None = None
    """In place of a bandwidth, for a kernel that has one."""
    function: OwnName | None = None
    """In place of `name`, your own `f(A, B, **parameters)`."""
    parameters: Parameters = {}
    """The values of its parameters. Each becomes a column of the tables."""

    @model_validator(mode="after")
    def _check_parameters(self, info: ValidationInfo) -> Self:
        if self.function:
            for key in sorted(self.model_fields_set - {"function", "parameters"}):
                raise problem("your own function takes its settings under `parameters`", key)
            require_free(self.parameters, ("kernel", "standardize", *SETTING_AXES))
            require_function(
                self.function, info.context, "function", given=self.parameters, leading=2
            )
        elif self.parameters:
            raise problem(
                "these go with `function`; a built-in kernel's stand beside its name", "parameters"
            )
        given = [key for key in ("sigma", *PARAMETERS) if getattr(self, key)]
        for key in given:
            if self.name not in takers(key):
                raise problem(f"the {self.name} kernel has no {key}", key)
        if self.sigma and not KERNELS[self.name].needs_sigma(given):
            raise problem("give sigma or gamma, not both", "sigma")
        return self

    def count(self) -> int:
        return super().count() * math.prod(map(len, self.parameters.values()))

    def cells(self) -> list[Cell]:
        if self.function:
            return combinations({"kernel": [self.function], **self.parameters})
        cells = combinations(
            {"kernel": [self.name]} | {key: getattr(self, key) for key in PARAMETERS}
        )
        return [cell | sigma for cell in cells for sigma in _both_sides(self.sigma) or [{}]]


def _parameter(name: str) -> Any:
    key, kernels = PARAMETERS[name], ", ".join(f"`{kernel}`" for kernel in takers(name))
    default = "" if key.default is None else f"; {key.default} by default"
    meaning = Field(None, description=f"{key.label} For {kernels}{default}.")
    return Sweep[typed(key)] | None, meaning  # type: ignore[misc]


KernelChoice = extended(
    _KernelChoice,
    "KernelChoice",
    "A kernel and its parameters. Its name may stand alone.",
    {name: _parameter(name) for name in PARAMETERS},
)


def kinds_in(cell: Cell) -> list[type[Kernel]]:
    """X's kernel and Y's."""
    names = cell["kernel"], cell.get("kernel_y") or cell["kernel"]
    return [Supplied if is_own(name) else KERNELS[name] for name in names]


def _plain(sigmas: list[Sigma] | None) -> list[Any] | None:
    if sigmas is None:
        return None
    return [s.model_dump(exclude_none=True) if isinstance(s, Sigmas) else s for s in sigmas]


def _both_sides(sigma: list[Sigma] | None) -> list[Cell]:
    return [{"bandwidth": "given", "sigma_x": s, "sigma_y": s} for s in _plain(sigma) or ()]


def _bandwidth(given: Any) -> Any:
    if isinstance(given, dict) and not given.keys() & Sigmas.model_fields:
        return given
    return {"rule" if isinstance(given, str) else "sigma": given}


def _kernel(given: Any) -> Any:
    return {"function" if is_own(given) else "name": given} if isinstance(given, str) else given


def _name_or_function(given: Any, validate: Any, info: ValidationInfo) -> Any:
    if not is_own(given):
        return validate(given)
    require_function(given, info.context, leading=2)
    return given


KernelOrFunction = Annotated[
    KernelName, WrapValidator(_name_or_function, json_schema_input_type=KernelName | OwnName)
]
AnyBandwidth = Annotated[
    BandwidthChoice,
    BeforeValidator(_bandwidth, json_schema_input_type=RuleName | Sigma | BandwidthChoice),
]
AnyKernel = Annotated[
    _KernelChoice,
    checked_as(KernelChoice),
    BeforeValidator(_kernel, json_schema_input_type=KernelName | OwnName | KernelChoice),
]
