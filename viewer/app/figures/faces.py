"""The triangles of a frame, with one shade for each."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.srgb import to_linear, to_srgb
from viewer.mesh.normals import area_normals
from viewer.rendering.debug_draw import SEGMENT, DebugDraw, segments
from viewer.rendering.frame import FaceColorDraw, Frame, Order, Primitives
from viewer.rendering.geometry.batches import WIDTHS
from viewer.rendering.hud.legend import is_light
from viewer.rendering.passes.tonemap import DIMMING, PALE
from viewer.scene.pose import Pose
from viewer.scene.vertex_pool import Copies

#: Faces are lit from beside the eye, as in `face_colors.frag`. The direction is along the camera's axes.
TO_LIGHT = np.array([0.3, 0.5, -0.8])
AMBIENT = 0.35
#: Every ordinary surface mirrors this much white light, and the tone map expects it.
REFLECTED = 0.04
#: Coloured faces move this share of the way to the eye, to win over the surfaces that they coincide with.
LIFT = 1e-4


class Faces(NamedTuple):
    """Each face turns the light behind it into `emitted + transmittance * behind`.

    Light is linear RGB with a fourth channel, as in the renderer: the share of it that skips the tone map.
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
    """All that can show from the eye's side. Where the painter is at work, those so far, in the painter's order."""
    groups = [Faces(np.empty((0, 3, 3)), np.empty((0, 4)), np.empty((0, 4)))]
    parts = np.intersect1d(shown_parts(frame), frame.pose.draw_list.triangle_parts)
    if frame.transparent.order is Order.PAINTED:
        if painted := frame.transparent.of_parts(frame.batches.shown).triangles:
            groups.append(_painted_faces(frame, painted))
    elif len(parts):
        groups.append(_scene_faces(frame, parts))
    groups += [_colored_faces(frame, draw) for draw in frame.face_colors]
    return Faces(*(np.concatenate(column) for column in zip(*groups, strict=True)))


def displayed(light: Array, frame: Frame) -> Array:
    """The linear colours (n, 3) that light (n, 4) is shown as. This is the twin of `tonemap.frag`."""
    color = light[:, :3]
    as_is = light[:, 3:]
    if frame.state.tonemap != "none":
        color = _neutral(color) * (1 - as_is) + color * as_is
    if frame.dim_scene:
        floor = PALE if is_light(frame.state.background) else 0.0
        grey = floor + 0.3 * color @ (0.25, 0.6, 0.15)
        color = color + (grey[:, None] - color) * DIMMING * (1 - as_is)
    return color.clip(0, 1)


def scene_lines(frame: Frame) -> DebugDraw:
    """The scene's own lines, which are opaque and unlit, as an overlay that surfaces hide completely."""
    pose = frame.pose
    draw_list = pose.draw_list
    rows = [np.empty(0, SEGMENT)]
    for part in np.setdiff1d(shown_parts(frame), draw_list.triangle_parts)[:, None]:
        copies = draw_list.pool.copies(draw_list.part_shape[part])
        ends = (pose.world_points(part, copies) - frame.camera.eye)[copies.indices.reshape(-1, 2)]
        material = pose.materials[draw_list.part_material[part[0]]]
        color = material.base_color * _vertex_colors(pose, copies)[copies.indices.reshape(-1, 2)].mean(axis=1)
        srgb = to_srgb((color[:, :3] + material.emissive).clip(0, 1))
        rows.append(
            segments(ends[:, 0], ends[:, 1], np.pad(srgb, ((0, 0), (0, 1)), constant_values=1), 1 / frame.scale)
        )
    return DebugDraw(frame.camera.eye, np.concatenate(rows), hidden_opacity=0.0, sectioned=True, keeps_colors=True)


def _vertex_colors(pose: Pose, copies: Copies) -> Array:
    if "COLOR_0" not in pose.attributes:
        return np.ones((len(copies.sources), 4))
    return np.asarray(pose.attributes["COLOR_0"][copies.sources])


