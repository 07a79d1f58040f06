"""The Triton programs. Each reads rows in C order and computes in float64.

A `FORM` is a profile without its rate. The rate is read from memory, since it changes with the
data and a plain argument would be rounded to float32.
"""

import triton
import triton.language as tl

from kernelsweep.backends import formulas
from kernelsweep.backends.evaluation import compiled_by

# How a pane gets its bases: by summing over the columns, or from products that it already holds.
PRODUCTS, SQUARED_GAPS, GAPS, HELD, FROM_HELD = map(tl.constexpr, range(5))
_CANCELLED = tl.constexpr(formulas.CANCELLED)


@triton.jit
def _maximum(values: tl.tensor, bound: tl.constexpr) -> tl.tensor:
    return tl.where(values > bound, values, bound)


@triton.jit
def _minimum(values: tl.tensor, bound: tl.constexpr) -> tl.tensor:
    return tl.where(values < bound, values, bound)


@triton.jit
def _where_below(
    values: tl.tensor, bound: tl.constexpr, then: tl.tensor, otherwise: tl.tensor
) -> tl.tensor:
    return tl.where(values < bound, then, otherwise)


@triton.jit
def _into_exponent(values: tl.tensor) -> tl.tensor:
    return (values.to(tl.int64, bitcast=True) << 52).to(tl.float64, bitcast=True)


_value_of = compiled_by(
    triton.jit,
    tl.constexpr,
    tl=tl,
    Vector=tl.tensor,
    maximum=_maximum,
    minimum=_minimum,
    where_below=_where_below,
    into_exponent=_into_exponent,
)["value_of"]


@triton.jit
def _term(left: tl.tensor, right: tl.tensor, TERMS: tl.constexpr) -> tl.tensor:
    if TERMS == PRODUCTS:
        term = left * right
    elif TERMS == GAPS:
        term = tl.abs(left - right)
    else:
        term = (left - right) * (left - right)
    return term


@triton.jit
def _value(base: tl.tensor, rate: tl.tensor, ROOTED: tl.constexpr, FORM: tl.constexpr) -> tl.tensor:
    if ROOTED:
        base = tl.sqrt(base)
    return _value_of(base, FORM[0], rate, FORM[1], FORM[2], FORM[3])


@triton.jit
def _summed(
    lefts: tl.tensor, rights: tl.tensor, columns: tl.tensor, TERMS: tl.constexpr
) -> tl.tensor:
    """The bases of a block, from pointers to the starts of its rows."""
    bases = _term(tl.load(lefts), tl.load(rights), TERMS)
    for k in range(1, columns):
        bases += _term(tl.load(lefts + k), tl.load(rights + k), TERMS)
    return bases


@triton.jit(do_not_specialize=["height", "width", "columns", "diagonal"])
def fill_pane(
    out: tl.tensor,
    left: tl.tensor,
    right: tl.tensor,
    left_norms: tl.tensor,
    right_norms: tl.tensor,
    rate: tl.tensor,
    left_offsets: tl.tensor,
    right_offsets: tl.tensor,
    by_row: tl.tensor,
    by_column: tl.tensor,
    squares: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    columns: tl.tensor,
    diagonal: tl.tensor,
    TERMS: tl.constexpr,
    ROOTED: tl.constexpr,
    FORM: tl.constexpr,
    SUMS: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
) -> None:
    """One block of a pane's values, with zeros where j − i ≤ `diagonal`.

    With `SUMS` they are residuals, and the block leaves its own part of each of their sums.
    """
    across, down = tl.program_id(0), tl.program_id(1)
    i, j = down * DOWN + tl.arange(0, DOWN), across * ACROSS + tl.arange(0, ACROSS)
    inside = (i < height)[:, None] & (j < width)[None, :]
    wanted = inside & (j[None, :] - i[:, None] > diagonal)
    a = tl.minimum(i, height - 1).to(tl.int64)[:, None]
    b = tl.minimum(j, width - 1).to(tl.int64)[None, :]
    places = out + i.to(tl.int64)[:, None] * width + j[None, :]
    if TERMS < HELD:
        bases = _summed(left + a * columns, right + b * columns, columns, TERMS)
    else:
        bases = tl.load(places, inside, 0.0)
    if TERMS == FROM_HELD:
        both = tl.load(left_norms + a) + tl.load(right_norms + b)
        bases = both - 2 * bases
        doubtful = wanted & (bases <= both * _CANCELLED)
        if tl.max(doubtful.to(tl.int32)) > 0:
            exact = _summed(left + a * columns, right + b * columns, columns, SQUARED_GAPS)
            bases = tl.where(doubtful, exact, bases)
    values = _value(bases, tl.load(rate), ROOTED, FORM)
    if SUMS:
        values -= tl.load(left_offsets + a) + tl.load(right_offsets + b)
    values = tl.where(wanted, values, 0.0)
    tl.store(places, values, inside)
    if SUMS:
        tl.store(by_row + across * height + i, tl.sum(values, 1), i < height)
        tl.store(by_column + down * width + j, tl.sum(values, 0), j < width)
        tl.store(squares + down * tl.num_programs(0) + across, tl.sum(values * values))


