"""Choosing the plane that splits a group of polygons."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline
from viewer.base.simd import WIDTH
from viewer.base.tables import scramble
from viewer.trees.bsp.classify import ON, Group, count_sides, face_plane, set_lane, side_of, take_sample
from viewer.trees.bsp.fragments import Faces
from viewer.trees.polygons import Plane, cross, dot, minus, plane_at, plane_through, point_of, set_plane
from viewer.trees.rays import Vector

BY_COST, BY_AXIS, AT_RANDOM, IN_INPUT_ORDER = range(4)
NO_FACE = -1

#: Kinds of candidate. Face planes alone would turn a convex mesh into a list.
_FACE, _AXIS, _UPRIGHT_ON_EDGE, _EDGE_AND_CORNER = range(4)
_MIX = (_FACE, _FACE, _FACE, _AXIS, _UPRIGHT_ON_EDGE, _EDGE_AND_CORNER, _EDGE_AND_CORNER, _EDGE_AND_CORNER)
SAMPLE_SIZE = 512
CUT_COST = 1.0  # on top of counting on both sides


class Scratch(NamedTuple):
    sample: Array
    lanes: Array
    candidates: Array  # the exact plane in each lane


@inline
def choose_plane(
    group: Group, faces: Faces, strategy: int, effort: int, leaf_size: int, seed: int, scratch: Scratch
) -> tuple[Plane, int]:
    """A plane, and the member whose face it is, or NO_FACE."""
    if strategy in (AT_RANDOM, IN_INPUT_ORDER):
        member = seed % group.size if strategy == AT_RANDOM else 0
        return face_plane(group, faces, member), member
    sample = take_sample(group, SAMPLE_SIZE, scratch.sample)
    total, scale = sample.polygon_count, group.size / max(sample.polygon_count, 1)
    best_plane, best_member, best_cost = face_plane(group, faces, 0), 0, np.inf
    for batch in range(min(effort * (1 if group.size <= 3 else 2 if group.size <= 8 else 4), group.size)):
        for lane in range(WIDTH):
            plane = _candidate(group, faces, _kind(strategy, group, lane), scramble(seed + batch * WIDTH + lane))
            set_plane(scratch.candidates, lane, plane)
            set_lane(scratch.lanes, lane, plane, sample)
        behind, in_front, across = count_sides(scratch.lanes, scratch.sample, sample, group.slack)
        for lane in range(WIDTH):
            is_face = _kind(strategy, group, lane) == _FACE
            back, front, cuts = behind[lane], in_front[lane], across[lane]
            if not is_face and not 0 < max(back, front) < total:
                continue
            on_plane = total - (back + front - cuts)
            cost = _weight(back) + _weight(front) + CUT_COST * cuts
            if on_plane * scale > leaf_size:  # a ray that reaches the plane has to test them all
                cost += _weight(on_plane)
            if cost < best_cost:
                best_plane, best_cost = plane_at(scratch.candidates, lane), cost
                best_member = _pick(scramble(seed + batch * WIDTH + lane), group.size) if is_face else NO_FACE
    return best_plane, best_member


@inline
def _weight(count: float) -> float:
    """Count to the power 1.25: roughly the work left on one side, so it favours balance and few cuts together."""
    return float(count * np.sqrt(np.sqrt(count)))


@inline
def _kind(strategy: int, group: Group, lane: int) -> int:
    return _AXIS if strategy == BY_AXIS else _FACE if group.size <= 3 and lane < 6 else _MIX[lane]


@inline
def _pick(random: int, count: int) -> int:
    """A number below `count` from the low bits of a random one, without a division."""
    return (random & 0x3FFFFFF) * count >> 26


@inline
def _candidate(group: Group, faces: Faces, kind: int, random: int) -> Plane:
    member = _pick(random, group.size)
    own = face_plane(group, faces, member)
    if kind == _FACE:
        return own
    start, end = _edge(group, member, random >> 26)
    if kind == _AXIS:
        axis = _pick(random >> 36, 3)
        return plane_through(start, (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)))
    if kind == _UPRIGHT_ON_EDGE:
        return plane_through(start, cross(minus(end, start), own))
    other = scramble(random)
    far, _ = _edge(group, _pick(other, group.size), other >> 26)
    return plane_through(start, cross(minus(end, start), minus(far, start)))


@inline
def _edge(group: Group, member: int, random: int) -> tuple[Vector, Vector]:
    polygon = group.polygons[group.members[group.start + member]]
    corner = _pick(random, polygon["count"])
    following = corner + 1 if corner + 1 < polygon["count"] else 0
    return point_of(group.corners[polygon["first"] + corner]), point_of(group.corners[polygon["first"] + following])


@inline
def steadiest_plane(group: Group, faces: Faces, member: int) -> Plane:
    """The plane of the largest triangle that a member lies in.

    A small decal's own plane, carried across the wall that it lies on, would miss the wall's corners by rounding.
    """
    polygon, best = group.polygons[group.members[group.start + member]], face_plane(group, faces, member)
    best_area = 2 * faces.areas[polygon["source"]]
    for other in range(group.size):
        area = faces.areas[group.polygons[group.members[group.start + other]]["source"]]
        if area > best_area:
            plane = face_plane(group, faces, other)
            parallel = abs(dot(plane, best)) > 0.9999
            if parallel and side_of(group.corners, polygon["first"], polygon["count"], plane, group.slack) == ON:
                best, best_area = plane, area
    return best
