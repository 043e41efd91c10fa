"""A square tile of a picture as 64 lanes, and back.

The picture is an array with an entry for each pixel, row by row. Each row of the tile is contiguous there, so it moves
with a few instructions, and shuffles then put the lanes in order.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from viewer.base.arrays import Array
from viewer.base.halves import emit_shuffle
from viewer.base.simd import Lanes, LanesType, shuffled

SIDE = 8
PIXELS = SIDE * SIDE
_DOUBLES = LanesType(types.float64, PIXELS)


def pixel_of_lane(lane: int) -> tuple[int, int]:
    """The x and y in the tile. Eight consecutive lanes are four pixels wide and two high, so they lie close."""
    # The bits of a lane's number, highest first, are y2 y1 x2 y0 x1 x0.
    x = lane >> 1 & 0b100 | lane & 0b011
    y = lane >> 3 & 0b110 | lane >> 2 & 0b001
    return x, y


#: For each lane, the place of its pixel when the tile is read row by row.
_PLACES = [SIDE * y + x for x, y in map(pixel_of_lane, range(PIXELS))]


def _row_addresses(context: Any, builder: Any, signature: Any, values: Any, channels: int) -> list[Any]:
    """A pointer to each row of the tile, from the first three arguments of an operation."""
    array_type = signature.args[0]
    assert array_type.layout == "C"
    data = context.make_array(array_type)(context, builder, values[0]).data
    pixels = builder.bitcast(data, ir.ArrayType(context.get_data_type(array_type.dtype), channels).as_pointer())
    row_type = ir.VectorType(context.get_data_type(array_type.dtype), SIDE * channels)
    start, width = (context.cast(builder, values[k], signature.args[k], types.intp) for k in (1, 2))
    addresses = []
    for _ in range(SIDE):
        addresses.append(builder.bitcast(builder.gep(pixels, [start]), row_type.as_pointer()))
        start = builder.add(start, width)
    return addresses


def _as_lanes(builder: Any, rows: list[Any]) -> Any:
    """Join the rows of a tile, and put their numbers in the order of the lanes, as float64."""
    while len(rows) > 1:
        both = list(range(2 * rows[0].type.count))
        rows = [emit_shuffle(builder, upper, lower, both) for upper, lower in zip(rows[::2], rows[1::2], strict=True)]
    lanes = shuffled(builder, rows[0], _PLACES)
    if isinstance(lanes.type.element, ir.IntType):
        return builder.sitofp(lanes, ir.VectorType(ir.DoubleType(), PIXELS))
    return lanes


def _as_rows(builder: Any, lanes: Any, number: Any) -> list[Any]:
    """The reverse of `_as_lanes`, for an array of the LLVM type `number`."""
    if isinstance(number, ir.IntType):
        lanes = builder.fptosi(lanes, ir.VectorType(number, PIXELS))
    order = [_PLACES.index(place) for place in range(PIXELS)]
    return [shuffled(builder, lanes, order[SIDE * y : SIDE * y + SIDE]) for y in range(SIDE)]


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _row_addresses(context, builder, signature, values, channels=1)
    return _as_lanes(builder, [builder.load(address, align=4) for address in addresses])


def _load_vectors(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _row_addresses(context, builder, signature, values, channels=3)
    rows = [builder.load(address, align=4) for address in addresses]
    coordinates = []
    for axis in range(3):
        every_third = list(range(axis, 3 * SIDE, 3))
        coordinates.append(_as_lanes(builder, [shuffled(builder, row, every_third) for row in rows]))
    return context.make_tuple(builder, signature.return_type, coordinates)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _row_addresses(context, builder, signature, values, channels=1)
    rows = _as_rows(builder, values[3], context.get_data_type(signature.args[0].dtype))
    for address, row in zip(addresses, rows, strict=True):
        builder.store(row, address, align=4)
    return context.get_dummy_value()


def _add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _row_addresses(context, builder, signature, values, channels=1)
    rows = _as_rows(builder, values[3], context.get_data_type(signature.args[0].dtype))
    for address, row in zip(addresses, rows, strict=True):
        builder.store(builder.add(builder.load(address, align=4), row), address, align=4)
    return context.get_dummy_value()


# Each operation takes the picture, the index of the tile's top left pixel, and the width of the picture. The whole tile
# must lie inside the picture.

#: Float64 lanes from an array of float64 or of integers.
load_tile = cast(Callable[[Array, int, int], Lanes], intrinsic(lambda _, a, b, c: (_DOUBLES(a, b, c), _load)))
#: The lanes of x, of y and of z, from a float64 array of the shape (pixels, 3).
load_vector_tile = cast(
    Callable[[Array, int, int], tuple[Lanes, Lanes, Lanes]],
    intrinsic(lambda _, a, b, c: (types.UniTuple(_DOUBLES, 3)(a, b, c), _load_vectors)),
)
#: The reverse of `load_tile`.
store_tile = cast(
    Callable[[Array, int, int, Lanes], None], intrinsic(lambda _, a, b, c, d: (types.none(a, b, c, d), _store))
)
#: Add lanes that hold whole numbers to an array of integers.
add_to_tile = cast(
    Callable[[Array, int, int, Lanes], None], intrinsic(lambda _, a, b, c, d: (types.none(a, b, c, d), _add))
)