@triton.jit
def _held(points: tl.tensor, rows: tl.tensor, COLUMNS: tl.constexpr) -> tl.tuple:
    """Each column of these rows, which then stays in registers."""
    held = (tl.load(points + rows * COLUMNS),)  # type: tuple[tl.tensor, ...]
    for k in tl.static_range(1, COLUMNS):
        held += (tl.load(points + rows * COLUMNS + k),)
    return held


@triton.jit
def _bases(held: tl.tuple, row: tl.tensor, COLUMNS: tl.constexpr, TERMS: tl.constexpr) -> tl.tensor:
    bases = _term(held[0], tl.load(row), TERMS)
    for k in tl.static_range(1, COLUMNS):
        bases += _term(held[k], tl.load(row + k), TERMS)
    return bases


@triton.jit(do_not_specialize=["top", "bottom", "left", "right"])
def walk_pair(
    x: tl.tensor,
    y: tl.tensor,
    x_rate: tl.tensor,
    y_rate: tl.tensor,
    x_offsets: tl.tensor,
    y_offsets: tl.tensor,
    by_row: tl.tensor,
    by_column: tl.tensor,
    totals: tl.tensor,
    top: tl.tensor,
    bottom: tl.tensor,
    left: tl.tensor,
    right: tl.tensor,
    X_COLUMNS: tl.constexpr,
    X_TERMS: tl.constexpr,
    X_ROOTED: tl.constexpr,
    X_FORM: tl.constexpr,
    Y_COLUMNS: tl.constexpr,
    Y_TERMS: tl.constexpr,
    Y_ROOTED: tl.constexpr,
    Y_FORM: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
) -> None:
    """The sums of two residuals over one block of a pane, with no entry ever in memory.

    One warp holds the block's rows and passes along its columns, so a column's sum needs no
    shared memory. Each block writes sums of its own: atomic additions would vary from run to run.
    """
    down, across = tl.program_id(0), tl.program_id(1)
    first = top + down * DOWN
    start = tl.maximum(left + across * ACROSS, first + 1)
    stop = tl.minimum(left + (across + 1) * ACROSS, right)
    if start < stop:
        i = first + tl.arange(0, DOWN)
        rows, after = tl.minimum(i, bottom - 1).to(tl.int64), tl.where(i < bottom, i, right)
        xs, ys = _held(x, rows, X_COLUMNS), _held(y, rows, Y_COLUMNS)
        x_own, y_own = tl.load(x_offsets + rows), tl.load(y_offsets + rows)
        on_x, on_y = tl.load(x_rate), tl.load(y_rate)
        x_sums = tl.zeros([DOWN], tl.float64)
        y_sums, xx, xy, yy = x_sums, x_sums, x_sums, x_sums
        x_row, y_row = x + start.to(tl.int64) * X_COLUMNS, y + start.to(tl.int64) * Y_COLUMNS
        x_out = by_column + 2 * down * (right - left) - left
        for j in range(start, stop):
            a = _value(_bases(xs, x_row, X_COLUMNS, X_TERMS), on_x, X_ROOTED, X_FORM)
            b = _value(_bases(ys, y_row, Y_COLUMNS, Y_TERMS), on_y, Y_ROOTED, Y_FORM)
            a = tl.where(after < j, a - (x_own + tl.load(x_offsets + j)), 0.0)
            b = tl.where(after < j, b - (y_own + tl.load(y_offsets + j)), 0.0)
            x_sums, y_sums = x_sums + a, y_sums + b
            xx, xy, yy = xx + a * a, xy + a * b, yy + b * b
            tl.store(x_out + j, tl.sum(a))
            tl.store(x_out + (right - left) + j, tl.sum(b))
            x_row, y_row = x_row + X_COLUMNS, y_row + Y_COLUMNS
        places = by_row + 2 * across * (bottom - top) + (i - top)
        tl.store(places, x_sums, i < bottom)
        tl.store(places + (bottom - top), y_sums, i < bottom)
        own = totals + 3 * (across * tl.num_programs(0) + down)
        tl.store(own, tl.sum(xx))
        tl.store(own + 1, tl.sum(xy))
        tl.store(own + 2, tl.sum(yy))


@triton.jit(do_not_specialize=["top", "rows"])
def gather_item(
    fixed: tl.tensor,
    moved: tl.tensor,
    orders: tl.tensor,
    items: tl.tensor,
    out: tl.tensor,
    top: tl.tensor,
    rows: tl.tensor,
    ACROSS: tl.constexpr,
) -> None:
    """One item of `gathered_sums`, for one kernel a side."""
    item = items + 3 * tl.program_id(0).to(tl.int64)
    p, a, b = tl.load(item), tl.load(item + 1), tl.load(item + 2)
    sums = tl.zeros([ACROSS], tl.float64)
    for start in range(top + a + 1, rows, ACROSS):
        j = start + tl.arange(0, ACROSS)
        places = tl.load(orders + p * rows + j, j < rows, 0)
        sums += tl.load(fixed + a * rows + j, j < rows, 0.0) * tl.load(moved + b * rows + places)
    tl.store(out + tl.program_id(0), tl.sum(sums))
