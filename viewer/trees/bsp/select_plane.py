"""Choosing the plane that splits a group of polygons: some at random, and then better ones near the best so far."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, Lanes, exceeds, less_equal, maximum, minimum, splat, sqrt, store
from viewer.trees.bsp.candidates import (
    AXES,
    CUT_FACES,
    EDGE_AND_CORNER,
    FACES,
    TILTED,
    Anchors,
    exact_plane,
    is_face,
    propose,
)
from viewer.trees.bsp.classify import NO_FACE, Group, face_plane
from viewer.trees.bsp.sample import COSTS, Sample, count_crossings, count_sides, set_lane
from viewer.trees.geometry.polygons import Plane

BY_COST, BY_AXIS, AT_RANDOM, IN_INPUT_ORDER = range(4)
CUT_COST = 1.5  # on top of counting on both sides
#: A polygon that passes through a face must be cut some time, and the sooner the less often. So such a cut is
#: refunded, this many times over.
REFUND = 1.4
SMALL_GROUP = 16
#: Axis planes shred long, slanted triangles. Where the best cuts more than this share of a large group, all are tried.
MOST_AXIS_CUTS, LARGE_GROUP = 0.25, 128
#: The rounds of one climb: in a small group, at the least effort, and otherwise.
FEW_ROUNDS, HURRIED_ROUNDS, MAX_ROUNDS = 7, 8, 12
#: Smaller groups start further on.
_OPENING, _CLIMBING = (AXES, EDGE_AND_CORNER, FACES, TILTED), (TILTED, CUT_FACES, TILTED)
#: A plane that was weighed. `in_front` is the share of the polygons that go there.
WEIGHED = np.dtype([("family", np.int32), ("in_front", np.float32), ("cost", np.float32)])


class Search(NamedTuple):
    strategy: int
    effort: int  # how many times the search starts afresh
    leaf_size: int
    log: Array = np.empty(0, WEIGHED)  # if there is one, it gets the plane taken and then all that were weighed
    #: For replaying a tree that was saved without its overshoot. Its builder gave each group the slack of its coarsest
    #: polygon, and kept to axis planes however much they cut.
    coarse: bool = False


class _Best(NamedTuple):
    cost: float
    family: int
    lane: int
    member: int
    anchors: Anchors
    in_front: float
    cuts: int


@inline
def choose_plane(group: Group, face_planes: Array, search: Search, seed: int, sample: Sample) -> tuple[Plane, int]:
    """A plane, and the member whose face it is, or NO_FACE."""
    if search.strategy in (AT_RANDOM, IN_INPUT_ORDER):
        return take_face(group, face_planes, search, seed % group.size if search.strategy == AT_RANDOM else 0, sample)
    best = _Best(np.inf, FACES, 0, 0, (0, 0, 0), 0.0, 0)
    climbs = 1 if group.size <= WIDTH else (search.effort + 1) // 2 if group.size <= SMALL_GROUP else search.effort
    axes_only = search.strategy == BY_AXIS
    while True:
        for climb in range(climbs):  # several short climbs find better planes than one long one
            found = _climb(group, face_planes, search, axes_only, seed, climb * MAX_ROUNDS * WIDTH, sample)
            best = found if found.cost < best.cost else best
        poor = best.cost == np.inf or best.cuts > MOST_AXIS_CUTS * sample.size
        if not (axes_only and poor and group.size > LARGE_GROUP) or search.coarse:
            break
        axes_only = False
    if best.cost == np.inf:
        return take_face(group, face_planes, search, 0, sample)
    _note(search.log, 0, best.family, best.in_front, best.cost)
    if is_face(best.family):
        return face_plane(group, face_planes, best.member), best.member
    return exact_plane(best.family, group, sample, best.anchors, best.lane), NO_FACE


@inline
def _climb(
    group: Group, face_planes: Array, search: Search, axes_only: bool, seed: int, tried: int, sample: Sample
) -> _Best:
    """Each round weighs eight planes of one family. It ends early at a plane that cuts nothing."""
    best, cuts = _Best(np.inf, FACES, 0, 0, (0, 0, 0), 0.0, 0), 0
    rounds = FEW_ROUNDS if group.size <= SMALL_GROUP else HURRIED_ROUNDS if search.effort == 1 else MAX_ROUNDS
    for turn in range((group.size <= SMALL_GROUP) + (group.size <= WIDTH), rounds):
        if turn >= len(_OPENING) - 1 and cuts == 0 and best.cost < np.inf:
            break
        family = AXES if axes_only else _family(turn, cuts)
        propose(family, group, face_planes, sample, best.anchors, cuts, seed + tried)
        costs, in_front = _weigh(is_face(family), group, face_planes, search.leaf_size, sample, best.cost)
        store(sample.lanes, COSTS, costs)
        cost, better = best.cost, -1
        for lane in range(WIDTH):
            if sample.lanes[COSTS, lane] < cost:
                cost, better = sample.lanes[COSTS, lane], lane
            tried += 1
            _note(search.log, tried, family, in_front[lane], costs[lane])
        if better >= 0:
            anchors = sample.anchors[better, 0] + 0, sample.anchors[better, 1] + 0, sample.anchors[better, 2] + 0
            member = sample.polygons[sample.owners[better]]["member"] + 0
            cuts = _list_cut(sample, better)
            best = _Best(cost, family, better, member, anchors, in_front[better] + 0.0, cuts)
    return best


@inline
def take_face(group: Group, face_planes: Array, search: Search, member: int, sample: Sample) -> tuple[Plane, int]:
    """A member's plane, whatever it costs. It is weighed only for the log."""
    plane = face_plane(group, face_planes, member)
    if len(search.log):
        set_lane(sample, 0, plane)
        behind, in_front, cuts = count_sides(sample)
        _note(search.log, 0, FACES, _share(behind, in_front)[0], _cost(behind, in_front, cuts)[0])
    return plane, member


