"""From variables, and what is known of their rows, to the grids that are scored and tested."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from kernelsweep.common.arrays import Floats, Indices, Rows, binary_unit, is_graded
from kernelsweep.common.outliers import tamed
from kernelsweep.dependence.confounders import Confounders
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.route import Grid
from kernelsweep.features.approximation import Approximation
from kernelsweep.kernels.rescaling import in_range
from kernelsweep.kernels.resolver import Operand, Request, kind_of

Sides = Sequence[Sequence[Request]]  # X's variables, then any of Y's.
Resolver = Callable[[list[Request]], list[Operand]]

_ROWS_IN_A_CELL = 20
_FEWEST_ROWS = 2


class Structure(NamedTuple):
    """What is known of the rows, beside X and Y."""

    groups: Grouping | None = None  # As the user named them.
    subjects: Grouping | None = None  # An id that repeats, which nobody named.
    given: Floats | None = None  # With a column for each level of a category.
    given_name: str = "Z"
    keys: Mapping[str, Rows] = {}  # Columns that the table may be sorted by.

    def take(self, rows: Indices) -> Self:
        return self._replace(
            groups=self.groups and self.groups.take(rows),
            subjects=self.subjects and self.subjects.take(rows),
            given=None if self.given is None else self.given[rows],
            keys={name: values[rows] for name, values in self.keys.items()},
        )


class Question(NamedTuple):
    grid: Grid
    structure: Structure
    originals: list[Rows]  # Each operand's data, before anything was set aside.
    down: list[int]  # The places of its xs among all of X's variables,
    across: list[int]  # and of those that they meet.


def questions(
    sides: Sides,
    structure: Structure,
    resolve: Resolver,
    approximation: Approximation | None = None,
    *,
    difference: bool = False,
    has_gaps: bool = False,
) -> Iterator[Question]:
    """One, unless the pairs differ in their complete rows or in what varies within the groups."""
    if structure.groups and structure.given is not None:
        raise ValueError(
            "give groups or given, not both; to compare within the groups too, add them to given"
        )
    places = [list(range(len(side))) for side in sides]
    for part, part_places in _split(sides, places, _present) if has_gaps else [(sides, places)]:
        rest = structure
        if has_gaps:
            rows = np.flatnonzero(~np.isnan(part[0][0].data + part[-1][0].data)[:, 0])
            if len(rows) < _FEWEST_ROWS + difference:
                continue
            part, rest = _each(_on_rows, part, rows), structure.take(rows)
        if difference:
            part, rest = _differenced(part, rest)
        for own, (down, *across), aside in _with_asides(part, part_places, rest):
            requests = [request for side in own for request in side]
            operands = resolve([_adjusted(r, aside) for r in requests] if aside else requests)
            operands = list(map(in_range, operands))
            grid = Grid(operands[: len(down)], operands[len(down) :], approximation, aside)
            yield Question(
                grid, rest, [r.data for r in requests], down, across[0] if across else down
            )


def _with_asides(
    sides: Sides, places: list[list[int]], structure: Structure
) -> Iterator[tuple[Sides, list[list[int]], Grouping | Confounders | None]]:
    """Groups are set aside only for the pairs in which both sides vary within them."""
    if not (groups := structure.groups):
        yield sides, places, _cells_or_fit(structure)
        return

    def varies(request: Request) -> bool:
        return bool(groups.varying(request.data).any())

    for own, own_places in _split(sides, places, varies):
        yield own, own_places, groups if varies(own[0][0]) and varies(own[-1][0]) else None


def _split(
    sides: Sides, places: list[list[int]], key: Callable[[Request], Any]
) -> Iterator[tuple[Sides, list[list[int]]]]:
    """Into grids whose xs have one key, and so have their ys. Each pair is in one of them."""
    alike: list[dict[Any, list[int]]] = [{} for _ in sides]
    for found, side in zip(alike, sides, strict=True):
        for k, request in enumerate(side):
            found.setdefault(key(request), []).append(k)
    for first, xs in enumerate(alike[0].values()):
        for ys in list(alike[-1].values())[first if len(sides) == 1 else 0 :]:
            chosen = [(0, xs)] if ys is xs else [(0, xs), (-1, ys)]
            yield (
                [[sides[side][k] for k in own] for side, own in chosen],
                [[places[side][k] for k in own] for side, own in chosen],
            )


def _present(request: Request) -> bytes:
    return np.packbits(np.isnan(request.data)).tobytes()


def _each(change: Callable[..., Request], sides: Sides, *rows: Indices) -> Sides:
    return [[change(request, *rows) for request in side] for side in sides]


def _on_rows(request: Request, rows: Indices) -> Request:
    sigma = request.sigma
    if isinstance(sigma, np.ndarray | list) and np.shape(sigma) == (len(request.data), 1):
        sigma = np.asarray(sigma)[rows]
    return request._replace(data=request.data[rows], sigma=sigma)


def _differenced(sides: Sides, structure: Structure) -> tuple[Sides, Structure]:
    """Each row less the one before it, of the same subject. Categories stay as they are."""
    rows = len(sides[0][0].data)
    subjects = (
        structure.subjects if structure.subjects and structure.subjects.mostly_repeat else None
    )
    series = structure.groups or subjects or Grouping.stretches(rows, 1)
    later, earlier = np.delete(series.order, series.starts), np.roll(series.order, 1)
    earlier = np.delete(earlier, series.starts)[later.argsort()]
    if len(later := np.sort(later)) < _FEWEST_ROWS:
        raise ValueError(f"difference leaves {len(later)} of {rows} rows, and a score needs 2")

    def steps(X: Rows) -> Floats:
        return np.asarray(np.asarray(X[later], np.float64) - np.asarray(X[earlier]) * is_graded(X))

    def of_request(request: Request) -> Request:
        if (reads := kind_of(request.kernel).reads) == "matrix":
            raise ValueError("a precomputed kernel has no differences; take them before it")
        kept = _on_rows(request, later)
        return kept if reads == "labels" else kept._replace(data=steps(request.data))

    given = None if structure.given is None else steps(structure.given)
    return _each(of_request, sides), structure.take(later)._replace(given=given, keys={})


def _cells_or_fit(structure: Structure) -> Grouping | Confounders | None:
    """Given columns of few values split the rows into cells, which is exact. Others are fitted."""
    if (given := structure.given) is None:
        return None
    codes = np.zeros(len(given), np.intp)
    for column in given.T:
        codes = np.unique(codes * len(given) + np.unique_inverse(column)[1], return_inverse=True)[1]
    cells = Grouping(codes, structure.given_name)
    if is_graded(given).any():
        suffice = len(cells) <= max(len(given) / _ROWS_IN_A_CELL, 1)
    else:
        suffice = int((cells.sizes == 1).sum()) <= len(given) / 4
    return cells if suffice else Confounders(given, structure.given_name)


def _adjusted(request: Request, aside: Grouping | Confounders) -> Request:
    """Less what is explained of its mean. A user's function may need the values themselves."""
    if callable(request.kernel) or kind_of(request.kernel).reads != "numbers":
        return request
    data, graded = np.array(request.data, np.float64), is_graded(request.data)
    if graded.any():
        before = data[:, graded]
        unit = binary_unit(ordinary := tamed(before))
        left = before - aside.fitted(ordinary / unit) * unit
        data[:, graded] = np.where(np.ptp(left, axis=0) > 1e-9 * np.ptp(before, axis=0), left, 0.0)
    return request._replace(data=data)
