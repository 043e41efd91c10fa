"""The likely causes of a wrong hit. Nothing here imports Numba."""

from enum import IntEnum
from typing import NamedTuple


class Cause(IntEnum):
    NONE = 0  # the ray is right
    BOX = 1
    STACK = 2
    BACK_FACE = 3
    FARTHER_HIT = 4
    MISSED_HIT = 5
    SELF_HIT = 6
    OUTSIDE_INTERVAL = 7
    FALSE_HIT = 8
    WRONG_DISTANCE = 9


class Description(NamedTuple):
    title: str
    advice: str


DESCRIPTIONS = {
    Cause.BOX: Description(
        "a miss through a box",
        "Sapwood's traversal of this tree loses the hit too, so the tree is at fault. See its faults.",
    ),
    Cause.STACK: Description(
        "a deep stack",
        "The tree leads to the hit, and these rays need a deeper stack than most. The traversal's stack may overflow.",
    ),
    Cause.BACK_FACE: Description(
        "a culled back face",
        "Every hit that was lost is on the back of a triangle. Sapwood hits both sides.",
    ),
    Cause.FARTHER_HIT: Description(
        "a farther hit",
        "The tree leads to a nearer hit. The traversal may stop at its first hit, or not compare distances.",
    ),
    Cause.MISSED_HIT: Description(
        "a missed hit",
        "The tree leads to a hit that the tracer did not find. Look at its box test and its triangle test.",
    ),
    Cause.SELF_HIT: Description(
        "a self-hit at the origin",
        "The ray hit the surface that it starts on. Move its origin off the surface, or give it a tmin.",
    ),
    Cause.OUTSIDE_INTERVAL: Description(
        "a hit outside the interval",
        "The triangle is on the ray's line, but not between tmin and tmax.",
    ),
    Cause.FALSE_HIT: Description(
        "a false hit",
        "The ray does not meet that triangle. Look at how triangles are numbered, and at the instances' transforms.",
    ),
    Cause.WRONG_DISTANCE: Description(
        "a wrong distance",
        "The triangle is right and t is not. It is measured in lengths of the direction, so look for a normalisation.",
    ),
}