@inline
def _family(turn: int, cuts: int) -> int:
    family = _OPENING[turn] if turn < len(_OPENING) else _CLIMBING[(turn - len(_OPENING)) % len(_CLIMBING)]
    return EDGE_AND_CORNER if cuts == 0 and family in _CLIMBING else family


@inline
def _weigh(
    of_faces: bool, group: Group, face_planes: Array, leaf_size: int, sample: Sample, to_beat: float
) -> tuple[Lanes, Lanes]:
    """The costs of the planes in the lanes, and the share of the polygons that each has in front."""
    behind, in_front, cuts = count_sides(sample)
    on_plane = splat(sample.size) - (behind + in_front - cuts)  # a ray that reaches the plane has to test them all
    crowded = exceeds(on_plane * (group.size / sample.size), leaf_size)
    costs = _cost(behind, in_front, cuts) + _weight(on_plane) * crowded
    if not of_faces:
        larger = maximum(behind, in_front)
        costs = costs / (exceeds(larger, 0.0) * exceeds(splat(sample.size), larger))  # infinite unless it separates
    else:
        refund = REFUND * (CUT_COST + 1.25 * np.sqrt(np.sqrt(sample.size / 2)))  # what one cut adds to an even split
        hopeful = less_equal(costs - cuts * refund, splat(to_beat)) & less_equal(splat(1.0), cuts)
        if hopeful:
            costs = costs - minimum(count_crossings(group, face_planes, sample, hopeful), cuts) * refund
    return costs, _share(behind, in_front)


@inline
def _cost(behind: Lanes, in_front: Lanes, cuts: Lanes) -> Lanes:
    return _weight(behind) + _weight(in_front) + cuts * CUT_COST


@inline
def _weight(count: Lanes) -> Lanes:
    """Count to the power 1.25: roughly the work left on one side, so it favours balance and few cuts together."""
    return count * sqrt(sqrt(count))


@inline
def _share(behind: Lanes, in_front: Lanes) -> Lanes:
    return in_front / maximum(behind + in_front, 1.0)


@inline
def _list_cut(sample: Sample, lane: int) -> int:
    count = 0
    for number in range(sample.size):
        sample.cut[unsigned(count)] = number
        count += sample.polygons[unsigned(number)]["cut_by"] >> lane & 1
    return count


@inline
def _note(log: Array, row: int, family: int, in_front: float, cost: float) -> None:
    if row < len(log):
        log[row]["family"], log[row]["in_front"], log[row]["cost"] = family, in_front, cost
