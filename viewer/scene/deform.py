"""Morph targets and skinning. They run on the CPU, so that trees, picking and the picture share one result."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, finite, unit
from viewer.scene.draw_list import Deformer
from viewer.scene.graph import cofactors_of


class Deformed(NamedTuple):
    """A primitive in one pose. A skinned one is in world space, any other in its node's space."""

    attributes: dict[str, Array]
    origin: Array  # the point that its positions are measured from
    #: Whether x is negated. A skin that mirrors its mesh leaves that reflection to the part's matrix, so that the
    #: determinant gives the winding, as it does for a rigid part.
    reflected: bool


def deform(deformer: Deformer, weights: Array, world: Array) -> Deformed:
    attributes = dict(deformer.primitive.attributes)
    for weight, target in zip(weights.tolist(), deformer.primitive.targets, strict=False):
        if weight:
            attributes |= {name: attributes[name] + weight * finite(offset) for name, offset in target.items()}
    joints, influence = deformer.primitive.joints, deformer.primitive.weights
    reflected = False
    if deformer.skin and joints is not None and influence is not None:
        palette = deformer.skin.inverse_binds @ world[deformer.skin.joints]
        reflected = _mirrors(palette, joints, influence)
        if reflected:
            palette[:, :, 0] *= -1
        attributes |= _skinned(attributes, palette, joints, influence)
    origin = attributes["POSITION"][0].astype(float)
    attributes["POSITION"] = attributes["POSITION"] - origin
    attributes = {name: finite(values.astype(np.float32, copy=False)) for name, values in attributes.items()}
    return Deformed(attributes, origin, reflected)


def _mirrors(palette: Array, joints: Array, influence: Array) -> bool:
    """Whether more of a primitive hangs on joints that mirror it than on joints that do not."""
    handedness = np.sign(np.linalg.det(palette[:, :3, :3]))
    return bool((handedness < 0).any() and (handedness[joints] * influence).sum() < 0)


def _skinned(attributes: dict[str, Array], palette: Array, joints: Array, influence: Array) -> dict[str, Array]:
    # Weights sum to one only roughly, so measure from near the skeleton, where the error moves nothing.
    anchor = palette[0, 3, :3]
    nearby = palette[:, :, :3].copy()
    nearby[:, 3] -= anchor
    blended = (influence[:, None, :] @ nearby.reshape(-1, 12).take(joints, axis=0)).reshape(-1, 4, 3)
    axes = blended[:, :3]
    moved = {"POSITION": _times(attributes["POSITION"], axes) + blended[:, 3] + anchor}
    if "NORMAL" in attributes:
        cofactors = cofactors_of(axes)
        handedness = np.sign(np.einsum("ni,ni->n", cofactors[:, 0], axes[:, 0]))[:, None]
        moved["NORMAL"] = unit(_times(attributes["NORMAL"], cofactors)) * handedness
        if "TANGENT" in attributes:
            tangents = attributes["TANGENT"]
            moved["TANGENT"] = np.hstack([unit(_times(tangents[:, :3], axes)), tangents[:, 3:] * handedness])
    return moved


def _times(vectors: Array, matrices: Array) -> Array:
    products: Array = np.einsum("ni,nij->nj", vectors, matrices)
    return products
