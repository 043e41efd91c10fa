"""The candidate planes of the search in `select_plane`, made eight of one family at a time.

    FACES            the plane of a polygon. These alone would turn a convex mesh into a list.
    AXES             a plane through a corner, square to an axis
    EDGE_AND_CORNER  a plane through a polygon's edge and any other corner
    CUT_FACES        the plane of a polygon that the best plane so far cuts. Such a polygon is likely to cross others.
    TILTED           the best plane so far, tilted on to a polygon that it cuts, which may spare that polygon

A candidate is remembered by its *anchors*, the three corners of the sample that it passes through. The search works in
float32, and the winner is made again from its anchors in float64.
"""

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, splat, sqrt, store
from viewer.base.tables import scramble
from viewer.trees.bsp.classify import Group, face_plane
from viewer.trees.bsp.sample import ANCHORS, PLANES, Sample, cross_each, dot_each, minus_each, set_lane, vectors_at
from viewer.trees.geometry.polygons import Plane, axis_plane, cross, minus, plane_through, point_of
from viewer.trees.trace.intersect import Vector

FACES, AXES, EDGE_AND_CORNER, CUT_FACES, TILTED = range(5)
FAMILIES = ("faces", "axes", "edge and corner", "faces that the best cuts", "the best, tilted")

Anchors = tuple[int, int, int]

_PICK_BITS = 20  # one random number has enough bits for three picks


@inline
def is_face(family: int) -> bool:
    return family in (FACES, CUT_FACES)


@inline
def propose(family: int, group: Group, face_planes: Array, sample: Sample, best: Anchors, cuts: int, seed: int) -> None:
    """Put a candidate in each lane. `best` are the anchors of the best plane, which cuts `sample.cut[:cuts]`."""
    from_cut_polygons = family in (CUT_FACES, TILTED)
    for lane in range(WIDTH):
        random = scramble(seed + lane)

        # Every candidate starts from a random edge, a to b, of a random polygon.
        number = _stratified_pick(random, lane, cuts if from_cut_polygons else sample.size)
        if from_cut_polygons:
            number = sample.cut[unsigned(number)]
        sample.owners[lane] = number
        polygon = sample.polygons[unsigned(number)]
        a = polygon["first"] + _pick(random >> _PICK_BITS, polygon["count"])
        b = sample.corners[unsigned(a)]["following"]

        last_bits = random >> (2 * _PICK_BITS)
        if is_face(family):
            c = sample.corners[unsigned(b)]["following"]
            _set_anchor(sample, lane, 3, sample.corners[unsigned(c)]["following"])  # `count_crossings` uses a fourth
            set_lane(sample, lane, face_plane(group, face_planes, polygon["member"]))
        elif family == AXES:
            c = b
            set_lane(sample, lane, exact_plane(AXES, group, sample, (a, b, c), lane))
        elif family == EDGE_AND_CORNER:
            last_polygon = sample.polygons[unsigned(sample.size - 1)]
            corner_count = last_polygon["first"] + last_polygon["count"]
            c = _pick(last_bits, corner_count)
        else:
            # Odd lanes tilt the best plane about one of its anchors, on to the edge. Even lanes tilt it about two of
            # its anchors, on to the corner a.
            kept = _pick(last_bits, 3)
            c = best[kept]
            if lane % 2 == 0:
                b = best[kept - 1 if kept else 2]
        for k, corner in enumerate((a, b, c)):
            _set_anchor(sample, lane, k, corner)
    if family in (EDGE_AND_CORNER, TILTED):
        _planes_through_anchors(sample.lanes)


@inline
def exact_plane(family: int, group: Group, sample: Sample, anchors: Anchors, lane: int) -> Plane:
    """A candidate's plane in float64, for any family but those of faces."""
    a = _exact_point(group, sample, anchors[0])
    if family == AXES:
        axis = (lane + anchors[0]) % 3  # as good as random, and it need not be stored
        return axis_plane(axis, a[axis])
    b = _exact_point(group, sample, anchors[1])
    c = _exact_point(group, sample, anchors[2])
    return plane_through(a, cross(minus(b, a), minus(c, a)))


@inline
def _exact_point(group: Group, sample: Sample, corner: int) -> Vector:
    return point_of(group.corners[sample.corners[corner]["exact"]])


@inline
def _pick(random: int, count: int) -> int:
    """A number below `count` from the low bits of a random one, without a division."""
    low_bits = random & ((1 << _PICK_BITS) - 1)
    return (low_bits * count) >> _PICK_BITS


@inline
def _stratified_pick(random: int, lane: int, count: int) -> int:
    """A number below `count` from the lane's own eighth of them, so that the lanes try different ones."""
    jitter = _pick(random, count) if count > WIDTH else 0
    return (lane * count + jitter) // WIDTH


@inline
def _set_anchor(sample: Sample, lane: int, k: int, corner: int) -> None:
    lanes = sample.lanes
    row = ANCHORS + 3 * k
    sample.anchors[lane, k] = corner
    lanes[row, lane], lanes[row + 1, lane], lanes[row + 2, lane] = point_of(sample.corners[unsigned(corner)])


@inline
def _planes_through_anchors(lanes: Array) -> None:
    """`plane_through` for all eight lanes at once."""
    a = vectors_at(lanes, ANCHORS)
    b = vectors_at(lanes, ANCHORS + 3)
    c = vectors_at(lanes, ANCHORS + 6)
    normal = cross_each(minus_each(b, a), minus_each(c, a))
    scale = splat(1.0) / sqrt(dot_each(normal, normal))
    for axis in range(3):
        store(lanes, PLANES + axis, normal[axis] * scale)
    store(lanes, PLANES + 3, dot_each(normal, a) * scale * -1.0)
