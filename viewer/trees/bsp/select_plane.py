"""Choosing the plane that splits a group of polygons.

A good plane cuts few polygons and leaves two sides of much the same size. Both aims are in one cost:

    cost = behind^1.25 + in_front^1.25 + CUT_COST * cuts

The search is hill climbing with restarts. Each round of a *climb* evaluates eight candidate planes at once, one in each
SIMD lane, against a sample of the group. The first rounds try random candidates, and the later ones try planes near the
best so far. `candidates` describes the families that they come from.

Taking a random face's plane instead is the method of Paterson and Yao, "Efficient Binary Space Partitions for
Hidden-Surface Removal and Solid Modeling" (1990).
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned, widen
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

#: The strategies. Saved trees hold these numbers.
BY_COST, BY_AXIS, AT_RANDOM, IN_INPUT_ORDER = range(4)
STRATEGIES = {"cost": BY_COST, "axis": BY_AXIS, "random": AT_RANDOM, "input": IN_INPUT_ORDER}

CUT_COST = 1.5  # on top of counting the polygon on both sides
#: Where two polygons pass through each other, one has to be cut whatever planes are chosen, and an early cut saves
#: several later ones. So when a face's plane cuts a polygon that passes through the face, the cost of that cut is taken
#: off again, multiplied by this.
REFUND = 1.4
#: Axis planes shred long, slanted triangles. If the best cuts more than this share of a large group, all are tried.
MOST_AXIS_CUTS = 0.25
LARGE_GROUP = 128
SMALL_GROUP = 16

MAX_EFFORT = 16
#: The rounds of one climb.
SMALL_GROUP_ROUNDS = 7
LEAST_EFFORT_ROUNDS = 8
MAX_ROUNDS = 12
#: The families that the first rounds try, and those that the later rounds cycle through.
_OPENING = (AXES, EDGE_AND_CORNER, FACES, TILTED)
_REFINING = (TILTED, CUT_FACES, TILTED)
#: From this round on, a plane that cuts nothing ends the climb.
_FIRST_ROUND_TO_STOP = 3

#: A candidate that was evaluated. `in_front` is the share of the polygons that go there.
LOG_ENTRY = np.dtype([("family", np.int32), ("in_front", np.float32), ("cost", np.float32)])


class Search(NamedTuple):
    """The settings of the search."""

    strategy: int
    effort: int  # the number of climbs
    leaf_size: int
    log: Array = np.empty(0, LOG_ENTRY)  # if it has rows, they get the plane taken and then all the candidates
    #: For replaying a tree that was saved without its overshoot. Its builder gave each group the slack of its coarsest
    #: polygon, and kept to axis planes however much they cut.
    coarse: bool = False


class _Candidate(NamedTuple):
    cost: float
    family: int
    lane: int
    member: int  # in a family of faces, the member whose plane it is
    anchors: Anchors
    in_front: float  # the share of the polygons that go there
    cuts: int


@inline
def choose_plane(group: Group, face_planes: Array, search: Search, seed: int, sample: Sample) -> tuple[Plane, int]:
    """A plane, and the member whose face it is, or NO_FACE."""
    if search.strategy in (AT_RANDOM, IN_INPUT_ORDER):
        member = seed % group.size if search.strategy == AT_RANDOM else 0
        return take_face(group, face_planes, search, member, sample)

    best = _no_candidate()
    axes_only = search.strategy == BY_AXIS
    while True:
        # Several short climbs find better planes than one long one.
        for climb in range(_climb_count(group, search)):
            found = _climb(group, face_planes, search, axes_only, seed, climb * MAX_ROUNDS * WIDTH, sample)
            if found.cost < best.cost:
                best = found
        is_poor = best.cost == np.inf or best.cuts > MOST_AXIS_CUTS * sample.size
        if axes_only and is_poor and group.size > LARGE_GROUP and not search.coarse:
            axes_only = False  # search once more, among all families
        else:
            break

    if best.cost == np.inf:  # no candidate separates anything
        return take_face(group, face_planes, search, 0, sample)
    _record(search.log, 0, best.family, best.in_front, best.cost)
    if is_face(best.family):
        return face_plane(group, face_planes, best.member), best.member
    return exact_plane(best.family, group, sample, best.anchors, best.lane), NO_FACE


@inline
def _climb(
    group: Group, face_planes: Array, search: Search, axes_only: bool, seed: int, tried: int, sample: Sample
) -> _Candidate:
    """The best plane of one climb. `tried` numbers the candidates, which gives each its random bits and its log row."""
    best = _no_candidate()
    for round_number in range(_first_round(group), _round_count(group, search)):
        if round_number >= _FIRST_ROUND_TO_STOP and best.cuts == 0 and best.cost < np.inf:
            break
        family = AXES if axes_only else _family(round_number, best.cuts)
        propose(family, group, face_planes, sample, best.anchors, best.cuts, seed + tried)
        costs, in_front = _evaluate(is_face(family), group, face_planes, search.leaf_size, sample, best.cost)

        # Find the cheapest lane, if any beats the best so far.
        store(sample.lanes, COSTS, costs)
        best_cost = best.cost
        best_lane = -1
        for lane in range(WIDTH):
            if sample.lanes[COSTS, lane] < best_cost:
                best_cost = sample.lanes[COSTS, lane]
                best_lane = lane
            tried += 1
            _record(search.log, tried, family, in_front[lane], costs[lane])

        if best_lane >= 0:
            member = widen(sample.polygons[sample.owners[best_lane]]["member"])
            anchors = _anchors_of(sample, best_lane)
            cuts = _list_cut_polygons(sample, best_lane)
            best = _Candidate(best_cost, family, best_lane, member, anchors, np.float64(in_front[best_lane]), cuts)
    return best


@inline
def take_face(group: Group, face_planes: Array, search: Search, member: int, sample: Sample) -> tuple[Plane, int]:
    """A member's plane, whatever it costs. It is evaluated only for the log."""
    plane = face_plane(group, face_planes, member)
    if len(search.log):
        set_lane(sample, 0, plane)
        behind, in_front, cuts = count_sides(sample)
        _record(search.log, 0, FACES, _share_in_front(behind, in_front)[0], split_cost(behind, in_front, cuts)[0])
    return plane, member


