"""One draw as a job's kernels see it: its variables, and their kernels under each cell."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, NotRequired, TypedDict, TypeVar

import numpy as np

from kernelsweep.analyses.stages.layer_files import LayerFiles, open_layers
from kernelsweep.analyses.stages.parts import About, ChosenSigmas
from kernelsweep.common.arrays import (
    Floats,
    Indices,
    Rows,
    as_floats,
    column_moments,
    incomplete_rows,
    standardize,
)
from kernelsweep.common.keys import keys_of
from kernelsweep.common.lazy import lazy
from kernelsweep.common.outliers import resistant_moments
from kernelsweep.common.threads import in_order, thread_count
from kernelsweep.common.wording import listing
from kernelsweep.data.draws import Draw, LayerList, Side
from kernelsweep.data.readers.layers import ReadLayers
from kernelsweep.data.readers.typed_columns import TypedColumn
from kernelsweep.features.approximation import Approximation
from kernelsweep.kernels.resolver import (
    Estimated,
    KernelLike,
    Operand,
    Request,
    RuleOptions,
    flattened,
    kind_of,
    resolve,
)
from kernelsweep.kernels.rules import Rule

Result = TypeVar("Result")
_MEDIAN = Rule()


class Draws(TypedDict):
    data: Sequence[Draw | LayerList]
    layers: LayerFiles | None
    split: bool  # Whether each column, or layer, is a variable of its own.
    seed: int
    robust: NotRequired[bool]  # Whether standardising disregards outliers.
    difference: NotRequired[bool]
    sides: NotRequired[int]
    sigmas: NotRequired[list[Sequence[ChosenSigmas]]]
    row_sigmas: NotRequired[dict[str, Sequence[Draw]]]


class Setting(TypedDict, total=False):
    """A cell of a sweep. An axis that does not apply is absent."""

    standardize: bool
    kernel: KernelLike
    kernel_y: KernelLike
    parameters: dict[str, Any]
    bandwidth: str
    percent: float
    per_dimension: bool
    convention: str
    shared: bool
    sigma_x: Any
    sigma_y: Any
    features: int
    approximation: str


class Described(NamedTuple):
    """What the later stages need to know of a variable's kernel."""

    sigma: Any = None
    has_width: bool = False
    exponent: int = 0


class Variable(NamedTuple):
    name: str
    values: Rows
    is_category: bool = False


def rule_of(cell: Setting) -> Rule | None:
    if cell.get("bandwidth", "given") == "given":
        return None
    return Rule(cell["bandwidth"], cell.get("percent"), cell["per_dimension"], cell["convention"])


def rule_key(cell: Setting) -> list[Any]:
    return [cell["standardize"], *vars(rule_of(cell)).values()]


def for_draws(draws: Draws, work: Callable[["DrawView"], Result]) -> Iterable[Result]:
    """Threads take whole draws where there are enough, and otherwise share each one."""

    def on(index: int) -> Result:
        return work(DrawView(draws, index))

    indices = range(len(draws["data"]))
    return in_order(on, indices) if len(indices) >= max(thread_count(), 2) else map(on, indices)


