"""Vector operations that kernels can call, for loops that the compiler does not vectorise well.

They emit portable LLVM vector instructions. All arrays are float32 with adjacent columns, and no
offset is checked.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

# Callers omit the first parameter of an intrinsic, which its type stubs do not express.
intrinsic: Callable[..., Any] = extending.intrinsic

_CONFIGURED_FEATURES = config.CPU_FEATURES  # type: ignore[attr-defined]
_CPU_FEATURES = get_host_cpu_features() if _CONFIGURED_FEATURES is None else _CONFIGURED_FEATURES
# The floats in a vector. Without AVX-512, wider vectors would leave too few registers for a tile.
LANES = 16 if "+avx512f" in _CPU_FEATURES else 8
# The part of a product that `multiply_into` keeps in registers.
TILE_ROWS, TILE_COLUMNS = 6, 2 * LANES

_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("contract",)  # Allows fused multiply-add, and no other change of the arithmetic.


class _VectorType(types.Type):
    """`LANES` floats. It supports +, - and *, and a float32 operand is broadcast."""


_VECTOR = _VectorType("simd_vector")
register_model(_VectorType)(partial(models.PrimitiveModel, be_type=_IR_VECTOR))


def _shuffle_lanes(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), lanes)
    return builder.shuffle_vector(first, second, mask)


def _broadcast_scalar(builder: Any, value: Any) -> Any:
    if value.type == _IR_VECTOR:
        return value
    vector = builder.insert_element(_IR_VECTOR(None), value, ir.IntType(32)(0))
    return _shuffle_lanes(builder, vector, vector, [0] * LANES)


def _register_operator(function: Callable[..., object], instruction: str) -> None:
    operand_types = (_VECTOR, _VECTOR), (types.float32, _VECTOR)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = (_broadcast_scalar(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(*operands, flags=_FLAGS)

    type_callable(function)(lambda _: lambda a, b: _VECTOR if (a, b) in operand_types else None)
    for pair in operand_types:
        lower_builtin(function, *pair)(generate)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")


def _get_vector_pointer(context: Any, builder: Any, type_: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(type_)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _IR_VECTOR.as_pointer())


@intrinsic
def load_vector(_: Any, array: Any, offset: Any) -> Any:
    """Return the vector that starts `offset` elements after the first of `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, array, *arguments), align=4)

    return _VECTOR(array, types.intp), generate


@intrinsic
def store_vector(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write `vector` starting `offset` elements after the first of `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _get_vector_pointer(context, builder, array, *arguments[:2])
        builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.intp, _VECTOR), generate


