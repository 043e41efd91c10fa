"""Eight float32 lanes as one value inside kernels, for loops that LLVM will not vectorise by itself.

Lanes do arithmetic with each other and with numbers. They live in rows of float32 (n, 8) arrays.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from viewer.base.arrays import Array

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(Protocol):
    def __add__(self, other: "Lanes | float") -> "Lanes": ...
    def __sub__(self, other: "Lanes | float") -> "Lanes": ...
    def __mul__(self, other: "Lanes | float") -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float") -> "Lanes": ...
    def __getitem__(self, lane: int) -> float: ...


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _primitive(result: Any, arity: int, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose body is `emit(context, builder, *(value, type) pairs)`."""

    def typed(*given: Any) -> Any:
        return result(*given), lambda context, builder, _, values: emit(
            context, builder, *zip(values, given, strict=True)
        )

    by_arity = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
    return intrinsic(by_arity[arity - 1])


def _vector(context: Any, builder: Any, operand: Any) -> Any:
    """Lanes as they are, or a number in every lane."""
    value, kind = operand
    if kind == _LANES:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * WIDTH)


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _row(context: Any, builder: Any, array: Any, row: Any) -> Any:
    assert (array[1].dtype, array[1].layout) == (types.float32, "C")
    data = context.make_array(array[1])(context, builder, array[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [context.cast(builder, *row, types.intp)])


def _store(context: Any, builder: Any, array: Any, row: Any, lanes: Any) -> Any:
    builder.store(_vector(context, builder, lanes), _row(context, builder, array, row), align=4)
    return context.get_dummy_value()


def _at_most(_context: Any, builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a[0], b[0]), ir.IntType(WIDTH)), ir.IntType(64))


def _sqrt(_context: Any, builder: Any, lanes: Any) -> Any:
    root = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), "llvm.sqrt.v8f32")
    return builder.call(root, [lanes[0]])


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return _primitive(_LANES, 2, lambda c, builder, a, b: emit(builder, _vector(c, builder, a), _vector(c, builder, b)))


def _as_operator(symbol: Any, implementation: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: implementation(a, b)) if a == _LANES else None)


_Binary = Callable[[Lanes, Lanes | float], Lanes]

splat = cast(Callable[[float], Lanes], _primitive(_LANES, 1, _vector))
load = cast(Callable[[Array, int], Lanes], _primitive(_LANES, 2, lambda c, b, *at: b.load(_row(c, b, *at), align=4)))
store = cast(Callable[[Array, int, Lanes | float], None], _primitive(types.none, 3, _store))
minimum = cast(_Binary, _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)))
maximum = cast(_Binary, _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)))
#: One in the lanes where the first is the greater, zero elsewhere.
exceeds = cast(_Binary, _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR)))
#: A bit for each lane in which the first is no greater than the second.
at_most = cast(Callable[[Lanes, Lanes], int], _primitive(types.int64, 2, _at_most))
#: The place of the lowest set bit of an integer that is not zero.
lowest_bit = cast(
    Callable[[int], int], _primitive(types.int64, 1, lambda _, b, bits: b.cttz(bits[0], ir.IntType(1)(1)))
)
swap_halves = cast(
    Callable[[Lanes], Lanes],
    _primitive(_LANES, 1, lambda _, b, lanes: _shuffled(b, lanes[0], [4, 5, 6, 7, 0, 1, 2, 3])),
)
sqrt = cast(Callable[[Lanes], Lanes], _primitive(_LANES, 1, _sqrt))

_as_operator(operator.add, _lanewise(lambda builder, a, b: builder.fadd(a, b)))
_as_operator(operator.sub, _lanewise(lambda builder, a, b: builder.fsub(a, b)))
_as_operator(operator.mul, _lanewise(lambda builder, a, b: builder.fmul(a, b)))
_as_operator(operator.truediv, _lanewise(lambda builder, a, b: builder.fdiv(a, b)))
_as_operator(operator.getitem, _primitive(types.float32, 2, lambda _, b, lanes, at: b.extract_element(lanes[0], at[0])))
