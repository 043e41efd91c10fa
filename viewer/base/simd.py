"""Eight floats as one value inside kernels, for loops that LLVM will not vectorise by itself.

Lanes do arithmetic with each other and with numbers. They live in C-ordered float32 or float64 arrays, where row k is
the kth eight numbers. Comparisons give a *mask*: an integer with a bit for each lane.

`loader` and `splatter` make lanes of other widths, up to 64. LLVM divides those among the widest registers that the
processor has, so the same code suits AVX-512, AVX2 and Arm.

The operations that kernels use are listed at the end of the file. Each is a Numba intrinsic, which emits LLVM
instructions in place of a call. The functions that emit them get each argument as a pair: its LLVM value and its
Numba type.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from viewer.base.arrays import Array
from viewer.base.memory import aligned_empty

WIDTH = 8
_INT = ir.IntType(32)


class Lanes(Protocol):
    """What the type checker knows of lanes. To Numba they are a `LanesType`."""

    def __add__(self, other: "Lanes | float") -> "Lanes": ...
    def __sub__(self, other: "Lanes | float") -> "Lanes": ...
    def __rsub__(self, other: float) -> "Lanes": ...
    def __neg__(self) -> "Lanes": ...
    def __mul__(self, other: "Lanes | float") -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float") -> "Lanes": ...
    def __rtruediv__(self, other: float) -> "Lanes": ...
    def __getitem__(self, lane: int) -> float: ...


def aligned_rows(count: int, dtype: DTypeLike) -> Array:
    """An empty (count, WIDTH) array that starts on a cache line."""
    return aligned_empty((count, WIDTH), dtype)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any, width: int = WIDTH) -> None:
        self.number = number
        self.width = width
        super().__init__(f"Lanes({number} x {width})")


def _vector_type(kind: LanesType) -> Any:
    return ir.VectorType(ir.FloatType() if kind.number == types.float32 else ir.DoubleType(), kind.width)


SINGLES = LanesType(types.float32)
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector_type(kind)))


def _lanes_among(*kinds: Any) -> Any:
    """The type of lanes that an operation works in: that of its first lanes, or else of its first array."""
    for kind in kinds:
        if isinstance(kind, LanesType):
            return kind
    for kind in kinds:
        if isinstance(kind, types.Array):
            return LanesType(kind.dtype)
    return SINGLES


def primitive(result: Any, arity: int, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose body is `emit(context, builder, *(value, type) pairs)`.

    `result` is a Numba type, or a function that finds one from the type of the lanes, or None for that type itself.
    """

    def typed(*argument_types: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return emit(context, builder, *zip(values, argument_types, strict=True))

        lanes = _lanes_among(*argument_types)
        if result is None:
            result_type = lanes
        elif isinstance(result, types.Type):
            result_type = result
        else:
            result_type = result(lanes)
        return result_type(*argument_types), generate

    # Numba reads the number of arguments from the function's signature, so `*arguments` will not do.
    by_arity = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
    return intrinsic(by_arity[arity - 1])


def _vectors(context: Any, builder: Any, *operands: Any) -> list[Any]:
    """Lanes as they are, and a number in every lane."""
    lanes = _lanes_among(*(kind for _, kind in operands))
    return [
        _broadcast(context, builder, (value, kind), lanes) if isinstance(kind, types.Number) else value
        for value, kind in operands
    ]


def _broadcast(context: Any, builder: Any, number: Any, lanes: LanesType) -> Any:
    converted = context.cast(builder, *number, lanes.number)
    in_first_lane = builder.insert_element(_vector_type(lanes)(None), converted, _INT(0))
    return shuffled(builder, in_first_lane, [0] * lanes.width)


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


def address_of(context: Any, builder: Any, array: Any, index: Any, unit: Any = None) -> Any:
    """A pointer into an array. The index counts the array's elements, or values of the LLVM type `unit`."""
    array_value, array_type = array
    assert array_type.layout == "C"
    data = context.make_array(array_type)(context, builder, array_value).data
    start = builder.bitcast(data, unit.as_pointer()) if unit else data
    return builder.gep(start, [context.cast(builder, *index, types.intp)])


def _row(context: Any, builder: Any, array: Any, row: Any, width: int) -> Any:
    _, array_type = array
    assert array_type.dtype in (types.float32, types.float64)
    return address_of(context, builder, array, row, _vector_type(LanesType(array_type.dtype, width)))


def loader(width: int) -> Callable[[Array, int], Lanes]:
    """`load` for lanes of any width. Row k of an array is then its kth run of that many numbers."""

    def emit(context: Any, builder: Any, array: Any, row: Any) -> Any:
        return builder.load(_row(context, builder, array, row, width), align=4)

    return cast(Callable[[Array, int], Lanes], primitive(lambda lanes: LanesType(lanes.number, width), 2, emit))


def splatter(width: int) -> Callable[[float], Lanes]:
    """`splat` for lanes of any width."""
    lanes = LanesType(types.float32, width)
    return cast(Callable[[float], Lanes], primitive(lanes, 1, partial(_broadcast, lanes=lanes)))


def _store(context: Any, builder: Any, array: Any, row: Any, lanes: Any) -> Any:
    _, vector = _vectors(context, builder, array, lanes)
    builder.store(vector, _row(context, builder, array, row, vector.type.count), align=4)
    return context.get_dummy_value()


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _prefetch(context: Any, builder: Any, array: Any, place: Any) -> Any:
    address = builder.bitcast(address_of(context, builder, array, place), cgutils.voidptr_t)
    for_reading = _INT(0)
    into_every_level = _INT(3)
    data_cache = _INT(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_every_level, data_cache)
    return context.get_dummy_value()


def _from_llvm(name: str, arity: int = 1) -> Any:
    def emit(context: Any, builder: Any, *operands: Any) -> Any:
        lanes = _lanes_among(*(kind for _, kind in operands))
        full_name = f"llvm.{name}.v{lanes.width}f{lanes.number.bitwidth}"
        return _call(builder, full_name, _vector_type(lanes), *_vectors(context, builder, *operands))

    return primitive(None, arity, emit)


def _conversion(number: Any, instruction: str) -> Any:
    def converted(lanes: LanesType) -> LanesType:
        return LanesType(number, lanes.width)

    def emit(_context: Any, builder: Any, lanes: Any) -> Any:
        vector, kind = lanes
        return getattr(builder, instruction)(vector, _vector_type(converted(kind)))

    return primitive(converted, 1, emit)


def _blend(context: Any, builder: Any, mask: Any, *options: Any) -> Any:
    chosen, otherwise = _vectors(context, builder, *options)
    width = chosen.type.count
    bits = builder.bitcast(builder.trunc(mask[0], ir.IntType(width)), ir.VectorType(ir.IntType(1), width))
    return builder.select(bits, chosen, otherwise)


def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _half_maxima(_context: Any, builder: Any, lanes: Any) -> Any:
    pairs = larger(builder, lanes[0], shuffled(builder, lanes[0], [1, 0, 3, 2, 5, 4, 7, 6]))
    return larger(builder, pairs, shuffled(builder, pairs, [2, 3, 0, 1, 6, 7, 4, 5]))


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Combine the two halves of the lanes, again and again, until one number is left."""

    def emit(_context: Any, builder: Any, lanes: Any) -> Any:
        vector, _ = lanes
        while vector.type.count > 1:
            places = list(range(vector.type.count))
            half = len(places) // 2
            vector = combine(
                builder, shuffled(builder, vector, places[:half]), shuffled(builder, vector, places[half:])
            )
        return builder.extract_element(vector, _INT(0))

    return primitive(lambda lanes: lanes.number, 1, emit)


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    return primitive(result, 2, lambda context, builder, *pair: emit(builder, *_vectors(context, builder, *pair)))


def _comparison(symbol: str) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(symbol, a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(emit, types.int64)


def _as_operator(symbol: Any, implementation: Any) -> None:
    """Give a Python operator a meaning in kernels wherever either operand is lanes."""

    def select(a, b):  # type: ignore[no-untyped-def]  # Numba wants the same signature as the lambda's
        if LanesType not in (type(a), type(b)):
            return None
        return lambda a, b: implementation(a, b)

    overload(symbol)(select)


_Operand = Lanes | float
_Unary = Callable[[Lanes], Lanes]
_Binary = Callable[[Lanes, _Operand], Lanes]
_Comparison = Callable[[_Operand, _Operand], int]

#: A number in every float32 lane.
splat = splatter(WIDTH)
load = loader(WIDTH)
store = cast(Callable[[Array, int, _Operand], None], primitive(types.none, 3, _store))
#: Start to fetch an array's nth number or record into the cache. It need not exist.
prefetch = cast(Callable[[Array, int], None], primitive(types.none, 2, _prefetch))
#: Float64 lanes rounded to float32.
to_float32 = cast(_Unary, _conversion(types.float32, "fptrunc"))
to_float64 = cast(_Unary, _conversion(types.float64, "fpext"))
magnitude = cast(_Unary, _from_llvm("fabs"))
sqrt = cast(_Unary, _from_llvm("sqrt"))
floor = cast(_Unary, _from_llvm("floor"))
#: `a * b + c`. Some processors round it once and others twice, so nothing may depend on its last bit.
multiply_add = cast(Callable[[Lanes, _Operand, _Operand], Lanes], _from_llvm("fmuladd", 3))
#: As on x86, these two give the second operand where either is NaN.
minimum = cast(_Binary, _lanewise(smaller))
maximum = cast(_Binary, _lanewise(larger))
#: The least and the greatest number in any lane. No lane may be NaN.
least = cast(Callable[[Lanes], float], _reduction(smaller))
greatest = cast(Callable[[Lanes], float], _reduction(larger))
#: One in the lanes where the first is the greater, zero elsewhere.
exceeds = cast(_Binary, _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), a.type)))
less_than = cast(_Comparison, _comparison("<"))
less_equal = cast(_Comparison, _comparison("<="))
#: The first option in the lanes of a mask, and the second elsewhere.
blend = cast(Callable[[int, _Operand, _Operand], Lanes], primitive(None, 3, _blend))
swap_halves = cast(_Unary, primitive(None, 1, lambda _, b, lanes: shuffled(b, lanes[0], [4, 5, 6, 7, 0, 1, 2, 3])))
#: In each lane, the largest number of its half.
half_maxima = cast(_Unary, primitive(None, 1, _half_maxima))
#: The place of the lowest set bit of an integer that is not zero.
lowest_bit = cast(Callable[[int], int], primitive(types.int64, 1, lambda _, b, bits: b.cttz(bits[0], ir.IntType(1)(1))))
bit_count = cast(Callable[[int], int], primitive(types.int64, 1, lambda _, b, bits: b.ctpop(bits[0])))

_as_operator(operator.add, _lanewise(lambda builder, a, b: builder.fadd(a, b)))
_as_operator(operator.sub, _lanewise(lambda builder, a, b: builder.fsub(a, b)))
_as_operator(operator.mul, _lanewise(lambda builder, a, b: builder.fmul(a, b)))
_as_operator(operator.truediv, _lanewise(lambda builder, a, b: builder.fdiv(a, b)))
overload(operator.neg)(lambda lanes: (lambda lanes: lanes * -1.0) if isinstance(lanes, LanesType) else None)
_as_operator(
    operator.getitem,
    intrinsic(lambda _, lanes, at: (lanes.number(lanes, at), lambda _, b, __, given: b.extract_element(*given))),
)
