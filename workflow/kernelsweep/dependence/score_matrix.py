"""Every array against every other, with each kernel built once."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.errors import CollapsedKernelWarning, MissingValueError
from kernelsweep.common.indexes import require_aligned
from kernelsweep.common.named_layers import Arrays, Layers, as_layers, pooled, sequences_in
from kernelsweep.common.tokens import MASK
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.dependence.inference.design import Designer
from kernelsweep.dependence.inference.intervals import LEVEL, with_intervals
from kernelsweep.dependence.measures import collapses, score_or_reason
from kernelsweep.dependence.question import Question, Structure
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.rescaling import in_range
from kernelsweep.kernels.resolver import (
    KernelLike,
    Request,
    RuleOptions,
    SigmaLike,
    kernel_input,
    kind_of,
    resolve,
)

if TYPE_CHECKING:
    import pandas as pd


@public
def cka_matrix(
    xs: Arrays,
    ys: Arrays | None = None,
    *,
    mask: ArrayLike | None = None,
    mask_y: ArrayLike | None = None,
    kernel: KernelLike | Mapping[str, KernelLike] = "linear",
    unbiased: bool = True,
    interval: bool = False,
    exchangeable: bool = False,
    sigma: SigmaLike = None,
    percent: float | None = None,
    per_dimension: bool = False,
    convention: str = "distance",
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> "pd.DataFrame":
    """The CKA of each of some arrays, such as a network's layers, with each of some others.

    Parameters
    ----------
    xs : mapping or tuple of arrays
        Each has a row for each sample, and any further shape. The linear kernel reads
        memory-mapped ones a piece at a time. A model's `hidden_states` are such a tuple.
    ys : mapping or tuple of arrays
        The others; by default, `xs`.
    mask : array-like
        For each sample, 1 for each real token and 0 for padding; by default, an `attention_mask`
        among the arrays. Sequences then count by their mean over the real tokens.
    mask_y : array-like
        The mask of `ys`, where it differs.
    kernel : str, function or mapping
        One kernel for all arrays, or one for each key, such as "delta" for labels.
    interval : bool
        Add each score's 95% interval, as nested lists in `.attrs["low"]` and `.attrs["high"]`.
    ...

    Returns
    -------
    DataFrame
        `xs` run down and `ys` across. An undefined score is NaN, and `.attrs["undefined"]` maps
        its (row, column) to the reason. `.attrs["collapsed"]` likewise has the scores of a kernel
        that is far too narrow or too wide. `.attrs["notes"]` says what was pooled or left out.

    Examples
    --------
    >>> first = np.random.default_rng(0).normal(size=(200, 8))
    >>> ks.cka_matrix({"first": first, "relu": np.maximum(first, 0)}).round(2).values.tolist()
    [[1.0, 0.72], [0.72, 1.0]]
    """
    given = [xs] if ys is None else [xs, ys]
    sides = list(map(as_layers, given))
    with using(device, *(array for side in sides for array in side.values())):
        _pool_sides(sides, given, [mask, mask_y])
        require_aligned({repr(key): array for side in sides for key, array in side.items()})
        requests, faults = zip(*(_requests(side, kernel, sigma) for side in sides), strict=True)
        rule = RuleOptions(percent, per_dimension, convention, seed=seed)
        asked = [request for side in requests for request in side.values()]
        operands = list(map(in_range, resolve(asked, parameters, rule)))
        grid = Grid(operands[: len(requests[0])], operands[len(requests[0]) :])
        if (rows := grid.common_rows()) < FEWEST_UNBIASED_ROWS and unbiased:
            raise ValueError(f"unbiased measures need at least 4 rows, and there are {rows}")
        if interval and not unbiased:
            raise ValueError("only unbiased CKA has an interval")
        if interval:
            question = Question(grid, Structure(), [each.data for each in operands], [], [])
            found, ends = with_intervals(grid, Designer(question, False, exchangeable), LEVEL)
        else:
            [found] = inner_products([grid])
    products, measure = found.values.tolist(), "cka" + "_unbiased" * unbiased
    down, across = list(requests[0]), list(requests[-1])
    scores, undefined = np.empty((len(down), len(across))), {}
    collapsed, widths = {}, grid.widths
    for i, j in np.ndindex(scores.shape):
        names = grid.xs[i].name, grid.across[j].name
        scores[i, j], reason = score_or_reason(measure, products[i][j], rows, names)
        if reason:
            undefined[down[i], across[j]] = reason
        elif note := collapses(products[i][j], rows, names, (widths[i], widths[j - len(across)])):
            collapsed[down[i], across[j]] = note
    if collapsed:
        notes = dict.fromkeys(part for note in collapsed.values() for part in note.split("; "))
        warnings.warn("; ".join(list(notes)[:6]), CollapsedKernelWarning, stacklevel=3)

    import pandas as pd

    def framed(values: Any) -> pd.DataFrame:
        return pd.DataFrame(values, down, across).reindex(list(sides[0]), columns=list(sides[-1]))

    undefined |= {(x, y): fault for x, fault in faults[0].items() for y in sides[-1]}
    undefined |= {(x, y): fault for y, fault in faults[-1].items() for x in sides[0]}
    table = framed(scores)
    table.attrs = {
        "undefined": undefined,
        "collapsed": collapsed,
        "notes": list(dict.fromkeys(note for side in sides for note in side.notes)),
        "networks": [sides[0].name, sides[-1].name],
        "measure": measure,
        "kernel": _commonest_kernel(asked),
    }
    for k, end in enumerate(("low", "high") if interval else ()):
        table.attrs[end] = framed(ends[..., k]).to_numpy().tolist()
    return table


def _pool_sides(sides: list[Layers], given: list[Arrays], masks: list[Any]) -> None:
    """In place. Two networks that read the same tokens need only one mask between them."""
    found = []
    for side, mask, name in zip(sides, masks, ("mask", "mask_y"), strict=False):
        found.append(
            (mask, name) if mask is not None else (side[MASK], MASK) if MASK in side else None
        )
    for k, side in enumerate(sides):
        if mask := found[k] or found[-1 - k]:
            sides[k] = pooled(side, *mask)
        if flat := sequences_in(sides[k]):
            note = f"flattened for each sample, with any padding: {flat}."
            sides[k].notes.append(note)
            if mask or isinstance(given[k], tuple | list):
                advice = "The mask has another shape." if mask else "For tokens, give `mask`."
                warnings.warn(f"{note} {advice}", stacklevel=4)


def _requests(
    layers: Layers, kernel: KernelLike | Mapping[str, KernelLike], sigma: SigmaLike
) -> tuple[dict[Any, Request], dict[Any, str]]:
    """A layer that lacks values must not stop the others, so it gives its fault instead."""
    requests, faults = {}, {}
    for key, array in layers.items():
        own = kernel.get(key) if isinstance(kernel, Mapping) else kernel
        if own is None:
            raise ValueError(f"kernel is one name or has one for each array, but lacks {key!r}")
        try:
            requests[key] = Request(repr(key), kernel_input(array, own, repr(key)), own, sigma)
        except MissingValueError as error:
            faults[key] = str(error)
    if not requests:
        raise ValueError(next(iter(faults.values()), "no array is left beside the mask"))
    for fault in list(faults.values())[:3]:
        warnings.warn(f"{fault}, so its scores are NaN", stacklevel=5)
    return requests, faults


def _commonest_kernel(requests: list[Request]) -> str:
    return Counter(kind_of(request.kernel).name for request in requests).most_common(1)[0][0]