class DrawView:
    def __init__(self, draws: Draws, index: int) -> None:
        self._draws, self.index, self._part = draws, index, draws["data"][index]
        self.rows, self.seed = self._part.rows, draws["seed"]
        self.difference, self._notes = draws.get("difference", False), list[str]()
        self._variables: dict[tuple[bool, tuple[str, ...]], list[list[Variable]]] = {}

    @property
    def is_table(self) -> bool:
        return isinstance(self._part, Draw)

    @property
    def draw(self) -> Draw:
        assert isinstance(self._part, Draw)
        return self._part

    def variables(self, standardized: bool, cell: Setting | None = None) -> list[list[Variable]]:
        """For each side. The arrays are the same objects each time, so that cells share work."""
        on_x = cell["kernel"] if cell else "rbf"
        kernels = on_x, cell.get("kernel_y", on_x) if cell else on_x
        # Only these two read their rows in a way of their own.
        special = ("precomputed",) if self.is_table else ("precomputed", "linear")
        readings = tuple(str(each) if each in special else "rbf" for each in kernels)
        if (key := (standardized, readings)) not in self._variables:
            self._variables[key] = self._read(standardized, readings)
        return self._variables[key]

    @lazy
    def has_gaps(self) -> bool:
        """Whether a table's columns lack values, so that each pair has rows of its own."""
        sides = self.draw.sides if self._draws["split"] and self.is_table else []
        return any(incomplete_rows(side.values).any() for side in sides)

    def operands(self, cell: Setting) -> list[list[Operand]]:
        """For each side that the analysis reads, of all its rows as they are."""
        sides, resolver = self.requests(cell, prepared=True)
        operands = iter(resolver([request for side in sides for request in side]))
        return [[next(operands) for _ in side] for side in sides]

    def requests(
        self, cell: Setting, prepared: bool
    ) -> tuple[list[list[Request]], Callable[[list[Request]], list[Operand]]]:
        """Each side's, and what resolves them.

        Unless they are `prepared`, their rows may yet change, so scaling and sigmas wait till then.
        """
        late = cell["standardize"] and not prepared
        sides = self.variables(cell["standardize"] and prepared, cell)
        sides = sides[: self._draws["sides"]]
        if len(sides) < self._draws["sides"] and not self._draws["split"]:
            raise ValueError("this data has no Y")
        on_x, given = cell["kernel"], cell["parameters"]
        if callable(on_x):  # Its parameters are its own, even where Y's kernel has their names.
            on_x, given = partial(on_x, **given), {}
        requests, parameters, column = [], dict[str, Any](), 0
        kernels, rule = (on_x, cell.get("kernel_y", on_x)), None if prepared else rule_of(cell)
        for side, kernel, variables in zip("xy", kernels, sides, strict=False):
            requests.append(own_side := list[Request]())
            for name, values, is_category in variables:
                kind = kind_of(own := "delta" if is_category else kernel)
                parameters |= {key: given[key] for key in keys_of(kind) if key in given}
                columns, sigma = slice(column, column := column + values.shape[1]), None
                if kind.needs_sigma(given):
                    sigma = rule.name if rule else self._sigma(cell, side, columns)
                shown = repr(name) if self._draws["split"] else name
                own_side.append(Request(shown, values, own, sigma, f"sigma_{side}"))
        _, percent, per_dimension, convention = vars(rule or _MEDIAN).values()
        options = RuleOptions(
            percent, per_dimension, convention, cell.get("shared", False), self.seed
        )

        def resolver(some: list[Request]) -> list[Operand]:
            kinds = {kind_of(request.kernel) for request in some} if parameters else ()
            taken = {key for kind in kinds for key in keys_of(kind)}
            some = list(map(self._scaled_late, some)) if late else some
            return resolve(some, {k: v for k, v in parameters.items() if k in taken}, options)

        return requests, resolver

    def approximation(self, cell: Setting) -> Approximation | None:
        if "approximation" not in cell:
            return None
        return Approximation(cell["approximation"], cell["features"], self.seed)

    def about(self, cells: list[Setting], kernels: list[list[Described]]) -> About:
        """`kernels` has each cell's variables."""
        sides = self.variables(False, cells[0])[: self._draws["sides"]]
        widest = max(variable.values.shape[1] for side in sides for variable in side)
        return About(
            names=[[variable.name for variable in side] for side in sides],
            sigmas=[[_spelled(own.sigma) for own in each] for each in kernels],
            widths=[[own.has_width for own in each] for each in kernels],
            exponents=[[own.exponent for own in each] for each in kernels],
            rows_used=[r.rows_used(self.rows, widest) if r else None for r in map(rule_of, cells)],
            mutual_information=self.draw.mutual_information if self.is_table else math.nan,
            has_gaps=self.has_gaps,
            notes=[*self.draw.notes, *self._notes] if self.is_table else self._layers.notes,
        )

    @lazy
    def _layers(self) -> ReadLayers:
        assert self._draws["layers"]
        return open_layers(self._draws["layers"])

    def _read(self, standardized: bool, kernels: tuple[str, ...]) -> list[list[Variable]]:
        if not self.is_table:
            layers, rows, _ = self._layers
            sides = [[_of_layer(each, kernels[0], rows) for each in side] for side in layers]
        elif self._draws["split"]:
            sides = list(map(_columns, self.draw.sides))
        else:
            both = zip(self.draw.sides, kernels, strict=False)
            whole = (
                s.columns_of(s.origins) if kernel == "precomputed" else s for s, kernel in both
            )
            values = (self._scaled(side) if standardized else side.rows(False) for side in whole)
            return [[Variable(name, each)] for name, each in zip("XY", values, strict=False)]
        if not standardized:
            return sides
        return [
            [v if v.is_category else v._replace(values=self._scaled_alone(v.values)) for v in side]
            for side in sides
        ]

    def _scaled(self, side: Side) -> Floats:
        if not self._draws.get("robust"):
            return side.matrix(True)
        values, names = side.resistant()
        if names and len(side.layout) > 1:
            self._notes.append(f"Standardising disregards the outliers of {listing(names, 6)}.")
        return values

    def _scaled_alone(self, values: Rows) -> Floats:
        moments = resistant_moments if self._draws.get("robust") else column_moments
        return standardize(floats := as_floats(values), moments(floats))

    def _scaled_late(self, request: Request) -> Request:
        if not self._draws["split"]:
            side = self.draw.sides["XY".index(request.name)]
            return request._replace(data=self._scaled(Side(request.data, side.layout)))
        is_category = kind_of(request.kernel).reads == "labels"
        return request if is_category else request._replace(data=self._scaled_alone(request.data))

    @lazy
    def _chosen(self) -> dict[tuple[Any, ...], Floats]:
        parts = (artifact[self.index] for artifact in self._draws["sigmas"])
        return {
            tuple(k): row for part in parts for k, row in zip(part.rules, part.values, strict=True)
        }

    def _sigma(self, cell: Setting, side: str, columns: slice) -> Any:
        if cell["bandwidth"] != "given":
            sigmas = self._chosen[tuple(rule_key(cell))][columns]
            return Estimated(sigmas if cell["per_dimension"] else float(sigmas[0]))
        if not isinstance(given := cell["sigma_x"] if side == "x" else cell["sigma_y"], dict):
            return given
        if isinstance(name := given.get("per_row"), str):
            ids = self.draw.ids if self.is_table else None
            return _joined(self._draws["row_sigmas"][name][0], ids, name)
        return given.get("per_column") or np.reshape(given["per_row"], (-1, 1))


