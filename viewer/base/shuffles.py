"""Operations that move numbers between lanes: sorting, reducing, and loading arrays of structures."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from viewer.base.arrays import Array
from viewer.base.halves import emit_shuffle
from viewer.base.simd import SINGLES, WIDTH, Lanes, LanesType, address_of, larger, primitive, shuffled, smaller

_INT = ir.IntType(32)
_LONG = ir.IntType(64)
_INTS = ir.VectorType(_INT, WIDTH)
_LONGS = ir.VectorType(_LONG, WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)
_LANES = list(range(WIDTH))

#: A sorting network (Batcher, 1968). In each stage, lane k is compared with lane k XOR this number.
_SORTING_NETWORK = (1, 3, 1, 7, 2, 1)
#: `least_of_runs` and `greatest_of_runs` work on eight runs of this many numbers.
RUN_LENGTH = 32


def _load_run(context: Any, builder: Any, array: Any, start: Any, length: int) -> Any:
    """Consecutive numbers of an array, as one vector."""
    address = address_of(context, builder, array, start)
    vector = ir.VectorType(context.get_value_type(array[1].dtype), length)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


def _times(context: Any, builder: Any, index: Any, factor: int) -> Any:
    return builder.mul(context.cast(builder, *index, types.int64), _LONG(factor)), types.int64


def _sorted_descending(builder: Any, keys: Any) -> Any:
    for distance in _SORTING_NETWORK:
        partners = [lane ^ distance for lane in _LANES]
        others = shuffled(builder, keys, partners)
        is_greater = builder.icmp_signed(">", keys, others)
        greater = builder.select(is_greater, keys, others)
        lesser = builder.select(is_greater, others, keys)
        comes_first = _BITS([lane < partner for lane, partner in enumerate(partners)])
        keys = builder.select(comes_first, greater, lesser)
    return keys


def _push_sorted(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    stack, top, mask, distances, payloads = zip(values, signature.args, strict=True)
    # Floats that are not negative have the same order as their bits, so an entry can be sorted as one integer.
    in_turn = [half + lane for lane in _LANES for half in (0, WIDTH)]
    entries = builder.bitcast(emit_shuffle(builder, payloads[0], distances[0], in_turn), _LONGS)
    is_wanted = builder.bitcast(builder.trunc(mask[0], ir.IntType(WIDTH)), _BITS)
    entries = _sorted_descending(builder, builder.select(is_wanted, entries, _LONGS(None)))
    place = address_of(context, builder, stack, top)
    builder.store(entries, builder.bitcast(place, entries.type.as_pointer()), align=4)
    return context.get_dummy_value()


def _counting_from(context: Any, builder: Any, start: Any) -> Any:
    first = builder.insert_element(_INTS(None), context.cast(builder, *start, types.int32), _INT(0))
    numbers = builder.add(shuffled(builder, first, [0] * WIDTH), _INTS(_LANES))
    return builder.bitcast(numbers, context.get_value_type(SINGLES))


def _load_vectors(context: Any, builder: Any, array: Any, first: Any) -> Any:
    numbers = _load_run(context, builder, array, _times(context, builder, first, 3), 3 * WIDTH)
    components = [shuffled(builder, numbers, [3 * lane + axis for lane in _LANES]) for axis in range(3)]
    return context.make_tuple(builder, types.UniTuple(LanesType(array[1].dtype), 3), components)


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose eight vectors, by swapping blocks of one, two and then four numbers across the diagonal."""
    rows = list(rows)
    for block in (1, 2, 4):
        upper = [lane + WIDTH - block if lane & block else lane for lane in _LANES]
        lower = [lane + WIDTH if lane & block else lane + block for lane in _LANES]
        for row in _LANES:
            if not row & block:
                pair = rows[row], rows[row + block]
                rows[row] = emit_shuffle(builder, *pair, upper)
                rows[row + block] = emit_shuffle(builder, *pair, lower)
    return rows


def _gather_triangles(context: Any, builder: Any, triangles: Any, numbers: Any, first: Any) -> Any:
    listed = address_of(context, builder, numbers, first)
    first_eight = []
    ninth = context.get_value_type(LanesType(triangles[1].dtype))(None)
    for lane in _LANES:
        number = builder.load(builder.gep(listed, [_INT(lane)]))
        number = builder.select(builder.icmp_signed("<", number, _INT(0)), _INT(0), number)
        start = _times(context, builder, (number, types.uint32), 9)
        first_eight.append(_load_run(context, builder, triangles, start, WIDTH))
        last = builder.gep(address_of(context, builder, triangles, start), [_INT(WIDTH)])
        ninth = builder.insert_element(ninth, builder.load(last), _INT(lane))
    coordinates = [*_transposed(builder, first_eight), ninth]
    return context.make_tuple(builder, types.UniTuple(LanesType(triangles[1].dtype), 9), coordinates)


def _reduce_runs(context: Any, builder: Any, array: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    numbers = _load_run(context, builder, array, (_LONG(0), types.int64), WIDTH * RUN_LENGTH)
    while numbers.type.count > WIDTH:
        half = numbers.type.count // WIDTH // 2
        first_halves = [2 * half * run + place for run in _LANES for place in range(half)]
        second_halves = [place + half for place in first_halves]
        numbers = combine(builder, shuffled(builder, numbers, first_halves), shuffled(builder, numbers, second_halves))
    return numbers


#: `push_sorted(stack, top, mask, distances, payloads)` writes eight entries from `top` on. An entry is the bits of a
#: lane's payload, and then its distance. Those of the mask come first, from far to near. No
#: distance may be NaN or have a minus sign.
push_sorted = cast(
    Callable[[Array, int, int, Lanes, Lanes], None],
    intrinsic(lambda _, a, b, c, d, e: (types.none(a, b, c, d, e), _push_sorted)),
)
#: Lanes whose bits are eight consecutive integers.
counting_from = cast(Callable[[int], Lanes], primitive(SINGLES, 1, _counting_from))
#: The x, y and z of eight consecutive rows of an (n, 3) array, from the given row on.
load_vectors = cast(
    Callable[[Array, int], tuple[Lanes, Lanes, Lanes]], primitive(partial(types.UniTuple, count=3), 2, _load_vectors)
)
#: `gather_triangles(triangles, numbers, first)` gives the nine coordinates of the triangles that eight int32 `numbers`
#: list, from `first` on. A negative number stands for triangle 0.
gather_triangles = cast(
    Callable[[Array, Array, int], tuple[Lanes, ...]], primitive(partial(types.UniTuple, count=9), 3, _gather_triangles)
)
#: Lane k is the least or the greatest number in the kth run of an array.
least_of_runs = cast(Callable[[Array], Lanes], primitive(None, 1, partial(_reduce_runs, combine=smaller)))
greatest_of_runs = cast(Callable[[Array], Lanes], primitive(None, 1, partial(_reduce_runs, combine=larger)))
