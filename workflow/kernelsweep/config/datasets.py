"""The `datasets` of a config."""

import math
from functools import cached_property, reduce
from operator import or_
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationInfo, model_validator

from kernelsweep.common.keys import keys_of
from kernelsweep.common.wording import as_size, suggest
from kernelsweep.config.axes import FILE_AXES, Cell, canonical, combinations, swept_axes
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
    listed,
    problem,
    typed,
)
from kernelsweep.config.own import FORM, OwnName, Parameters, is_own, require_free, require_function
from kernelsweep.config.paths import Place
from kernelsweep.data.generators import GENERATORS, Recipe

MOST_BYTES = 1e12  # Of one generated draw.

Code = Annotated[Text, BeforeValidator(lambda code: repr(code) if type(code) is float else code)]
Samples = Annotated[Count, Field(ge=2, le=100_000_000)]


class Dataset(Section):
    def sweeps(self) -> dict[str, Any]:
        """The values of each axis, or None where it has none."""
        return {}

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

    def files(self, point: Cell | None = None) -> list[tuple[str, str]]:
        """The user's files, each with its key: those of one point, or of all."""
        return []


class Seeded(Dataset):
    seed: Sweep[Whole] | None = None
    """Seeds the random draw; by default, the config's `seed`."""
    batch: Several[str] = []
    """Axes whose values share one job. It changes no number. Unless it is given, a sweep of 32
    seeds or more goes 25 to a job."""

    def check_batch(self) -> None:
        for axis in self.batch:
            if axis not in self.sweeps():
                raise problem(f"unknown axis {axis!r}; {suggest(axis, self.sweeps())}", "batch")


class Generated(Seeded):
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
        self.check_batch()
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


class OwnGenerated(Seeded):
    """Draws from your own `draw(rng, **parameters)`. It returns `(X, Y)`, or a mapping with `X`
    and any of `Y`, `ids`, `labels`, `groups`, `given` and `mutual_information`."""

    generator: OwnName
    """The function, in a file relative to the config."""
    parameters: Parameters = {}
    """The values of its parameters. Each becomes a column of the tables."""

    def sweeps(self) -> dict[str, Any]:
        return {"generator": [self.generator], **self.parameters, "seed": self.seed}

    def has_y(self) -> bool:
        return True

    def is_informed(self) -> bool:
        return True

    @model_validator(mode="after")
    def _check_function(self, info: ValidationInfo) -> Self:
        require_free(self.parameters, ("data", "generator", "seed", *FILE_AXES))
        require_function(
            self.generator, info.context, "generator", given=self.parameters, leading=1
        )
        self.check_batch()
        return self


class EmbeddedDataset(Dataset):
    """The coordinates that another analysis gives each row, with the rows' ids, labels and
    groups. Each of its embeddings is a draw."""

    analysis: Text
    """An analysis of `kind: embedding`."""
    x: Several[Text] = []
    """X's columns: `pc1`, `pc2` and so on; by default, all that are not in `y`."""
    y: Several[Text] = []
    """Y's columns: components, `label`, or columns of the embedded data's own Y."""

    def has_y(self) -> bool:
        return bool(self.y)

    def follow(self, points: list[Cell], cells: list[Cell]) -> None:
        """Take a point for each of the analysis's results, with the axes that it sweeps."""
        own, settings = (swept_axes(each) for each in (points, cells))
        names = {axis: f"{self.analysis}.{axis}" for axis in ("data", *settings)}
        self.points = [
            {
                names["data"] if axis == "data" else axis: point[axis]
                for axis in own
                if axis in point
            }
            | {names[axis]: cell[axis] for axis in settings if axis in cell}
            for point in points
            for cell in cells
        ]


class FileDataset(Seeded):
    """Your own data: a table, an array, or a set of layers."""

    file: Text | list[Text]
    """The file or folder, relative to the config. A glob or a list is a sweep."""
    y_file: Text | list[Text] | None = None
    """A second file, which holds Y. If both are sweeps, every file meets every other."""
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
    """The column that names the subject of repeated measures, or a stratum. Scores and tests are
    then of the relation within each."""
    given: Several[Text] = []
    """Confounders, of numbers or categories. Only what they leave unexplained counts."""
    exclude: Several[Text] = []
    """Columns to leave out."""
    categorical: Several[Text] = []
    """Columns that are categories, whatever they look like."""
    drop_missing: Switch = False
    """Drop rows with a missing value, and report how many, instead of refusing them. In a
    similarity analysis each pair keeps its own complete rows."""
    missing: Several[Code] | None = None
    """Numbers or words that mark a missing value, each as `CODE` or `COLUMN=CODE`. With `none`, a
    value that looks like a code is taken for a real one."""
    transpose: Switch | Literal["x", "y"] = False
    """The samples are in the columns, or along an array's last axis. `x` or `y` means only `file`,
    or only `y_file`."""
    mask: Text | None = None
    """The array that marks real tokens with 1 and padding with 0; by default, `attention_mask`.
    Sequences count by their mean over real tokens."""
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

    _swept: dict[str, list[str]] = {}

    def sweeps(self) -> dict[str, Any]:
        return dict.fromkeys(FILE_AXES) | self._swept | {"samples": self.samples, "seed": self.seed}

    def has_y(self) -> bool:
        return bool(self.y or self.y_file)

    def files(self, point: Cell | None = None) -> list[tuple[str, str]]:
        named = {
            key: [getattr(self, key)] for key in (*FILE_AXES, "label_file") if getattr(self, key)
        }
        named |= {
            key: names if point is None else [point[key]] for key, names in self._swept.items()
        }
        return [(key, name) for key, names in named.items() for name in names]

    def reading(self) -> dict[str, Any]:
        """The options that say how to read the files."""
        others = {"file", "y_file", "label_file", *self.sweeps(), "batch"}
        options = self.model_dump(exclude=others, exclude_defaults=True)
        options |= {"missing": ["none"]} if self.missing == [] else {}
        return {k: sorted(v) if k in ("exclude", "categorical") else v for k, v in options.items()}

    @model_validator(mode="after")
    def _find_files(self, info: ValidationInfo) -> Self:
        assert isinstance(info.context, Place)
        for key in FILE_AXES:
            if (given := getattr(self, key)) in ("", []):
                raise problem("name at least one file", key)
            names = [
                match for name in listed(given or []) for match in info.context.matches(name, key)
            ]
            if isinstance(given, list) or names != listed(given or []):
                self._swept[key] = list(dict.fromkeys(names))
        if self.groups and self.given:
            raise problem(
                "this does not go with `groups`; to compare within the groups too, add them here",
                "given",
            )
        if self.label_file:
            info.context.require_file(self.label_file, "label_file")
        self.check_batch()
        return self


def _tag_of(given: Any) -> Any:
    fields = given if isinstance(given, dict) else getattr(given, "__dict__", {})
    if "generator" in fields:
        return FORM if is_own(fields["generator"]) else fields["generator"]
    return next((key for key in ("file", "analysis") if key in fields), None)


DATASETS: dict[str, type[Dataset]] = {
    "file": FileDataset,
    "analysis": EmbeddedDataset,
    FORM: OwnGenerated,
    **{name: _section_of(name, recipe) for name, recipe in GENERATORS.items()},
}
_TAGGED: Any = reduce(or_, (Annotated[section, Tag(tag)] for tag, section in DATASETS.items()))
AnyDataset = Annotated[Dataset, checked_as(Annotated[_TAGGED, Discriminator(_tag_of)])]
