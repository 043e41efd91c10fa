"""The extremes of three SIMD values, such as the corners or the edge functions of a triangle in each lane."""

from viewer.base.jit import inline
from viewer.base.simd import Lanes, maximum, minimum


@inline
def least_of(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return minimum(minimum(a, b), c)


@inline
def greatest_of(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return maximum(maximum(a, b), c)
