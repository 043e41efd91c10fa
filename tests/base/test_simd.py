"""The operations on lanes, against NumPy."""

import numba
import numpy as np
import pytest

from viewer.base.simd import (
    blend,
    greatest,
    least,
    less_than,
    loader,
    multiply_add,
    splatter,
    store,
    to_float32,
    to_float64,
)


@pytest.mark.parametrize("width", [8, 16, 64])
def test_lanes_of_any_width_agree_with_numpy(width):
    load_lanes = loader(width)
    splat_lanes = splatter(width)

    @numba.njit
    def work(numbers, results):
        a = load_lanes(numbers, 0)
        b = load_lanes(numbers, 1)
        mask = less_than(a, b)
        store(results, 0, blend(mask, -a, splat_lanes(7)))
        store(results, 1, to_float32(multiply_add(to_float64(a), to_float64(b), 3.0)))
        return mask, least(a), greatest(b)

    numbers = np.random.default_rng(width).integers(-999, 999, (2, width)).astype(np.float32)
    results = np.empty_like(numbers)
    mask, smallest, largest = work(numbers, results)

    a, b = numbers
    assert [mask >> lane & 1 for lane in range(width)] == list(a < b)
    assert (smallest, largest) == (a.min(), b.max())
    assert (results == [np.where(a < b, -a, 7), a * b + 3]).all()
