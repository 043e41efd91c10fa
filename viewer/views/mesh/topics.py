"""The table of the topics that `explain` can name, with how each one's lesson is made.

A lesson's module is imported only when the lesson is made, so that the first frame need not load Numba.
"""

from collections.abc import Callable
from typing import NamedTuple

from viewer.base.arrays import Array
from viewer.rendering.geometry.batches import Batches, make_batches
from viewer.scene.pose import Pose
from viewer.settings.mesh import MeshSettings, Topic
from viewer.views.mesh.lesson import Lesson


class QuickTopic(NamedTuple):
    """Its lesson is made within the frame, from the pose and the size of a tile."""

    make: Callable[[Pose, int], Lesson]


class SurfaceTopic(NamedTuple):
    """Its lesson welds some parts of the scene, and so is made by a job."""

    make: Callable[[Array, Pose], Lesson]


class BufferTopic(NamedTuple):
    """Its lesson reads the buffers that really draw the scene, so its job waits for them."""

    make: Callable[[Batches, Array, Pose, MeshSettings], Lesson]
    plots_curves: bool = False  # It also plots each triangle order's cache misses.


def _drawing_order(batches: Batches, parts: Array, pose: Pose, settings: MeshSettings) -> Lesson:
    from viewer.views.mesh.triangle_order import DrawingOrder

    return DrawingOrder(batches, parts, pose, settings)


def _byte_layout(batches: Batches, parts: Array, pose: Pose, settings: MeshSettings) -> Lesson:
    from viewer.views.mesh.byte_layout import ByteLayout

    return ByteLayout(batches, make_batches(pose.draw_list), parts, settings.triangle_order)


def _flaws(parts: Array, pose: Pose) -> Lesson:
    from viewer.views.mesh.topology import Flaws

    return Flaws(parts, pose, False)


def _components(parts: Array, pose: Pose) -> Lesson:
    from viewer.views.mesh.topology import Flaws

    return Flaws(parts, pose, True)


def _adjacency(parts: Array, pose: Pose) -> Lesson:
    from viewer.views.mesh.one_ring import VertexWalk

    return VertexWalk(parts, pose)


def _matrix_stack(pose: Pose, _tile: int) -> Lesson:
    from viewer.views.mesh.matrix_stack import StackLesson

    return StackLesson(pose)


def _tiles(_pose: Pose, tile: int) -> Lesson:
    from viewer.views.mesh.tiling import MemoryOrder

    return MemoryOrder(tile, False)


def _bricks(_pose: Pose, tile: int) -> Lesson:
    from viewer.views.mesh.tiling import MemoryOrder

    return MemoryOrder(tile, True)


TOPICS: dict[Topic, QuickTopic | SurfaceTopic | BufferTopic] = {
    "misses": BufferTopic(_drawing_order, plots_curves=True),
    "order": BufferTopic(_drawing_order),
    "cache": BufferTopic(_drawing_order),
    "strips": BufferTopic(_drawing_order),
    "bytes": BufferTopic(_byte_layout),
    "topology": SurfaceTopic(_flaws),
    "components": SurfaceTopic(_components),
    "adjacency": SurfaceTopic(_adjacency),
    "stack": QuickTopic(_matrix_stack),
    "tiles": QuickTopic(_tiles),
    "bricks": QuickTopic(_bricks),
}


def reads_buffers(topic: Topic | None) -> bool:
    return topic is not None and isinstance(TOPICS[topic], BufferTopic)


def plots_curves(topic: Topic | None) -> bool:
    entry = TOPICS[topic] if topic else None
    return isinstance(entry, BufferTopic) and entry.plots_curves
