"""Works on eight lanes as two halves of four, such as two points. Every processor makes these moves quickly."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from viewer.base.arrays import Array
from viewer.base.simd import SINGLES, Lanes, LanesType, primitive

Four = tuple[Lanes, Lanes, Lanes, Lanes]


def emit_shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    """The LLVM vector of the lanes that `order` names. Those of `b` are numbered after those of `a`."""
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(order))(order))


def emit_transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose four LLVM vectors as two matrices of 4 × 4, one in each half."""

    def mixed(pair: list[Any], order: list[int]) -> Any:
        return emit_shuffle(builder, pair[0], pair[1], order + [lane + 4 for lane in order])

    pairs = [[mixed(rows[k : k + 2], order) for k in (0, 2)] for order in ([0, 8, 1, 9], [2, 10, 3, 11])]
    return [mixed(pair, order) for pair in pairs for order in ([0, 1, 8, 9], [2, 3, 10, 11])]


def _transposed(context: Any, builder: Any, signature: Any, rows: Any) -> Any:
    return context.make_tuple(builder, signature.return_type, emit_transpose(builder, list(rows)))


def _load_vertices(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, row_type = signature.args
    assert array_type.layout == "C"
    data = context.make_array(array_type)(context, builder, values[0]).data
    row = context.cast(builder, values[1], row_type, types.intp)
    start = builder.gep(data, [builder.mul(row, row.type(9))])
    nine_numbers = ir.VectorType(context.get_value_type(array_type.dtype), 9)
    numbers = builder.load(builder.bitcast(start, nine_numbers.as_pointer()), align=4)
    vertices = [emit_shuffle(builder, numbers, numbers, [x, x + 1, x + 2, x] * 2) for x in (0, 3, 6)]
    return context.make_tuple(builder, signature.return_type, vertices)


def _picking(order: list[int]) -> Callable[[Lanes, Lanes], Lanes]:
    def emit(_context: Any, builder: Any, a: Any, b: Any) -> Any:
        return emit_shuffle(builder, a[0], b[0], order)

    return cast(Callable[[Lanes, Lanes], Lanes], primitive(None, 2, emit))


#: The first halves of two values, side by side.
first_halves = _picking([0, 1, 2, 3, 8, 9, 10, 11])
second_halves = _picking([4, 5, 6, 7, 12, 13, 14, 15])
#: A triangle's three vertices, each as (x, y, z, x) in both halves, from an array of the shape (n, 3, 3).
load_vertices = cast(
    Callable[[Array, int], tuple[Lanes, Lanes, Lanes]],
    intrinsic(lambda _, array, row: (types.UniTuple(LanesType(array.dtype), 3)(array, row), _load_vertices)),
)
#: In each half, lane j of result k is lane k of argument j.
transposed = cast(
    Callable[[Lanes, Lanes, Lanes, Lanes], Four],
    intrinsic(lambda _, a, b, c, d: (types.UniTuple(SINGLES, 4)(a, b, c, d), _transposed)),
)
