"""The planes that are worth weighing, eight of one family at a time. Each is laid through corners of the sample."""

from viewer.base.arrays import Array
from viewer.base.jit import inline, unsigned
from viewer.base.simd import WIDTH, splat, sqrt, store
from viewer.base.tables import scramble
from viewer.trees.bsp.classify import Group, face_plane
from viewer.trees.bsp.sample import ANCHORS, PLANES, Sample, cross_each, dot_each, minus_each, set_lane, vectors_at
from viewer.trees.geometry.polygons import Plane, cross, minus, plane_through, point_of
from viewer.trees.trace.intersect import Vector

#: Face planes alone would turn a convex mesh into a list. The last two families improve on the best plane so far: the
#: faces that it cuts are likely to cross others, and tilting it on to a corner of one may spare that one.
FACES, AXES, EDGE_AND_CORNER, CUT_FACES, TILTED = range(5)
FAMILIES = ("faces", "axes", "edge and corner", "faces that the best cuts", "the best, tilted")

Anchors = tuple[int, int, int]


@inline
def is_face(family: int) -> bool:
    return family in (FACES, CUT_FACES)


@inline
def propose(family: int, group: Group, face_planes: Array, sample: Sample, best: Anchors, cuts: int, seed: int) -> None:
    """Fill the sample's lanes. `best` are the anchors of the best plane, which cuts `sample.cut[:cuts]`."""
    choices = cuts if family in (CUT_FACES, TILTED) else sample.size
    for lane in range(WIDTH):
        random = scramble(seed + lane)
        # One from each eighth, so that none is tried twice while another is left out.
        number = (lane * choices + _pick(random, choices)) // WIDTH if choices > WIDTH else lane * choices // WIDTH
        if family in (CUT_FACES, TILTED):
            number = sample.cut[unsigned(number)]
        sample.owners[lane] = number
        polygon = sample.polygons[unsigned(number)]
        a = polygon["first"] + _pick(random >> 20, polygon["count"])
        b = sample.corners[unsigned(a)]["following"]
        if is_face(family):
            c = sample.corners[unsigned(b)]["following"]
            _set_anchor(sample, lane, 3, sample.corners[unsigned(c)]["following"])
            set_lane(sample, lane, face_plane(group, face_planes, polygon["member"]))
        elif family == AXES:
            c = b
            set_lane(sample, lane, exact_plane(AXES, group, sample, (a, b, c), lane))
        elif family == EDGE_AND_CORNER:
            last = sample.polygons[unsigned(sample.size - 1)]
            c = _pick(random >> 40, last["first"] + last["count"])
        else:  # about one of the best's corners on to an edge, or about two of them on to a corner
            kept = _pick(random >> 40, 3)
            c = best[kept]
            b = b if lane & 1 else best[kept - 1 if kept else 2]
        for k, corner in enumerate((a, b, c)):
            _set_anchor(sample, lane, k, corner)
    if family in (EDGE_AND_CORNER, TILTED):
        _lay_through_anchors(sample.lanes)


@inline
def exact_plane(family: int, group: Group, sample: Sample, anchors: Anchors, lane: int) -> Plane:
    """In float64, for any family but those of faces."""
    start = _exact_point(group, sample, anchors[0])
    if family == AXES:
        axis = (lane + anchors[0]) % 3
        return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), -start[axis]
    to_b, to_c = (
        minus(_exact_point(group, sample, anchors[1]), start),
        minus(_exact_point(group, sample, anchors[2]), start),
    )
    return plane_through(start, cross(to_b, to_c))


@inline
def _exact_point(group: Group, sample: Sample, corner: int) -> Vector:
    return point_of(group.corners[sample.corners[corner]["exact"]])


@inline
def _pick(random: int, count: int) -> int:
    """A number below `count` from the low bits of a random one, without a division."""
    return (random & 0xFFFFF) * count >> 20


@inline
def _set_anchor(sample: Sample, lane: int, k: int, corner: int) -> None:
    lanes, row = sample.lanes, ANCHORS + 3 * k
    sample.anchors[lane, k] = corner
    lanes[row, lane], lanes[row + 1, lane], lanes[row + 2, lane] = point_of(sample.corners[unsigned(corner)])


@inline
def _lay_through_anchors(lanes: Array) -> None:
    start = vectors_at(lanes, ANCHORS)
    normal = cross_each(
        minus_each(vectors_at(lanes, ANCHORS + 3), start), minus_each(vectors_at(lanes, ANCHORS + 6), start)
    )
    scale = splat(1.0) / sqrt(dot_each(normal, normal))
    for axis in range(3):
        store(lanes, PLANES + axis, normal[axis] * scale)
    store(lanes, PLANES + 3, dot_each(normal, start) * scale * -1.0)