@inline
def _no_candidate() -> _Candidate:
    return _Candidate(np.inf, FACES, 0, 0, (0, 0, 0), 0.0, 0)


@inline
def _anchors_of(sample: Sample, lane: int) -> Anchors:
    return widen(sample.anchors[lane, 0]), widen(sample.anchors[lane, 1]), widen(sample.anchors[lane, 2])


@inline
def _climb_count(group: Group, search: Search) -> int:
    """A small group has few candidates to choose from, so it gets fewer climbs."""
    if group.size <= WIDTH:
        return 1
    if group.size <= SMALL_GROUP:
        return (search.effort + 1) // 2
    return search.effort


@inline
def _first_round(group: Group) -> int:
    """Small groups skip the first families of the opening."""
    if group.size <= WIDTH:
        return 2  # the round of FACES, whose eight lanes then hold every face of the group
    if group.size <= SMALL_GROUP:
        return 1
    return 0


@inline
def _round_count(group: Group, search: Search) -> int:
    if group.size <= SMALL_GROUP:
        return SMALL_GROUP_ROUNDS
    if search.effort == 1:
        return LEAST_EFFORT_ROUNDS
    return MAX_ROUNDS


@inline
def _family(round_number: int, best_cuts: int) -> int:
    """The family of candidates that a round tries."""
    if round_number < len(_OPENING):
        family = _OPENING[round_number]
    else:
        family = _REFINING[(round_number - len(_OPENING)) % len(_REFINING)]
    if best_cuts == 0 and family in _REFINING:  # these start from polygons that the best plane cuts
        return EDGE_AND_CORNER
    return family


@inline
def _evaluate(
    are_faces: bool, group: Group, face_planes: Array, leaf_size: int, sample: Sample, best_cost: float
) -> tuple[Lanes, Lanes]:
    """The costs of the planes in the lanes, and the share of the polygons that each has in front.

    `exceeds` gives 1 or 0 in each lane, so a product with it stands in for an `if`. `less_equal` gives a bit a lane.
    """
    behind, in_front, cuts = count_sides(sample)

    # A ray that reaches a plane tests all the polygons in it, so they add to the cost if they would overfill a leaf.
    in_plane = splat(sample.size) - (behind + in_front - cuts)
    is_crowded = exceeds(in_plane * (group.size / sample.size), leaf_size)
    costs = split_cost(behind, in_front, cuts) + _weight(in_plane) * is_crowded

    if are_faces:
        # Counting crossings is slow, so it is done only for planes that would win if all their cuts were refunded.
        cost_of_one_cut = CUT_COST + 1.25 * np.sqrt(np.sqrt(sample.size / 2))  # the cost's slope at an even split
        refund = REFUND * cost_of_one_cut
        could_win = less_equal(costs - cuts * refund, splat(best_cost)) & less_equal(splat(1.0), cuts)
        if could_win:
            crossings = count_crossings(group, face_planes, sample, could_win)
            costs = costs - minimum(crossings, cuts) * refund
    else:
        # Any other plane must separate something. If it does not, dividing by zero rules it out.
        larger_side = maximum(behind, in_front)
        separates = exceeds(larger_side, 0.0) * exceeds(splat(sample.size), larger_side)
        costs = costs / separates
    return costs, _share_in_front(behind, in_front)


@inline
def split_cost(behind: Lanes, in_front: Lanes, cuts: Lanes) -> Lanes:
    return _weight(behind) + _weight(in_front) + cuts * CUT_COST


@inline
def _weight(count: Lanes) -> Lanes:
    """Count to the power 1.25: roughly the work left on one side, so it favours balance and few cuts together."""
    return count * sqrt(sqrt(count))


@inline
def _share_in_front(behind: Lanes, in_front: Lanes) -> Lanes:
    return in_front / maximum(behind + in_front, 1.0)


@inline
def _list_cut_polygons(sample: Sample, lane: int) -> int:
    """Write the polygons that a lane's plane cuts to `sample.cut`, and return how many there are."""
    count = 0
    for number in range(sample.size):
        sample.cut[unsigned(count)] = number
        count += (sample.polygons[unsigned(number)]["cut_by"] >> lane) & 1  # the entry stays only if it is cut
    return count


@inline
def _record(log: Array, row: int, family: int, in_front: float, cost: float) -> None:
    if row < len(log):
        log[row]["family"] = family
        log[row]["in_front"] = in_front
        log[row]["cost"] = cost