@intrinsic
def compute_square_roots(_: Any, vector: Any) -> Any:
    """Return the square root of each lane of `vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type, name = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, arguments)

    return _VECTOR(_VECTOR), generate


@intrinsic
def transpose_tile(
    _: Any, source: Any, source_start: Any, source_step: Any, target: Any, start: Any, step: Any
) -> Any:
    """Read `LANES` vectors from `source`, and write their transpose to `target`.

    Each array is followed by the offset of its first vector and the step between its vectors.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def list_pointers(type_: Any, array: Any, first: Any, step: Any) -> list[Any]:
            offsets = (builder.add(first, builder.mul(step, step.type(i))) for i in range(LANES))
            return [_get_vector_pointer(context, builder, type_, array, i) for i in offsets]

        rows = [builder.load(row, align=4) for row in list_pointers(source, *arguments[:3])]
        half = LANES // 2
        interleaved = [i // 2 + i % 2 * LANES for i in range(2 * LANES)]
        for _ in range(half.bit_length()):
            rows = [
                _shuffle_lanes(builder, first, second, lanes)
                for first, second in zip(rows[:half], rows[half:], strict=True)
                for lanes in (interleaved[:LANES], interleaved[LANES:])
            ]
        for row, pointer in zip(rows, list_pointers(target, *arguments[3:]), strict=True):
            builder.store(row, pointer, align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate


class _Matrix:
    """Emits the addresses of a two-dimensional array's elements."""

    def __init__(self, context: Any, builder: Any, type_: Any, value: Any) -> None:
        if (type_.ndim, type_.dtype) != (2, types.float32):
            raise TypeError(f"each operand must be a float32 matrix, got {type_}")
        self._builder, self._array = builder, context.make_array(type_)(context, builder, value)
        self.n_rows, self.n_columns = cgutils.unpack_tuple(builder, self._array.shape)

    def get_pointer(self, row: Any, column: Any, type_: Any = _IR_VECTOR) -> Any:
        builder = self._builder
        row_bytes = builder.mul(row, builder.extract_value(self._array.strides, 0))
        first_byte = builder.bitcast(self._array.data, cgutils.voidptr_t)
        row_start = builder.bitcast(builder.gep(first_byte, [row_bytes]), self._array.data.type)
        return builder.bitcast(builder.gep(row_start, [column]), type_.as_pointer())


def _list_tile_indices(builder: Any, start: Any, size: int, step: int, stop: Any) -> list[Any]:
    """Return a tile's indices. At the edge of a matrix they overlap, and repeat the same work."""
    last = builder.sub(stop, stop.type(step))
    indices = (builder.add(start, start.type(offset)) for offset in range(0, size, step))
    return [builder.select(builder.icmp_signed("<", i, last), i, last) for i in indices]


def _emit_shape_check(context: Any, builder: Any, operands: list[_Matrix]) -> None:
    left, right, out = operands
    conditions = (
        builder.icmp_signed("!=", left.n_columns, right.n_rows),
        builder.icmp_signed("!=", right.n_columns, out.n_columns),
        builder.icmp_signed("<", left.n_rows, out.n_rows),
        builder.icmp_signed("<", out.n_columns, cgutils.intp_t(LANES)),
    )
    with cgutils.if_unlikely(builder, reduce(builder.or_, conditions)):
        message = f"the shapes must be (m, k), (k, n) and (m, n), with n at least {LANES}"
        context.call_conv.return_user_exc(builder, ValueError, (message,))


def _emit_tile(builder: Any, operands: list[_Matrix], first_row: Any, first_column: Any) -> None:
    left, right, out = operands
    rows = _list_tile_indices(builder, first_row, TILE_ROWS, 1, out.n_rows)
    columns = _list_tile_indices(builder, first_column, TILE_COLUMNS, LANES, out.n_columns)
    sums = [[cgutils.alloca_once_value(builder, _IR_VECTOR(None)) for _ in columns] for _ in rows]
    with cgutils.for_range(builder, left.n_columns) as loop:
        vectors = [builder.load(right.get_pointer(loop.index, i), align=4) for i in columns]
        for row, row_sums in zip(rows, sums, strict=True):
            scalar = builder.load(left.get_pointer(row, loop.index, _IR_VECTOR.element))
            factor = _broadcast_scalar(builder, scalar)
            for vector, total in zip(vectors, row_sums, strict=True):
                product = builder.fmul(factor, vector, flags=_FLAGS)
                builder.store(builder.fadd(builder.load(total), product, flags=_FLAGS), total)
    for row, row_sums in zip(rows, sums, strict=True):
        for column, total in zip(columns, row_sums, strict=True):
            builder.store(builder.load(total), out.get_pointer(row, column), align=4)


@intrinsic
def multiply_into(_: Any, left: Any, right: Any, out: Any) -> Any:
    """Fill `out`, which has at least `LANES` columns, with the first rows of `left @ right`.

    Unlike BLAS it copies neither operand, so it is faster for small or narrow ones. Each element is
    summed in one fixed order, so a row's result does not depend on the other rows.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pairs = zip(signature.args, arguments, strict=True)
        operands = [_Matrix(context, builder, *pair) for pair in pairs]
        _emit_shape_check(context, builder, operands)
        n_rows, n_columns, index = operands[2].n_rows, operands[2].n_columns, cgutils.intp_t
        with (
            cgutils.for_range_slice(builder, index(0), n_columns, index(TILE_COLUMNS)) as column,
            cgutils.for_range_slice(builder, index(0), n_rows, index(TILE_ROWS)) as row,
        ):
            _emit_tile(builder, operands, row[0], column[0])

    return types.void(left, right, out), generate