def _of_layer(layer: TypedColumn, kernel: str, rows: Indices) -> Variable:
    if layer.levels:
        return Variable(layer.name, layer.values.astype(np.float64)[:, None], True)
    values = flattened(layer.values, kernel, repr(layer.name))
    is_sampled_matrix = (
        kernel == "precomputed" and values.shape[1] > len(rows) and values.shape[1] > rows[-1]
    )
    return Variable(layer.name, values[:, rows] if is_sampled_matrix else values)


def _columns(side: Side) -> list[Variable]:
    return [
        Variable(name, block @ np.arange(block.shape[1])[:, None], True)
        if side.layout[name]
        else Variable(name, as_floats(block))
        for name, block in side.blocks().items()
    ]


def _joined(sigmas: Draw, ids: Rows | None, name: str) -> Floats:
    """A sigma for each of the data's rows: by id where both have ids, and otherwise in order."""
    values = sigmas.x.matrix(False)
    if values.shape[1] > 1:
        raise ValueError(f"the data set {name!r} needs one column of sigmas; set its `x` and `id`")
    if ids is None or sigmas.ids is None or np.array_equal(ids, sigmas.ids):
        return values
    places = {key: row for row, key in enumerate(sigmas.ids.tolist())}
    if len(places) < len(values):
        raise ValueError(f"the data set {name!r} has an id twice, so its sigmas cannot be joined")
    if absent := [key for key in ids.tolist() if key not in places]:
        raise ValueError(
            f"the data set {name!r} has no sigma for the id {absent[0]!r}; "
            "to pair the rows as they stand, name its ids in `exclude`"
        )
    return values[[places[key] for key in ids.tolist()]]


def _spelled(sigma: Any) -> str:
    if isinstance(sigma, np.ndarray):
        return "per row" if sigma.ndim == 2 else " ".join(map(repr, sigma.tolist()))
    return "" if sigma is None or math.isnan(sigma) else repr(sigma)
