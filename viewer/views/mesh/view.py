"""Chooses and keeps the picture that the mesh settings ask for."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from viewer.base.arrays import Array, unit
from viewer.jobs.scheduler import JobResult, Jobs, Memo
from viewer.rendering.frame import Frame, Sprite
from viewer.rendering.geometry.batches import Batches, make_batches
from viewer.scene.camera import DEFAULT_BEARING, DEFAULT_FOV, Y_UP, Camera
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.mesh.lesson import Lesson, Picture, Style

if TYPE_CHECKING:
    from viewer.views.mesh.cache_curves import Curves, Orders

#: The topics that read the real buffers, and so wait for them.
OF_THE_BUFFERS = ("misses", "order", "cache", "strips", "bytes")
TAG_RISE = 16  # in points
CARD_SHARE = 0.28  # of the picture, on the left or at the bottom, that framing leaves to the cards


class Explainer:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._memo = jobs, Memo()
        self.shown: JobResult[Lesson] = JobResult()  # in the latest frame, for the panels
        self.plotted: Curves | None = None

    def lesson(self, state: ViewState, pose: Pose, batches: JobResult[Batches]) -> JobResult[Lesson]:
        settings, topic = state.mesh, state.mesh.explain
        if topic is None:
            return JobResult()
        parts, key = self._subject(state, pose), (pose.draw_list, state.selection, topic)
        if topic in ("stack", "tiles", "bricks"):
            made = self._memo.get(
                "lesson", (pose.draw_list, topic, settings.tile), lambda: _at_once(topic, settings.tile, pose)
            )
            return JobResult(made, current=True)
        if topic not in OF_THE_BUFFERS:
            return self._jobs.request(
                "lesson", key, lambda: _of_surface(topic, parts, pose), "Welding", kernels="topology"
            )
        if not (batches.current and (buffers := batches.value)):
            return JobResult(self._jobs.peek("lesson", key).value, error=batches.error)
        revision = structs.replace(settings, scrub=None, moves=(), glyphs=False)
        return self._jobs.request(
            "lesson",
            key,
            lambda: _of_buffers(buffers, parts, pose, revision),
            "Reading the buffers",
            revision,
            "orders",
        )

    def _curves(self, state: ViewState, pose: Pose) -> "Curves | None":
        if state.mesh.explain != "misses":
            return None
        parts, key, cache = (
            self._subject(state, pose),
            (pose.draw_list, state.selection),
            (state.mesh.cache_size, state.mesh.cache_model),
        )

        def reorder() -> "Orders":
            from viewer.views.mesh.cache_curves import Orders

            return Orders(parts, pose)

        if not (orders := self._jobs.request("orders", key, reorder, "Trying each order", kernels="orders").value):
            return None
        return self._jobs.request("curves", orders, lambda: orders.curves(*cache), "Simulating", cache).value

    def aimed(self, state: ViewState, pose: Pose, lesson: Lesson, aspect: float) -> ViewState:
        """With a camera that frames what is explained, unless the state has one."""
        if state.eye or state.target or state.camera is not None or not (focus := lesson.focus(pose, state)):
            return state
        bearing = DEFAULT_BEARING if focus.normal is None else unit(focus.normal + 0.1 * DEFAULT_BEARING)
        camera = Camera(bearing, np.zeros(3), Y_UP, state.fov or DEFAULT_FOV, state.orthographic)
        spared = CARD_SHARE * state.legend
        ways = (_framing(camera, focus.points, aspect, *room) for room in ((spared, 0), (0, spared)))
        camera = min(ways, key=lambda each: each.distance)
        return state.edit(eye=camera.eye, target=camera.target)

    def show(self, frame: Frame, found: JobResult[Lesson]) -> None:
        state, pose, style = frame.state, frame.pose, Style.of(frame)
        self.shown, self.plotted = found, self._curves(state, pose)
        if lesson := found.value:
            key = lesson, pose, state.mesh, state.selection, style, frame.camera if lesson.follows_camera else None
            _add(frame, self._memo.get("picture", key, lambda: lesson.picture(frame)))
        else:
            self._memo.forget("picture")
        if curves := self.plotted:
            frame.legends.append(self._memo.get("curves", (curves, style), lambda: curves.card(style)))
        if state.mesh.glyphs:
            from viewer.views.mesh.normal_glyphs import normal_glyphs

            parts, subject = self._subject(state, pose), (pose.draw_list, state.selection)
            if glyphs := self._jobs.request("glyphs", subject, lambda: normal_glyphs(pose, parts), revision=pose).value:
                frame.shapes.append(glyphs)
                frame.selected_parts = None

    def _subject(self, state: ViewState, pose: Pose) -> Array:
        """The selection's triangles, or if it has none the whole scene's."""
        draw_list, node = pose.draw_list, state.selection
        if node is None or node >= len(draw_list.nodes):
            return draw_list.triangle_parts
        below = self._memo.get(
            "subject", (draw_list, node), lambda: np.intersect1d(draw_list.parts_below(node), draw_list.triangle_parts)
        )
        return below if len(below) else draw_list.triangle_parts


def _framing(camera: Camera, points: Array, aspect: float, left: float, below: float) -> Camera:
    """With shares of the picture left free."""
    camera = camera.framing(points, aspect * (1 - left) / (1 - below))
    camera = camera.zoomed(1 / (1 - below), camera.target)
    half_height = camera.slope * camera.distance
    return camera.moved(-left * aspect * half_height, -below * half_height, 0)


def _at_once(topic: str, tile: int, pose: Pose) -> Lesson:
    from viewer.views.mesh.matrix_stack import StackLesson
    from viewer.views.mesh.tiling import MemoryOrder

    return StackLesson(pose) if topic == "stack" else MemoryOrder(tile, topic == "bricks")


def _of_surface(topic: str, parts: Array, pose: Pose) -> Lesson:
    from viewer.views.mesh.one_ring import VertexWalk
    from viewer.views.mesh.topology import Flaws

    return VertexWalk(parts, pose) if topic == "adjacency" else Flaws(parts, pose, topic == "components")


def _of_buffers(batches: Batches, parts: Array, pose: Pose, settings: MeshSettings) -> Lesson:
    from viewer.views.mesh.byte_layout import ByteLayout
    from viewer.views.mesh.triangle_order import DrawingOrder

    if settings.explain == "bytes":
        return ByteLayout(batches, make_batches(pose.draw_list), parts, settings.triangle_order)
    return DrawingOrder(batches, parts, pose, settings)


def _add(frame: Frame, picture: Picture) -> None:
    frame.face_colors += picture.face_colors
    frame.shapes += picture.shapes
    frame.legends += picture.cards
    frame.hide_scene |= bool(picture.face_colors)
    frame.dim_scene |= picture.dim_scene
    if picture.parts is not None:
        _show_only(frame, picture.parts)
    frame.sprites += _placed(frame, picture.tags)


def _placed(frame: Frame, tags: list[tuple[Array, Image]]) -> list[Sprite]:
    """Each over its point, and higher if that would cover another."""
    spots = [(frame.camera.on_screen(point[None], frame.aspect)[0], image) for point, image in tags]
    sprites: list[Sprite] = []
    for (x, y), image in sorted(
        (each for each in spots if (abs(each[0] - 0.5) < 0.5).all()), key=lambda each: -each[0][1]
    ):
        tall, wide = image.pixels.shape[:2]
        left, top = round(x * frame.size[0] - wide / 2), round(y * frame.size[1] - tall / 2 - TAG_RISE * frame.scale)
        for other in sorted(sprites, key=lambda each: -each.top):
            if -wide < left - other.left < other.image.pixels.shape[1] and abs(top - other.top) <= tall:
                top = other.top - tall - 1
        sprites.append(Sprite(image, left, top))
    return sprites


def _show_only(frame: Frame, parts: Array) -> None:
    shown = np.zeros(len(frame.pose.boxes), bool)
    shown[parts] = True
    frame.batches, frame.selected_parts, frame.highlights, frame.comparison = (
        frame.batches._replace(shown=shown),
        None,
        [],
        None,
    )
