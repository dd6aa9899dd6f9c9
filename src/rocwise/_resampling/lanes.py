"""A vector type for Numba kernels: one value for each of a block's resamples.

Arithmetic, comparisons, `np.where`, `np.minimum`, `np.maximum` and `np.sqrt` work on vectors
elementwise, and a scalar operand takes the vector's type. They become LLVM's portable vector
instructions, which it fits to the processor, so nothing depends on automatic vectorisation.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

#: Resamples in a block: as bytes, one cache line.
LANES = CACHE_LINE = 64


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int = LANES) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """`value` as a vector, repeated if it is a scalar."""
    if isinstance(kind, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(blank, scalar, cgutils.int32_t(0))
    zeros = ir.Constant(ir.VectorType(cgutils.int32_t, vector.width), None)
    return builder.shuffle_vector(first, blank, zeros)


def _common(*operands: Any) -> Vector | None:
    """The vector type of the operands, if they have exactly one."""
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Any, emit: Callable[[Any, bool, Any, Any], Any], tests: bool = False) -> None:
    """Give a function of two operands its meaning for vectors. Integers are unsigned."""

    def typer(left: Any, right: Any) -> Vector | None:
        vector = _common(left, right)
        return Vector(types.boolean, vector.width) if vector and tests else vector

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = _common(*signature.args)
        assert vector is not None
        left, right = (
            _spread(context, builder, value, kind, vector)
            for value, kind in zip(operands, signature.args, strict=True)
        )
        return emit(builder, isinstance(vector.dtype, types.Float), left, right)

    type_callable(function)(lambda context: typer)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(lower)


def _instruction(for_floats: str, for_integers: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: getattr(builder, for_floats if real else for_integers)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: (builder.fcmp_ordered if real else builder.icmp_unsigned)(
        symbol, a, b
    )


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: builder.select(
        _comparison(symbol)(builder, real, a, b), a, b
    )


for _name, _instructions in {
    "add": ("fadd", "add"),
    "iadd": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", "udiv"),
    "xor": ("", "xor"),
    "and_": ("", "and_"),
    "or_": ("", "or_"),
    "lshift": ("", "shl"),
    "rshift": ("", "lshr"),
}.items():
    _define(getattr(operator, _name), _instruction(*_instructions))
for _name, _symbol in {"lt": "<", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), tests=True)
_define(np.minimum, _choice("<"))
_define(np.maximum, _choice(">"))


@type_callable(np.where)
def _type_where(context: Any) -> Any:
    return lambda mask, yes, no: _common(yes, no) if isinstance(mask, Vector) else None


@lower_builtin(np.where, Vector, types.Any, types.Any)
def _lower_where(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    yes, no = (
        _spread(context, builder, operands[i], signature.args[i], signature.return_type)
        for i in (1, 2)
    )
    return builder.select(operands[0], yes, no)


@type_callable(np.sqrt)
def _type_sqrt(context: Any) -> Any:
    return lambda values: _common(values)


@lower_builtin(np.sqrt, Vector)
def _lower_sqrt(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    name = f"llvm.sqrt.v{signature.return_type.width}f64"
    return _call(builder, name, operands[0].type, operands)


def _call(builder: Any, name: str, returns: Any, operands: Any) -> Any:
    kind = ir.FunctionType(returns, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _row_pointer(context: Any, builder: Any, signature: Any, operands: Any, vector: Vector) -> Any:
    """The address of a row, in an array whose rows are as wide as the vector."""
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    row = context.cast(builder, operands[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, context.get_value_type(vector).as_pointer()), [row])


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """Row `row` of a C-ordered array that is `width` wide."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, operands, vector), align=1)

    return vector(array, row, width), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        pointer = _row_pointer(context, builder, signature, operands, vector)
        builder.store(operands[2], pointer, align=1)

    return (types.void(array, row, vector), emit) if vector.dtype == array.dtype else None


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to fetch a row of counts that will be read soon."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        pointer = _row_pointer(context, builder, signature, operands, Vector(array.dtype))
        reading_data_to_keep = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        address = builder.bitcast(pointer, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *reading_data_to_keep])

    return types.void(array, row), emit


@intrinsic
def full(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    vector = Vector(types.unliteral(value))

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return _spread(context, builder, operands[0], value, vector)

    return vector(value), emit


@intrinsic
def convert(_: Any, vector: Any, to: Any) -> Any:
    """Booleans or unsigned integers below 2^31, as numbers of a wider type."""
    result = Vector(to.instance_type, vector.width)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        values, target = operands[0], context.get_value_type(result)
        if isinstance(result.dtype, types.Float):
            # Every processor converts signed 32-bit integers in one instruction.
            words = builder.zext(values, ir.VectorType(cgutils.int32_t, vector.width))
            return builder.sitofp(words, target)
        return builder.zext(values, target)

    return result(vector, to), emit


@intrinsic
def split(_: Any, vector: Any, to: Any) -> Any:
    """The same bits, as more and narrower integers."""
    result = Vector(
        to.instance_type, vector.width * vector.dtype.bitwidth // to.instance_type.bitwidth
    )

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.bitcast(operands[0], context.get_value_type(result))

    return result(vector, to), emit


@intrinsic
def add_bytes(_: Any, left: Any, right: Any) -> Any:
    """A sum that stops at 255."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return _call(builder, f"llvm.uadd.sat.v{LANES}i8", operands[0].type, operands)

    return (left(left, right), emit) if left == right == Vector(types.uint8) else None


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.or.v{mask.width}i1", cgutils.bool_t, operands)

    return types.boolean(mask), emit


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A word with a bit for each lane, the first lane's lowest."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.bitcast(operands[0], ir.IntType(LANES))

    return types.uint64(mask), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.cttz(operands[0], cgutils.true_bit)

    return types.int64(word), emit


@intrinsic(prefer_literal=True)
def on_stack(_: Any, shape: Any, dtype: Any) -> Any:
    """An empty array of a constant shape, which lasts until the kernel returns."""
    if not all(isinstance(length, types.IntegerLiteral) for length in shape):
        return None
    lengths = [length.literal_value for length in shape]
    kind = types.Array(dtype.instance_type, len(lengths), "C")

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), math.prod(lengths))
        room.align, model = CACHE_LINE, np.empty(lengths, kind.dtype.name)
        sizes, strides = (
            [cgutils.intp_t(value) for value in own] for own in (model.shape, model.strides)
        )
        array = context.make_array(kind)(context, builder)
        populate_array(array, room, sizes, strides, model.itemsize, meminfo=None)
        return array._getvalue()

    return kind(shape, dtype), emit
