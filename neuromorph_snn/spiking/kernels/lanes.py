"""A numba type for one SIMD register of float32, with arithmetic and comparisons.

Channels are few and time is sequential, which defeats the compiler's own vectoriser. With this
type a kernel reads like scalar code, and works on `LANES` channels at once.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils, codegen, config
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

_FEATURES = vars(config)["CPU_FEATURES"]
if _FEATURES is None:
    _FEATURES = codegen.get_host_cpu_features()
LANES = 16 if "+avx512f" in _FEATURES else 8
# Holds one bit for each lane.
MASK = np.uint16 if LANES == 16 else np.uint8

_jit: Callable[..., Any] = njit
kernel = _jit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
inlined = _jit(
    forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)
intrinsic: Callable[..., Any] = extending.intrinsic

_FLOATS, _INTEGERS, _FLAGS = (
    ir.VectorType(element, LANES) for element in (ir.FloatType(), ir.IntType(32), ir.IntType(1))
)
_ZERO, _ONE = _FLOATS([0.0] * LANES), _FLOATS([1.0] * LANES)


class Lanes(types.Type):
    """`LANES` float32 values."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a number fills all lanes."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind != _lanes:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_ZERO, number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))
        vectors.append(value)
    return vectors


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Give a binary operator a meaning where at least one side is `Lanes`."""
    type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *kinds)(lambda *call: emit(call[1], *_operands(*call)))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), _ONE, _ZERO)


for _name, _emit in {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
}.items():
    _define(getattr(operator, _name), _emit)
    _define(getattr(operator, "i" + _name), _emit)
for _name, _sign in {"gt": ">", "ge": ">=", "lt": "<", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_sign))


def _lanewise(emit: Callable[..., Any], *kinds: Any, result: Any = _lanes) -> Any:
    return result(*kinds), lambda *call: emit(call[1], *_operands(*call))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _flags(builder: Any, x: Any) -> Any:
    return builder.fcmp_ordered("!=", x, _ZERO)


@intrinsic
def fill(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _lanewise(lambda builder, x: x, number)


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `condition` is not 0, else `no`. Comparisons give 0 or 1."""
    return _lanewise(lambda b, c, x, y: b.select(_flags(b, c), x, y), condition, yes, no)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c`` in one instruction."""
    name = f"llvm.fmuladd.v{LANES}f32"
    return _lanewise(lambda builder, *values: _call(builder, name, _FLOATS, *values), a, b, c)


@intrinsic
def total(typing: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, x: Any) -> Any:
        for level in range(LANES.bit_length() - 1):
            partner = _INTEGERS([lane ^ 1 << level for lane in range(LANES)])
            x = builder.fadd(x, builder.shuffle_vector(x, x, partner))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _lanewise(emit, x, result=types.float32)


@intrinsic
def pack(typing: Any, x: Any) -> Any:
    """One bit for each lane that is not 0."""
    result = types.Integer(f"uint{LANES}")
    return _lanewise(lambda b, x: b.bitcast(_flags(b, x), ir.IntType(LANES)), x, result=result)


@intrinsic
def unpack(typing: Any, mask: Any) -> Any:
    """The zeros and ones that `pack` made `mask` from."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.bitcast(values[0], _FLAGS), _ONE, _ZERO)

    return _lanes(mask), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest bit that is set in an integer other than 0."""
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def _power_of_two(typing: Any, whole: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        exponent = builder.add(builder.fptosi(x, _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(exponent, _INTEGERS([23] * LANES)), _FLOATS)

    return _lanewise(emit, whole)


@inlined
def exp(x: Any) -> Any:
    """e to the power x, for x up to 88. It levels off at 1e-13, to keep products from underflow."""
    x = where(x > -30, x, -30)
    # Adding 1.5 * 2**23 rounds to a whole number.
    whole = fma(x, 1.442695041, 12582912.0) - 12582912.0
    rest = fma(whole, 2.12194440e-4, fma(whole, -0.693359375, x))
    series = fill(1 / 5040)
    for coefficient in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = fma(series, rest, coefficient)
    return series * _power_of_two(whole)


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: Any, owner: Any) -> Any:
    strides = [cgutils.intp_t(4 * LANES)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, _FLOATS.as_pointer())
    populate_array(array, data, shape, strides, strides[-1], owner)
    context.nrt.incref(builder, kind, array._getvalue())
    return array._getvalue()


@intrinsic
def as_lanes(typing: Any, array: Any) -> Any:
    """View a contiguous float32 array of shape (..., n) as `Lanes` of shape (..., n / LANES)."""
    if array.dtype != types.float32 or array.layout != "C":
        return None
    kind = types.Array(_lanes, array.ndim, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        *shape, width = cgutils.unpack_tuple(builder, source.shape)
        shape.append(builder.udiv(width, width.type(LANES)))
        return _array(context, builder, kind, source.data, shape, source.meminfo)

    return kind(array), emit


@kernel
def scratch(rows: int, columns: int) -> np.ndarray:
    """An unset float32 array that starts on a cache line, which numba's own need not."""
    block = np.empty(rows * columns + 16, np.float32)
    skip = -np.int64(block.ctypes.data) % 64 // 4
    return block[skip : skip + rows * columns].reshape(rows, columns)


@intrinsic(prefer_literal=True)
def registers(typing: Any, count: Any) -> Any:
    """An unset array of a constant number of `Lanes`, which the compiler keeps in registers."""
    kind = types.Array(_lanes, 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, count.literal_value))
        return _array(context, builder, kind, data, [cgutils.intp_t(count.literal_value)], None)

    return kind(count), emit
