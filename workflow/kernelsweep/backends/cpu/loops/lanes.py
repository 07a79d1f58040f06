"""`Lanes`: a short vector of float64 that compiled loops use like a number.

Spelling out the vectors keeps sums in registers and fixes the order of every addition, which
automatic vectorisation does not. LLVM lowers them to whatever the processor has.
Loaded from a float32 array, it holds twice as many values, and serves for arithmetic only.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

# Those that Numba compiles for. They key its cache, so cached code always has this WIDTH.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Four registers' worth: enough independent work to hide the latency of a multiply-add.
WIDTH = 32 if "+avx512f" in _FEATURES else 16 if "+avx" in _FEATURES else 8

_DOUBLE = ir.DoubleType()
_FLOATS = ir.VectorType(_DOUBLE, WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)

Lanes = Any  # To Python's type checkers; the type exists only inside compiled code.


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, vector: Any) -> None:
        super().__init__(name=f"Lanes({dtype})")
        self.dtype, self.vector = dtype, vector


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType(types.float64, _FLOATS)
_LANES_OF = {
    types.float64: _LANES,
    types.float32: _LanesType(types.float32, ir.VectorType(ir.FloatType(), 2 * WIDTH)),
}


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, indices)


def _elementwise(emit: Callable[..., Any], result: Any = None) -> Any:
    """A compiled function of two operands, each `Lanes` or a number for all lanes."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        lanes = _lanes_among(*signature.args)

        def widen(value: Any, kind: Any) -> Any:
            if kind == lanes:
                return value
            number = context.cast(builder, value, kind, lanes.dtype)
            first = builder.insert_element(lanes.vector(ir.Undefined), number, ir.IntType(32)(0))
            return _pick(builder, first, [0] * lanes.vector.count)

        return emit(builder, *map(widen, operands, signature.args))

    return intrinsic(lambda typing, x, y: ((result or _lanes_among(x, y))(x, y), generate))


def _define_operator(symbol: Any, instruction: str) -> None:
    # "contract" lets a product and a sum fuse; nothing may be reordered.
    apply = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    def select(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if _lanes_among(left, right) else None

    overload(symbol, jit_options={"forceinline": True, "no_cpython_wrapper": True})(select)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _comparison(relation: str) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(relation, left, right), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return _elementwise(emit, types.int64)


maximum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
# Bit k of the result says whether the comparison holds in lane k. NaN compares false.
below = _comparison("<")
at_most = _comparison("<=")


def _unary(name: str) -> Any:
    """LLVM's function of this name, on each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, full_name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.{name}.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values)

    return intrinsic(lambda typing, lanes: (_LANES(lanes), generate))


absolute, root = _unary("fabs"), _unary("sqrt")


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    ]
    item = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(item, _LANES_OF[kinds[0].dtype].vector.as_pointer())


def _is_dense(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype in _LANES_OF)


def _load(typing: Any, array: Any, index: Any) -> Any:
    """The WIDTH values that start at `array[index]`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return (_LANES_OF[array.dtype](array, index), generate) if _is_dense(array) else None


def _store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write WIDTH values from `array[index]` on, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values), align=4)

    return (types.none(array, index, lanes), generate) if _is_dense(array) else None


def _zeros(typing: Any) -> Any:
    return _LANES(), lambda *_: _FLOATS([0.0] * WIDTH)


def _total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, by halves."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, size = values[0], WIDTH
        while size := size // 2:
            low, high = (_pick(builder, vector, range(at, at + size)) for at in (0, size))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), generate


def _keep(typing: Any, lanes: Any, bits: Any, other: Any) -> Any:
    """`lanes` where `bits` has a one, and the number `other` elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask_type = ir.VectorType(ir.IntType(1), WIDTH)
        mask = builder.bitcast(builder.trunc(values[1], ir.IntType(WIDTH)), mask_type)
        first = builder.insert_element(_FLOATS(ir.Undefined), values[2], ir.IntType(32)(0))
        return builder.select(mask, values[0], _pick(builder, first, [0] * WIDTH))

    return _LANES(lanes, types.int64, types.float64), generate


def _into_exponent(typing: Any, lanes: Any) -> Any:
    """Move the lowest bits of each lane into the exponent field."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.shl(builder.bitcast(values[0], _INTEGERS), _INTEGERS([52] * WIDTH))
        return builder.bitcast(bits, _FLOATS)

    return _LANES(lanes), generate


def _count_ones(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


def _pointer(typing: Any, address: Any) -> Any:
    """To the float64 at this address, for `numba.carray`."""
    kind = types.CPointer(types.float64)
    return kind(types.int64), lambda _, b, __, values: b.inttoptr(values[0], _DOUBLE.as_pointer())


pointer = intrinsic(_pointer)
load = intrinsic(_load)
store = intrinsic(_store)
zeros = intrinsic(_zeros)
total = intrinsic(_total)
keep = intrinsic(_keep)
into_exponent = intrinsic(_into_exponent)
count_ones = intrinsic(_count_ones)