def _scene_faces(frame: Frame, parts: Array) -> Faces:
    pose = frame.pose
    draw_list = pose.draw_list
    copies = draw_list.pool.copies(draw_list.part_shape[parts])
    corner_colors = _vertex_colors(pose, copies)[copies.indices.reshape(-1, 3)]
    face_parts = np.repeat(parts, draw_list.face_counts(parts))
    return _shaded(frame, pose.triangles(parts) - frame.camera.eye, face_parts, corner_colors)


def _painted_faces(frame: Frame, painted: Primitives) -> Faces:
    batch = painted.batch
    points = batch.projected(frame.pose, frame.camera.eye, np.eye(4, 3))
    colors = np.ones((len(points), 4))
    if "COLOR_0" in batch.columns:
        first = sum(WIDTHS[name] for name in batch.columns[: batch.columns.index("COLOR_0")])
        colors = batch.vertices[:, first : first + 4]
    return _shaded(frame, points[painted.faces], painted.parts, colors[painted.faces])


def _shaded(frame: Frame, triangles: Array, parts: Array, corner_colors: Array) -> Faces:
    pose = frame.pose
    material_numbers = pose.draw_list.part_material[parts]

    def of_faces(name: str) -> Array:
        return np.asarray(np.array([getattr(material, name) for material in pose.materials])[material_numbers])

    base_color = of_faces("base_color") * corner_colors.mean(axis=1)
    color = base_color[:, :3]
    alpha_mode = of_faces("alpha_mode")
    alpha = np.where(alpha_mode == "BLEND", base_color[:, 3], 1.0)[:, None]

    is_unlit = of_faces("unlit")[:, None]
    transmission = (of_faces("transmission") * (1 - of_faces("metallic")))[:, None] * ~is_unlit
    diffuse = color * _lighting(frame, triangles) * (1 - transmission)
    lit = diffuse + REFLECTED * of_faces("specular")[:, None] + of_faces("emissive")
    emitted = alpha * np.column_stack([np.where(is_unlit, color, lit * 2**frame.state.exposure), is_unlit])
    tint = np.column_stack([color, color.mean(axis=1)])
    faces = Faces(triangles, emitted, 1 - alpha + alpha * transmission * tint)

    to_eye = -frame.camera.axes[2] if frame.camera.orthographic else -triangles[:, 0]
    faces_eye = (area_normals(triangles) * to_eye).sum(axis=1) > 0
    is_cut_out = (alpha_mode == "MASK") & (base_color[:, 3] < of_faces("alpha_cutoff"))
    return faces.only((faces_eye | of_faces("double_sided")) & ~is_cut_out & (alpha[:, 0] > 0))


def _colored_faces(frame: Frame, draw: FaceColorDraw) -> Faces:
    camera = frame.camera
    triangles = draw.mesh.points[draw.mesh.faces[: draw.drawn]] + (draw.mesh.origin - camera.eye)
    if not frame.hide_scene:
        triangles = triangles - LIFT * (camera.axes[2] * camera.distance if camera.orthographic else triangles)
    colors = draw.colors.rgba[: len(triangles)]
    shaded = to_linear(colors[:, :3] / 255) * _lighting(frame, triangles)
    emitted = np.column_stack([shaded, np.ones(len(shaded))])  # The colours are data, so they skip the tone map.
    return Faces(triangles, emitted, np.zeros_like(emitted)).only(colors[:, 3] > 0)


def _lighting(frame: Frame, triangles: Array) -> Array:
    normals = area_normals(triangles)
    lengths = np.maximum(np.linalg.norm(normals, axis=1), np.finfo(float).tiny)
    facing = np.abs(normals @ (TO_LIGHT @ frame.camera.axes)) / lengths
    return np.asarray(AMBIENT + (1 - AMBIENT) * facing[:, None])


def _neutral(light: Array) -> Array:
    """The Khronos PBR Neutral tone map."""
    knee = 0.8 - REFLECTED
    headroom = 1 - knee
    least = np.minimum(light.min(axis=1, keepdims=True), 2 * REFLECTED)
    light = light - (least - least**2 / (4 * REFLECTED))
    highest = np.maximum(light.max(axis=1, keepdims=True), knee)
    compressed = 1 - headroom**2 / (highest + headroom - knee)
    saturation = 1 / (0.15 * (highest - compressed) + 1)
    return np.asarray(compressed * (1 - saturation) + light * (compressed / highest) * saturation)
