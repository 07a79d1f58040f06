"""The data stage, for a user's own generator."""

import math
import random
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from kernelsweep.common.arrays import as_array, as_codes, as_finite_rows, as_strings, require_paired
from kernelsweep.common.indexes import require_aligned
from kernelsweep.common.wording import require_choice
from kernelsweep.data.draws import Draw, Side, Strings

_KEYS = ("X", "Y", "x", "y", "ids", "labels", "groups", "given", "mutual_information")


def run(
    generator: Callable[..., Any], name: str, points: list[tuple[int, dict[str, Any]]]
) -> Iterator[Draw]:
    """Each point is a seed and the parameters."""
    for seed, parameters in points:
        # Jobs that fork from one process would otherwise all repeat one global stream.
        random.seed(seed)
        np.random.seed(np.random.SeedSequence(seed).spawn(1)[0].generate_state(4))
        returned = generator(np.random.default_rng(seed), **parameters)
        try:
            yield _as_draw(returned)
        except ValueError as error:
            raise ValueError(f"in what {name} returned: {error}") from None


def _as_draw(returned: Any) -> Draw:
    if isinstance(returned, tuple | list) and len(returned) == 2:
        returned = dict(zip("XY", returned, strict=True))
    if not isinstance(returned, Mapping) or not returned.keys() & {"X", "x"}:
        raise ValueError(
            f"expected (X, Y), or a mapping with X, and not this {type(returned).__name__}"
        )
    for key in returned:
        require_choice("key", key, _KEYS)
    require_aligned(returned)
    x, y = (returned.get(name.upper(), returned.get(name)) for name in "xy")
    sides = [_side(x, "x"), *([] if y is None else [_side(y, "y")])]
    rows, information = len(sides[0].values), returned.get("mutual_information", math.nan)
    require_paired(rows, len(sides[-1].values))
    if not isinstance(information, Real):
        raise ValueError(f"mutual_information must be one number, not {information!r}")
    ids, labels, groups = (
        _texts(returned.get(key), key, rows) for key in ("ids", "labels", "groups")
    )
    given = None if returned.get("given") is None else _side(returned["given"], "z")
    require_paired(rows, len((given or sides[0]).values), ("X", "given"))
    y_side = None if y is None else sides[1]
    return Draw(sides[0], y_side, ids, labels, groups, float(information), given=given)


def _side(data: Any, prefix: str) -> Side:
    """A DataFrame keeps its names, and text becomes a category, as in a file."""
    if hasattr(data, "columns"):
        return Side.of_columns(
            {str(name): _column(data[name], repr(name)) for name in data.columns}
        )
    if np.ndim(data) == 1:
        return Side.of_columns({f"{prefix}1": _column(data, prefix.upper())})
    return Side.numbered(as_finite_rows(data, prefix.upper()), prefix)


def _column(data: Any, name: str) -> Any:
    values = as_array(data, name)
    if values.dtype.kind in "US" or (
        values.dtype == object and any(isinstance(v, str) for v in values)
    ):
        as_codes(values, name)  # Refuses a missing label.
        return as_strings(list(map(str, values)))
    return as_finite_rows(data, name)


def _texts(data: Any, key: str, rows: int) -> Strings | None:
    if data is None:
        return None
    if np.shape(data) not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{key} needs one value for each of X's {rows} rows, not the shape {np.shape(data)}"
        )
    as_codes(data, key)
    return as_strings(list(map(str, as_array(data).ravel())))
