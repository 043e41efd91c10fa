"""Kernels for flat tables: growing them, grouping them and finding their equal rows."""

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import helper, inline, kernel


@helper
def enlarged(table: Array, rows: int) -> Array:
    """A copy of a one-dimensional table with room for twice `rows`."""
    larger = np.empty(2 * rows, table.dtype)
    for row in range(len(table)):
        larger[row] = table[row]
    return larger


@kernel
def group_by(keys: Array, key_count: int) -> tuple[Array, Array]:
    """A stable counting sort: `order[starts[k] : starts[k + 1]]` are the places where `keys` holds k."""
    # The counts are stored two places up. After the prefix sum, `starts[k + 1]` is where group k starts, and serves
    # as its write cursor. Once the group is written it has reached the start of group k + 1, as it should.
    starts = np.zeros(key_count + 2, np.int32)
    for key in keys:
        starts[key + 2] += 1
    for key in range(key_count):
        starts[key + 2] += starts[key + 1]
    order = np.empty(len(keys), np.int32)
    for place in range(len(keys)):
        order[starts[keys[place] + 1]] = place
        starts[keys[place] + 1] += 1
    return order, starts[:-1]


def number_rows(rows: Array) -> tuple[Array, Array]:
    """Number the distinct rows in order of first appearance. Returns each row's number and each number's first row."""
    plain = rows + 0.0 if rows.dtype.kind == "f" else rows  # -0 becomes 0
    return _number_words(np.ascontiguousarray(plain).view(np.uint32))


@kernel
def _number_words(rows: Array) -> tuple[Array, Array]:
    """Rows of 32-bit words go into a hash table with linear probing. A slot holds the first row of its kind."""
    size = 16
    while size < len(rows) * 3 // 2:
        size *= 2
    seen_at = np.full(size, -1, np.int32)
    numbers = np.empty(len(rows), np.int32)
    firsts = np.empty(len(rows), np.int32)
    count = 0
    for row in range(len(rows)):
        slot = _hash(rows, row) & (size - 1)
        while seen_at[slot] >= 0 and not _equal(rows, row, seen_at[slot]):
            slot = (slot + 1) & (size - 1)
        if seen_at[slot] < 0:
            seen_at[slot] = row
            firsts[count] = row
            numbers[row] = count
            count += 1
        else:
            numbers[row] = numbers[seen_at[slot]]
    return numbers, firsts[:count]


@inline
def scramble(value: int) -> int:
    """62 well-mixed bits from an integer: a hash, or the next number of a random sequence."""
    bits = np.uint64(value)  # signed overflow is undefined, and LLVM acts on that
    bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x2545F4914F6CDD1D) + np.uint64(0x632BE59BD9B4E019)
    return int(np.int64((bits ^ bits >> np.uint64(32)) & np.uint64(2**62 - 1)))


@inline
def _hash(rows: Array, row: int) -> int:
    value = 0
    for column in range(rows.shape[1]):
        value = scramble(value ^ rows[row, column])
    return value


@inline
def _equal(rows: Array, one: int, other: int) -> bool:
    same = True
    for column in range(rows.shape[1]):
        same &= rows[one, column] == rows[other, column]
    return same
