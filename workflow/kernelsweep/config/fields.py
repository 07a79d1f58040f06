"""The building blocks of the config's models: strict values, and sweeps over them."""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    create_model,
    model_validator,
)
from pydantic_core import PydanticCustomError

from kernelsweep.common.devices import require_device
from kernelsweep.common.keys import Key
from kernelsweep.common.wording import suggest

LONGEST_SWEEP = 10_000

Value = TypeVar("Value")
Base = TypeVar("Base", bound=BaseModel)


def problem(message: str, *path: str | int) -> PydanticCustomError:
    """An error at `path`, which leads on from the model that raises it."""
    return PydanticCustomError("config", "{message}", {"message": message, "path": path})


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in keys:
                    raise problem(f"unknown key; {suggest(key, keys)}", str(key))
        return given


def checked_as(kind: Any) -> GetPydanticSchema:
    """For `Annotated`: validate as a type that is made at run time, which mypy cannot follow."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    return checked_as(Literal[tuple(names)])


def extended(base: type[Base], name: str, doc: str | None, keys: dict[str, Any]) -> type[Base]:
    """A section with more keys, each given as its type and its `Field`."""
    sourceless = {"use_attribute_docstrings": False}
    return create_model(name, __base__=base, __doc__=doc, __cls_kwargs__=sourceless, **keys)


def _plain_number(value: Any) -> Any:
    """1.0 and 1 are one setting, with one name and one artifact."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if whole else value


def _switch(value: Any) -> Any:
    """YAML 1.2 leaves yes and no as text, which keeps a column named `no` a name."""
    spellings = {"yes": True, "on": True, "no": False, "off": False}
    return spellings.get(value.lower(), value) if isinstance(value, str) else value


def _text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .,+=-]{0,99}", name) or name.endswith((" ", ".")):
        raise problem("this name becomes a file name: use letters, digits, spaces and _ . , + = -")
    return name


Number = Annotated[float, Field(allow_inf_nan=False), AfterValidator(_plain_number)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), AfterValidator(_plain_number)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_plain_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_plain_number)]
Switch = Annotated[bool, BeforeValidator(_switch)]
Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[Text, AfterValidator(_file_name)]


def typed(key: Key) -> Any:
    """The type of one value of a kernel's or a generator's parameter."""
    if key.choices or key.type is bool:
        return Literal[key.choices] if key.choices else Switch
    bounds = Field(gt=key.above, ge=key.least, le=key.most)
    if key.type is int:
        return Annotated[int, bounds, BeforeValidator(_plain_number)]
    return Annotated[float, Field(allow_inf_nan=False), bounds, AfterValidator(_plain_number)]


class Range(Section):
    """Evenly spaced numbers, wherever a sweep of numbers may stand."""

    start: Number = Field(alias="from")
    """The first value."""
    to: Number
    """The last value."""
    steps: Annotated[Count, Field(ge=2, le=LONGEST_SWEEP)]
    """How many values, both ends included."""
    scale: Literal["linear", "log"] = "linear"
    """Equal differences, or equal ratios."""

    @model_validator(mode="after")
    def _check_log(self) -> Self:
        if self.scale == "log" and min(self.start, self.to) <= 0:
            raise problem("a log scale needs positive ends", "from" if self.start <= 0 else "to")
        return self

    def values(self) -> list[float]:
        log = self.scale == "log"
        low, high = (math.log10(end) if log else end for end in (self.start, self.to))
        points = [k * ((high - low) / (self.steps - 1)) + low for k in range(1, self.steps - 1)]
        inner = [10**point for point in points] if log else points
        # 0.30000000000000004 was meant to be 0.3.
        snapped = [
            s if math.isclose(s := float(f"{v:.9g}"), v, rel_tol=1e-14) else v for v in inner
        ]
        return [self.start, *snapped, self.to]


def is_range(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"from", "to", "steps"})


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def swept(value: Any) -> list[Any]:
    values: list[Any] = []
    for item in listed(value):
        values += Range.model_validate(item).values() if is_range(item) else [item]
        if len(values) > LONGEST_SWEEP:
            raise problem(f"a sweep may have at most {LONGEST_SWEEP:,} values")
    if not values:
        raise problem("a sweep needs at least one value")
    return values


# The marks are for `reference`, which spells out these short forms in the schema.
Sweep = Annotated[list[Value], BeforeValidator(swept), Field(json_schema_extra={"short": "sweep"})]
Several = Annotated[
    list[Value], BeforeValidator(listed), Field(json_schema_extra={"short": "list"})
]


def _device(name: str) -> str:
    try:
        return require_device(name)
    except ValueError as error:
        raise problem(str(error)) from None


DeviceName = Annotated[Text, AfterValidator(_device)]
