"""Morph targets and linear blend skinning, as the glTF specification defines them.

They run on the CPU, so that trees, picking and the picture share one result. They are written in NumPy and not as
kernels, because the first frame needs them and must not wait for Numba. Three things make that fast:

- Vertices are handled in blocks whose temporary arrays stay in the processor's cache.
- Within a block, vectors are stored as a structure of arrays, (3, n), so that NumPy's inner loops are long.
- The work for each vertex is in float32. Large offsets are taken out beforehand, in float64.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, finite
from viewer.scene.components import Primitive, Skin

BLOCK_VERTICES = 8192

Attributes = dict[str, Array]


class Influences(NamedTuple):
    """How a primitive's vertices hang on the joints of a skin."""

    joints: Array  # (influences, vertices)
    weights: Array  # (influences, vertices), float32
    joint_totals: Array  # the sum of the weights on each joint, up to the last joint that is used


class Rig(NamedTuple):
    """What deforms a primitive, laid out for speed. The nodes that use the primitive share it."""

    targets: list[Attributes]
    influences: Influences | None

    @classmethod
    def of(cls, primitive: Primitive) -> "Rig":
        targets = [{name: finite(offsets) for name, offsets in target.items()} for target in primitive.targets]
        if primitive.joints is None or primitive.weights is None:
            return cls(targets, None)
        joints = np.ascontiguousarray(primitive.joints.T, np.intp)
        weights = np.ascontiguousarray(primitive.weights.T, np.float32)
        return cls(targets, Influences(joints, weights, np.bincount(joints.ravel(), weights.ravel())))


class Deformer(NamedTuple):
    """A skinned or morphed primitive on one node. It has a shape to itself."""

    shape: int
    node: int
    primitive: Primitive
    skin: Skin | None
    rest_weights: Array  # of the morph targets
    rig: Rig

    @property
    def changed_attributes(self) -> set[str]:
        names = {"POSITION"}.union(*self.rig.targets)
        # glTF ignores the tangents of a primitive that has no normals.
        if self.skin and "NORMAL" in self.primitive.attributes:
            names |= {"NORMAL", "TANGENT"} & self.primitive.attributes.keys()
        return names


class Deformed(NamedTuple):
    """Where a primitive lies in one pose. A skinned one is in world space, any other in its node's space."""

    origin: Array  # the point that its positions are measured from
    box: Array  # of those positions
    #: Whether x is negated. A skin that mirrors its mesh leaves that reflection to the part's matrix, so that the
    #: determinant gives the winding, as it does for a rigid part.
    reflected: bool


class _Palette(NamedTuple):
    """The joint matrices of one pose, brought into a range in which float32 is precise."""

    matrices: Array  # (joints, 12): three axes and a translation, all divided by `scale`
    scale: float
    origin: Array  # subtracted from the translations
    reflected: bool  # as in `Deformed`


def deform(deformer: Deformer, vertices: Attributes, origin: Array, morph_weights: Array, world: Array) -> Deformed:
    """Morph and then skin a primitive's vertices, in place.

    `vertices` holds the deformer's changed attributes at rest, with positions measured from `origin`.
    `world` holds the world matrix of every node.
    """
    weighted_targets = zip(morph_weights.tolist(), deformer.rig.targets, strict=False)
    active_targets = [(weight, target) for weight, target in weighted_targets if weight]
    influences = deformer.rig.influences
    palette = _joint_palette(deformer.skin, influences, origin, world) if deformer.skin and influences else None

    lows = []
    highs = []
    for start in range(0, len(vertices["POSITION"]), BLOCK_VERTICES):
        rows = slice(start, start + BLOCK_VERTICES)
        block = {name: values[rows] for name, values in vertices.items()}
        for weight, target in active_targets:
            for name, offsets in target.items():
                block[name] += weight * offsets[rows]
        if palette and influences:
            matrices = _blend_matrices(palette, influences.joints[:, rows], influences.weights[:, rows])
            _skin(block, matrices, palette.scale)
        for values in block.values():
            _zero_overflows(values)
        positions = block["POSITION"].T.copy()
        lows.append(positions.min(axis=1))
        highs.append(positions.max(axis=1))

    box = np.array([np.minimum.reduce(lows), np.maximum.reduce(highs)], float)
    if palette:
        return Deformed(palette.origin, box, palette.reflected)
    return Deformed(origin, box, reflected=False)


