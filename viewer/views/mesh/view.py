"""The views of a mesh: the lesson that the mesh settings ask for, and the overlay of its normals."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import structs

from viewer.base.arrays import Array, unit
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.geometry.batches import Batches
from viewer.rendering.hud.room import room_for_scene
from viewer.scene.camera import DEFAULT_BEARING, DEFAULT_FOV, Y_UP, Camera
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Image
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.views.drawing import Drawing
from viewer.views.mesh.kernels import TOPOLOGY_KERNELS, TRIANGLE_ORDER_KERNELS
from viewer.views.mesh.lesson import Lesson, Style
from viewer.views.mesh.topics import TOPICS, QuickTopic, SurfaceTopic, plots_curves

# These load Numba, which the first frame does without, so they are imported where they are used.
if TYPE_CHECKING:
    from viewer.views.mesh.cache_curves import Curves, Orders

TAG_RISE = 16  # in points, from a tag's point to its middle
LEGEND_SHARE = 0.28  # of the picture, on the left or at the bottom, that framing leaves free for the legends


class MeshView(NamedTuple):
    lesson: JobResult[Lesson]
    curves: "Curves | None"  # each triangle order's cache misses
    drawing: Drawing


class MeshExplainer:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._memo = Memo()

    def lesson(self, state: ViewState, pose: Pose, batches: JobResult[Batches]) -> JobResult[Lesson]:
        """Only a topic that reads the buffers needs `batches`."""
        name = state.mesh.explain
        if name is None:
            return JobResult()
        topic = TOPICS[name]
        if isinstance(topic, QuickTopic):
            tile = state.mesh.tile
            lesson = self._memo.get("lesson", (pose.draw_list, name, tile), lambda: topic.make(pose, tile))
            return JobResult(lesson, current=True)

        parts = _subject(self._memo, pose.draw_list, state.selection)
        key = (pose.draw_list, state.selection, name)
        if isinstance(topic, SurfaceTopic):
            return self._jobs.request(
                "lesson", key, lambda: topic.make(parts, pose), "Welding", kernels=TOPOLOGY_KERNELS
            )

        buffers = batches.value
        if not buffers or not batches.current:
            return JobResult(self._jobs.peek("lesson", key).value, error=batches.error)
        # These three settings change only the picture, so they must not make the lesson again.
        settings = structs.replace(state.mesh, scrub=None, moves=(), glyphs=False)
        return self._jobs.request(
            "lesson",
            key,
            lambda: topic.make(buffers, parts, pose, settings),
            "Reading the buffers",
            revision=settings,
            kernels=TRIANGLE_ORDER_KERNELS,
        )

    def aimed(self, state: ViewState, pose: Pose, lesson: Lesson, aspect: float) -> ViewState:
        """The state with a camera that frames what is explained, unless it has a camera already."""
        if state.eye or state.target or state.camera is not None:
            return state
        focus = lesson.focus(pose, state)
        if not focus:
            return state
        bearing = DEFAULT_BEARING if focus.normal is None else unit(focus.normal + 0.1 * DEFAULT_BEARING)
        camera = Camera(bearing, np.zeros(3), Y_UP, state.fov or DEFAULT_FOV, state.orthographic)
        free = LEGEND_SHARE if state.legend else 0.0
        beside_legends = _framing(camera, focus.points, aspect, left=free, below=0)
        above_legends = _framing(camera, focus.points, aspect, left=0, below=free)
        closest = min(beside_legends, above_legends, key=lambda each: each.distance)
        if state.presentation.has_side_panel and state.legend:
            # Beside the panel the room is narrow and has height to spare, so the view goes to its top.
            room = room_for_scene(state.presentation, aspect)
            spare = (room.height / room.zoom - 1) * above_legends.slope * above_legends.distance
            closest = above_legends.moved(0, -spare, 0)
        return state.edit(eye=closest.eye, target=closest.target)

    def update(self, inputs: FrameInputs, lesson: JobResult[Lesson]) -> MeshView:
        if lesson.value:
            drawing = self._draw_lesson(inputs, lesson.value)
        else:
            drawing = Drawing()
            self._memo.forget("picture")
        curves = self._curves(inputs.state, inputs.pose)
        if curves:
            style = Style.of(inputs)
            plot = self._memo.get("curves", (curves, style), lambda: curves.card(style))
            drawing += Drawing(legends=(plot,))
        return MeshView(lesson, curves, drawing)

    def _draw_lesson(self, inputs: FrameInputs, lesson: Lesson) -> Drawing:
        camera = inputs.camera if lesson.follows_camera else None
        key = (lesson, inputs.pose, inputs.state.mesh, inputs.state.selection, Style.of(inputs), camera)
        picture = self._memo.get("picture", key, lambda: lesson.picture(inputs))
        return Drawing(
            face_colors=tuple(picture.face_colors),
            shapes=tuple(picture.shapes),
            legends=tuple(picture.cards),
            sprites=_place_tags(inputs, picture.tags),
            hide_scene=bool(picture.face_colors),
            dim_scene=picture.dim_scene,
            only_parts=picture.parts,
        )

    def _curves(self, state: ViewState, pose: Pose) -> "Curves | None":
        if not plots_curves(state.mesh.explain):
            return None
        parts = _subject(self._memo, pose.draw_list, state.selection)

        def reorder() -> "Orders":
            from viewer.views.mesh.cache_curves import Orders

            return Orders(parts, pose)

        key = (pose.draw_list, state.selection)
        orders = self._jobs.request("orders", key, reorder, "Trying each order", kernels=TRIANGLE_ORDER_KERNELS).value
        if not orders:
            return None
        cache = (state.mesh.cache_size, state.mesh.cache_model)
        return self._jobs.request("curves", orders, lambda: orders.curves(*cache), "Simulating", revision=cache).value


class NormalsView(NamedTuple):
    drawing: Drawing = Drawing()


class NormalsOverlay:
    """Draws the normals of the selection, or of the whole scene, as short lines."""

    def __init__(self, _scene: Scene, jobs: Jobs) -> None:
        self._jobs = jobs
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> NormalsView:
        if not inputs.state.mesh.glyphs:
            return NormalsView()
        from viewer.views.mesh.normal_glyphs import normal_glyphs

        pose = inputs.pose
        parts = _subject(self._memo, pose.draw_list, inputs.state.selection)
        key = (pose.draw_list, inputs.state.selection)
        glyphs = self._jobs.request("glyphs", key, lambda: normal_glyphs(pose, parts), revision=pose).value
        if not glyphs:
            return NormalsView()
        return NormalsView(Drawing(shapes=(glyphs,), hide_selection=True))


def _subject(memo: Memo, draw_list: DrawList, node: int | None) -> Array:
    """The parts to explain: the selected node's triangles or, if it has none, the whole scene's."""
    if node is None or node >= len(draw_list.nodes):
        return draw_list.triangle_parts
    selected = memo.get(
        "subject", (draw_list, node), lambda: np.intersect1d(draw_list.parts_below(node), draw_list.triangle_parts)
    )
    return selected if len(selected) else draw_list.triangle_parts


def _framing(camera: Camera, points: Array, aspect: float, left: float, below: float) -> Camera:
    """A camera that frames some points, and leaves shares of the picture free to their left and below them."""
    camera = camera.framing(points, aspect * (1 - left) / (1 - below))
    camera = camera.zoomed(1 / (1 - below), camera.target)
    half_height = camera.slope * camera.distance
    return camera.moved(-left * aspect * half_height, -below * half_height, 0)


def _place_tags(inputs: FrameInputs, tags: list[tuple[Array, Image]]) -> tuple[Sprite, ...]:
    """Each tag goes over its point, and higher if it would cover another. So the lowest is placed first."""
    in_view = []
    for point, image in tags:
        x, y = inputs.camera.on_screen(point[None], inputs.aspect)[0]
        if 0 < x < 1 and 0 < y < 1:
            in_view.append((x, y, image))
    in_view.sort(key=lambda tag: -tag[1])

    sprites: list[Sprite] = []
    for x, y, image in in_view:
        height, width = image.pixels.shape[:2]
        left = round(x * inputs.size[0] - width / 2)
        top = round(y * inputs.size[1] - height / 2 - TAG_RISE * inputs.scale)
        for other in sorted(sprites, key=lambda sprite: -sprite.top):
            overlaps_across = -width < left - other.left < other.image.pixels.shape[1]
            if overlaps_across and abs(top - other.top) <= height:
                top = other.top - height - 1
        sprites.append(Sprite(image, left, top))
    return tuple(sprites)
