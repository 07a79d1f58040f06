"""The `datasets` of a config."""

import math
from functools import cached_property, reduce
from operator import or_
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Discriminator, Field, Tag, ValidationInfo, model_validator

from kernelsweep.common.keys import keys_of
from kernelsweep.common.wording import as_size, suggest
from kernelsweep.config.axes import Cell, canonical, combinations
from kernelsweep.config.fields import (
    Count,
    Positive,
    Section,
    Several,
    Sweep,
    Switch,
    Text,
    Whole,
    checked_as,
    extended,
    problem,
    typed,
)
from kernelsweep.config.paths import Place
from kernelsweep.data.generators import GENERATORS, Recipe

MOST_BYTES = 1e12  # Of one generated draw.

Samples = Annotated[Count, Field(ge=2, le=100_000_000)]


class Dataset(Section):
    seed: Sweep[Whole] | None = None
    """Seeds the random draw; by default, the config's `seed`."""
    batch: Several[str] = []
    """Axes whose values share one job. It changes no number."""

    def sweeps(self) -> dict[str, Any]:
        """The values of each axis, or None where it has none."""
        return {"seed": self.seed}

    def count(self) -> int:
        return math.prod(len(values) for values in self.sweeps().values() if values)

    @cached_property
    def points(self) -> list[Cell]:
        """The parameters of each draw."""
        return canonical(combinations(self.sweeps()))

    def has_y(self) -> bool:
        raise NotImplementedError

    def is_informed(self) -> bool:
        """Whether it may know its mutual information."""
        return False

    @model_validator(mode="after")
    def _check_batch(self) -> Self:
        for axis in self.batch:
            if axis not in self.sweeps():
                raise problem(f"unknown axis {axis!r}; {suggest(axis, self.sweeps())}", "batch")
        return self


class Generated(Dataset):
    """Each built-in generator gets a subclass, with its parameters as keys."""

    recipe: ClassVar[Recipe]
    generator: str

    def sweeps(self) -> dict[str, Any]:
        return {
            axis: values for axis, values in self if isinstance(values, list) and axis != "batch"
        } | {"generator": [self.generator], "seed": self.seed}

    def switches(self) -> dict[str, bool]:
        return {name: value for name, value in self if isinstance(value, bool)}

    def has_y(self) -> bool:
        return len(self.recipe.columns(self.points[0])) == 2

    def is_informed(self) -> bool:
        return self.recipe.informed

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        largest = {axis: max(values) for axis, values in self.sweeps().items() if values}
        if reason := self.recipe.refuses(largest | self.switches()):
            raise problem(reason, "samples")
        if (size := 8 * largest["samples"] * sum(self.recipe.columns(largest))) > MOST_BYTES:
            raise problem(f"a draw would take {as_size(size)}, and the limit is 1 TB", "samples")
        return self


def _section_of(name: str, recipe: Recipe) -> type[Generated]:
    keys: dict[str, Any] = {"generator": (Literal[name], ...)}
    for parameter, key in keys_of(recipe.function).items():
        kind, default = typed(key), key.default
        if key.type is not bool:
            kind, default = Sweep[kind], [default]  # type: ignore[valid-type]
        keys[parameter] = kind, Field(default, description=key.label)
    section = extended(Generated, name, recipe.function.__doc__, keys)
    section.recipe = recipe
    return section


class FileDataset(Dataset):
    """Your own data: a table, an array, or a set of layers."""

    file: Text
    """The file or folder, relative to the config."""
    y_file: Text | None = None
    """A second file, which holds Y."""
    x: Several[Text] = []
    """X's columns; by default, every usable one that has no other role."""
    y: Several[Text] = []
    """Y's columns."""
    id: Text | None = None
    """The column that names each row. Two files are joined on it."""
    label: Text | None = None
    """The column that gives each row's class, for colouring."""
    label_file: Text | None = None
    """A file of its own that holds the labels."""
    groups: Text | None = None
    """The column that names the subject of repeated measures. Tests permute within it."""
    exclude: Several[Text] = []
    """Columns to leave out."""
    categorical: Several[Text] = []
    """Columns that are categories, whatever they look like."""
    drop_missing: Switch = False
    """Drop rows with a missing value, and report how many, instead of refusing them."""
    sheet: Text | None = None
    """The sheet of a workbook."""
    delimiter: str | None = None
    """What separates the cells of a text file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    header: Switch | None = None
    """Whether the first row holds names."""
    divide_by: Positive = 1
    """Divides X: 255 for pixels."""
    samples: Sweep[Samples] | None = None
    """Use a seeded random sample of this many rows, in proportion from each label."""

    def sweeps(self) -> dict[str, Any]:
        return {"samples": self.samples, "seed": self.seed}

    def has_y(self) -> bool:
        return bool(self.y or self.y_file)

    def files(self, point: Cell | None = None) -> list[tuple[str, str]]:
        """Those of one point, or of all, each with its key."""
        named = [(key, getattr(self, key)) for key in ("file", "y_file", "label_file")]
        return [(key, name) for key, name in named if name is not None]

    def reading(self) -> dict[str, Any]:
        """The options that say how to read the files."""
        others = {"file", "y_file", "label_file", *self.sweeps(), "batch"}
        options = self.model_dump(exclude=others, exclude_defaults=True)
        return {k: sorted(v) if k in ("exclude", "categorical") else v for k, v in options.items()}

    @model_validator(mode="after")
    def _find_files(self, info: ValidationInfo) -> Self:
        assert isinstance(info.context, Place)
        for key, name in self.files():
            info.context.require_file(name, key)
        return self


def _tag_of(given: Any) -> Any:
    fields = given if isinstance(given, dict) else getattr(given, "__dict__", {})
    return fields.get("generator", "file" if "file" in fields else None)


DATASETS: dict[str, type[Dataset]] = {
    "file": FileDataset,
    **{name: _section_of(name, recipe) for name, recipe in GENERATORS.items()},
}
_TAGGED: Any = reduce(or_, (Annotated[section, Tag(tag)] for tag, section in DATASETS.items()))
AnyDataset = Annotated[Dataset, checked_as(Annotated[_TAGGED, Discriminator(_tag_of)])]