def _joint_palette(skin: Skin, influences: Influences, rest_origin: Array, world: Array) -> _Palette:
    count = len(influences.joint_totals)
    matrices = (skin.inverse_binds[:count] @ world[skin.joints[:count]])[:, :, :3]
    matrices[influences.joint_totals == 0] = 0  # an unused joint must not decide the scale, however wild it is
    axes = matrices[:, :3]
    translations = matrices[:, 3]

    # The primitive counts as mirrored if more of it hangs on joints that mirror it than on joints that do not.
    reflected = bool(np.sign(np.linalg.det(axes)) @ influences.joint_totals < 0)
    if reflected:
        matrices[:, :, 0] *= -1

    # Measure from a point near the posed mesh, so that a character far from the world's origin keeps its detail.
    translations += rest_origin @ axes
    main_joint = influences.joints[influences.weights[:, 0].argmax(), 0]
    origin = translations[main_joint].copy()
    translations -= origin
    translations[influences.joint_totals == 0] = 0

    # The squared length of a transformed normal goes with the fourth power of the scale, which would soon leave the
    # range of float32. Dividing by a power of two rounds nothing.
    _, exponent = np.frexp(np.abs(finite(axes)).max())
    scale = float(np.ldexp(1.0, exponent))
    return _Palette((matrices / scale).astype(np.float32).reshape(count, 12), scale, origin, reflected)


def _blend_matrices(palette: _Palette, joints: Array, weights: Array) -> Array:
    """For each of n vertices, the weighted sum of its joints' matrices: (4, 3, n)."""
    blended: Array = np.einsum("kn,knj->nj", weights, palette.matrices.take(joints, axis=0))
    return blended.T.copy().reshape(4, 3, -1)


def _skin(block: Attributes, matrices: Array, scale: float) -> None:
    """Transform each vertex of a block by its own matrix, in place."""
    axes = matrices[:3]
    translations = matrices[3]
    _store(block["POSITION"], (_transform(block["POSITION"], axes) + translations) * scale)
    if "NORMAL" not in block:
        return

    # Normals take the inverse transpose. The cofactor matrix is that times the determinant, and needs no division.
    cofactors = _cofactors(axes)
    handedness = np.sign(_dot(cofactors[0], axes[0]))
    _store(block["NORMAL"], _normalize(_transform(block["NORMAL"], cofactors)) * handedness)
    if "TANGENT" in block:
        _store(block["TANGENT"], _normalize(_transform(block["TANGENT"], axes)))
        block["TANGENT"][:, 3] *= handedness


def _transform(attribute: Array, matrices: Array) -> Array:
    """The x, y and z of an attribute's n rows, each times its own matrix (3, 3, n). The result is (3, n)."""
    products: Array = np.einsum("in,ijn->jn", attribute[:, :3].T.copy(), matrices)
    return products


def _cofactors(matrices: Array) -> Array:
    """Of matrices (3, 3, n). Each row is the cross product of the two other rows."""
    cofactors = np.empty_like(matrices)
    for column in range(3):
        u = (column + 1) % 3
        v = (column + 2) % 3
        for row in range(3):
            a = matrices[(row + 1) % 3]
            b = matrices[(row + 2) % 3]
            np.subtract(a[u] * b[v], a[v] * b[u], out=cofactors[row, column])
    return cofactors


def _dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("in,in->n", a, b)
    return products


def _normalize(vectors: Array) -> Array:
    """Vectors (3, n) scaled to length one. Zero vectors stay zero."""
    lengths = np.sqrt(_dot(vectors, vectors))
    lengths[lengths == 0] = 1
    normalized: Array = vectors / lengths
    return normalized


def _store(attribute: Array, vectors: Array) -> None:
    """Write vectors (3, n) into an attribute's rows. Going axis by axis is faster than assigning the transpose."""
    for axis in range(3):
        attribute[:, axis] = vectors[axis]


def _zero_overflows(values: Array) -> None:
    is_finite = np.isfinite(values)
    if not is_finite.all():
        values[~is_finite] = 0
