"""The triangles of a frame, with one shade for each."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import FaceColorDraw, Frame
from viewer.rendering.hud.colormaps import to_linear
from viewer.rendering.hud.legend import is_light
from viewer.rendering.passes.tonemap import DIMMING, PALE

#: Faces are lit from beside the eye, as in `face_colors.frag`. The direction is along the camera's axes.
TO_LIGHT = np.array([0.3, 0.5, -0.8])
AMBIENT = 0.35
#: Coloured faces move this share of the way to the eye, to win over the surfaces that they coincide with.
LIFT = 1e-4


class Faces(NamedTuple):
    """Each face turns the light behind it into `emitted + transmittance * behind`.

    Light is linear RGB with a fourth channel, as in the renderer: the share of it that is the background's.
    """

    triangles: Array  # (n, 3, 3), measured from the eye
    emitted: Array  # (n, 4)
    transmittance: Array  # (n, 4)

    def only(self, chosen: Array) -> "Faces":
        return Faces(self.triangles[chosen], self.emitted[chosen], self.transmittance[chosen])


def shown_parts(frame: Frame) -> Array:
    parts = np.arange(0 if frame.hide_scene else len(frame.pose.boxes))
    return parts if frame.batches.shown is None else parts[frame.batches.shown[parts]]


def shaded_faces(frame: Frame) -> Faces:
    """All that can show from the eye's side. The scene's parts must all be triangles."""
    groups = [Faces(np.empty((0, 3, 3)), np.empty((0, 4)), np.empty((0, 4)))]
    parts = shown_parts(frame)
    if len(parts):
        groups.append(_scene_faces(frame, parts))
    groups += [_colored_faces(frame, draw) for draw in frame.face_colors]
    return Faces(*(np.concatenate(column) for column in zip(*groups, strict=True)))


def displayed(light: Array, frame: Frame) -> Array:
    """The linear colours (n, 3) that light (n, 4) is shown as. This is the twin of `tonemap.frag`."""
    color = light[:, :3]
    background_share = light[:, 3:]
    if frame.state.tonemap != "none":
        color = _neutral(color) * (1 - background_share) + color * background_share
    if frame.dim_scene:
        floor = PALE if is_light(frame.state.background) else 0.0
        grey = floor + 0.3 * color @ (0.25, 0.6, 0.15)
        color = color + (grey[:, None] - color) * DIMMING * (1 - background_share)
    return color.clip(0, 1)


def _scene_faces(frame: Frame, parts: Array) -> Faces:
    pose = frame.pose
    draw_list = pose.draw_list
    triangles = pose.triangles(parts) - frame.camera.eye
    material_numbers = np.repeat(draw_list.part_material[parts], draw_list.face_counts(parts))

    def of_faces(name: str) -> Array:
        return np.array([getattr(material, name) for material in pose.materials])[material_numbers]

    base_color = of_faces("base_color")
    if "COLOR_0" in pose.attributes:
        copies = draw_list.pool.copies(draw_list.part_shape[parts])
        vertex_colors = pose.attributes["COLOR_0"][copies.sources]
        base_color = base_color * vertex_colors[copies.indices.reshape(-1, 3)].mean(axis=1)
    color = base_color[:, :3]
    alpha_mode = of_faces("alpha_mode")
    alpha = np.where(alpha_mode == "BLEND", base_color[:, 3], 1.0)[:, None]

    is_unlit = of_faces("unlit")[:, None]
    transmission = (of_faces("transmission") * (1 - of_faces("metallic")))[:, None] * ~is_unlit
    lit = color * _lighting(frame, triangles) * (1 - transmission) + of_faces("emissive")
    emitted = alpha * np.where(is_unlit, color, lit) * 2**frame.state.exposure
    tint = np.column_stack([color, color.mean(axis=1)])
    faces = Faces(triangles, np.pad(emitted, ((0, 0), (0, 1))), 1 - alpha + alpha * transmission * tint)

    to_eye = -frame.camera.axes[2] if frame.camera.orthographic else -triangles[:, 0]
    faces_eye = (_normals(triangles) * to_eye).sum(axis=1) > 0
    is_cut_out = (alpha_mode == "MASK") & (base_color[:, 3] < of_faces("alpha_cutoff"))
    return faces.only((faces_eye | of_faces("double_sided")) & ~is_cut_out & (alpha[:, 0] > 0))


def _colored_faces(frame: Frame, draw: FaceColorDraw) -> Faces:
    camera = frame.camera
    triangles = draw.mesh.points[draw.mesh.faces[: draw.drawn]] + (draw.mesh.origin - camera.eye)
    if not frame.hide_scene:
        triangles = triangles - LIFT * (camera.axes[2] * camera.distance if camera.orthographic else triangles)
    colors = draw.colors.rgba[: len(triangles)]
    emitted = np.pad(to_linear(colors[:, :3] / 255) * _lighting(frame, triangles), ((0, 0), (0, 1)))
    return Faces(triangles, emitted, np.zeros_like(emitted)).only(colors[:, 3] > 0)


def _normals(triangles: Array) -> Array:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _lighting(frame: Frame, triangles: Array) -> Array:
    normals = _normals(triangles)
    lengths = np.maximum(np.linalg.norm(normals, axis=1), np.finfo(float).tiny)
    facing = np.abs(normals @ (TO_LIGHT @ frame.camera.axes)) / lengths
    return np.asarray(AMBIENT + (1 - AMBIENT) * facing[:, None])


def _neutral(light: Array) -> Array:
    """The Khronos PBR Neutral tone map."""
    reflected = 0.04
    knee = 0.8 - reflected
    headroom = 1 - knee
    least = np.minimum(light.min(axis=1, keepdims=True), 2 * reflected)
    light = light - (least - least**2 / (4 * reflected))
    highest = np.maximum(light.max(axis=1, keepdims=True), knee)
    compressed = 1 - headroom**2 / (highest + headroom - knee)
    saturation = 1 / (0.15 * (highest - compressed) + 1)
    return np.asarray(compressed * (1 - saturation) + light * (compressed / highest) * saturation)
