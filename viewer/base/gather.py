"""Gather and scatter: lanes from scattered places in memory, and back.

Four neighbouring words move at a time, and are then transposed, which is several times quicker than a processor's own
gather instruction.

The words may be integers, which the lanes then hold as their bits. Such lanes may be blended, stored and tested, but
arithmetic on them has no meaning.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from viewer.base.arrays import Array
from viewer.base.halves import Four, emit_shuffle, emit_transpose
from viewer.base.simd import SINGLES, WIDTH, Lanes, primitive

_INT = ir.IntType(32)
_LONG = ir.IntType(64)
_QUAD = ir.VectorType(ir.FloatType(), 4)
_INTS = ir.VectorType(_INT, WIDTH)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The address of each lane's four words, from the first five arguments of `gather` or `scatter`."""
    table, places = (context.make_array(signature.args[k])(context, builder, values[k]).data for k in (0, 1))
    row, scale, offset = (context.cast(builder, values[k], signature.args[k], types.int64) for k in (2, 3, 4))
    start = builder.gep(builder.bitcast(table, _QUAD.as_pointer()), [offset])
    places_row = builder.gep(builder.bitcast(places, _INT.as_pointer()), [builder.mul(row, _LONG(WIDTH))])
    numbers = [builder.load(builder.gep(places_row, [_INT(lane)]), align=4) for lane in range(WIDTH)]
    return [builder.gep(start, [builder.mul(builder.zext(number, _LONG), scale)]) for number in numbers]


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    quads = [builder.load(address, align=4) for address in _addresses(context, builder, signature, values)]
    rows = [emit_shuffle(builder, quads[lane], quads[lane + 4], list(range(WIDTH))) for lane in range(4)]
    return context.make_tuple(builder, signature.return_type, emit_transpose(builder, rows))


def _scatter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = emit_transpose(builder, [builder.extract_value(values[5], k) for k in range(4)])
    for lane, address in enumerate(_addresses(context, builder, signature, values)):
        half = [lane // 4 * 4 + k for k in range(4)]
        builder.store(emit_shuffle(builder, rows[lane % 4], rows[lane % 4], half), address, align=4)
    return context.get_dummy_value()


def _row_address(context: Any, builder: Any, array: Any, row: Any) -> Any:
    assert array[1].dtype == types.uint32 and array[1].layout == "C"
    data = context.make_array(array[1])(context, builder, array[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [context.cast(builder, *row, types.intp)])


def _load_bits(context: Any, builder: Any, array: Any, row: Any) -> Any:
    return builder.load(_row_address(context, builder, array, row), align=4)


def _store_bits(context: Any, builder: Any, array: Any, row: Any, lanes: Any) -> Any:
    builder.store(lanes[0], _row_address(context, builder, array, row), align=4)
    return context.get_dummy_value()


def _share_bits(context: Any, builder: Any, *operands: Any) -> Any:
    def bits(value: Any, kind: Any) -> Any:
        if kind == SINGLES:
            return builder.bitcast(value, _INTS)
        first = builder.insert_element(_INTS(None), context.cast(builder, value, kind, types.int32), _INT(0))
        return emit_shuffle(builder, first, first, [0] * WIDTH)

    shared = builder.icmp_unsigned("!=", builder.and_(*(bits(*each) for each in operands)), _INTS(None))
    return builder.zext(builder.bitcast(shared, ir.IntType(WIDTH)), _LONG)


#: `gather(table, places, row, scale, offset)`: lane k gets the four words that are group `scale * p + offset` of the
#: table, where p is the kth whole number in a row of `places`.
gather = cast(
    Callable[[Array, Array, int, int, int], Four],
    intrinsic(lambda _, a, b, c, d, e: (types.UniTuple(SINGLES, 4)(a, b, c, d, e), _gather)),
)
#: The reverse of `gather`. The last argument holds the four words to write for each lane.
scatter = cast(
    Callable[[Array, Array, int, int, int, Four], None],
    intrinsic(lambda _, a, b, c, d, e, f: (types.none(a, b, c, d, e, f), _scatter)),
)
#: `simd.load` and `simd.store` for an array of uint32, whose numbers become the lanes' bits.
load_bits = cast(Callable[[Array, int], Lanes], primitive(SINGLES, 2, _load_bits))
store_bits = cast(Callable[[Array, int, Lanes], None], primitive(types.none, 3, _store_bits))
#: The mask of the lanes whose bits have any in common with those of other lanes, or of an integer.
share_bits = cast(Callable[[Lanes, Lanes | int], int], primitive(types.int64, 2, _share_bits))
#: Lanes whose bits are the whole numbers that these lanes equal.
to_int_bits = cast(
    Callable[[Lanes], Lanes],
    primitive(SINGLES, 1, lambda _, b, lanes: b.bitcast(b.fptosi(lanes[0], _INTS), lanes[0].type)),
)
