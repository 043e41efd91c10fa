"""A loaded file, and the choice of what to show from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.scene.animation import Clip
from viewer.scene.components import Light, Mesh, Node, Primitive, Projection, SceneRoots, Skin
from viewer.scene.draw_list import DrawList
from viewer.scene.graph import Graph
from viewer.scene.locate import Location, locate
from viewer.scene.material import Material
from viewer.scene.node_edits import Move
from viewer.scene.pose import MAX_COORDINATE, Pose
from viewer.scene.properties import UNCHANGED, PropertyEditor
from viewer.scene.pvs import VisibleSets
from viewer.scene.visibility import Visibility

ALL_CLIPS = "all"
_MAX_NAMES_LISTED = 12
#: A tour may go to and fro between a few sets of hidden things, and each keeps its draw list.
_RESTRICTIONS_KEPT = 4


class Choice(NamedTuple):
    """Which of a file's scenes, variants and animation clips to show, by name or number, and what to hide."""

    scene: str | int | None = None
    variant: str | int | None = None
    clip: str | int | None = None
    visibility: Visibility = Visibility()


AS_SAVED = Choice()


@dataclass(eq=False, repr=False)
class Scene:
    """Everything in one file. It never changes; a `DrawList` and a `Pose` say what is drawn, and where."""

    graph: Graph
    nodes: list[Node]
    meshes: list[Mesh]
    materials: list[Material]
    layouts: list[SceneRoots]  # glTF's scenes; there is always at least one
    default_scene: int = 0
    skins: list[Skin] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    cameras: list[Projection] = field(default_factory=list)
    lights: list[Light] = field(default_factory=list)
    variants: list[str] = field(default_factory=list)
    editor: PropertyEditor | None = None  # if a clip changes materials, lights or cameras
    path: Path | None = None
    linked_files: list[Path] = field(default_factory=list)  # the buffers and images that the file refers to
    maps: list[str] = field(default_factory=list)  # of a game's file, which is opened one map at a time
    start_camera: int | None = None  # the view to open with, where the file has one that is meant for that
    own_tree: Callable[[], Any] | None = None  # makes the `Tree` that came with the file, over `triangles()`
    visible_sets: VisibleSets | None = None  # of a level that came with a PVS
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    file_stamp: tuple[int, int] | None = None  # the time and size of a watched file, as they were when it was read

    def __post_init__(self) -> None:
        self._last_draw_list: tuple[tuple[int, int | None], DrawList] | None = None
        self._restricted: dict[tuple[Visibility, frozenset[int]], DrawList] = {}  # made from that draw list

    def __repr__(self) -> str:
        return f"<Scene {self.name}: {len(self.nodes)} nodes, {len(self.meshes)} meshes>"

    @property
    def name(self) -> str:
        return self.path.name if self.path else "untitled"

    @classmethod
    def from_triangles(cls, triangles: Array) -> "Scene":
        """A scene of plain grey triangles, from an (n, 3, 3) array."""
        in_range = (np.abs(triangles) < MAX_COORDINATE / 10).all(axis=(1, 2))
        corners = triangles[in_range].reshape(-1, 3)

        # Vertices are float32, so they are measured from their centre, and the node's float64 matrix puts them back.
        centre = corners.mean(axis=0, keepdims=True) if len(corners) else np.zeros((1, 3))
        local = np.eye(4)[None]
        local[:, 3, :3] = centre
        graph = Graph(
            children=[[]],
            parent=np.array([-1]),
            translation=centre,
            rotation=np.array([[0.0, 0, 0, 1]]),
            scale=np.ones((1, 3)),
            local=local,
        )
        faces = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3)
        primitives = [Primitive({"POSITION": (corners - centre).astype(np.float32)}, faces, 0)] if len(faces) else []
        grey = Material(base_color=(0.34, 0.36, 0.4, 1), metallic=0, roughness=0.6, double_sided=True)
        return cls(graph, [Node("triangles", mesh=0)], [Mesh(primitives)], [grey], [SceneRoots("", [0])])

    def scene_number(self, scene: str | int | None) -> int:
        return self.default_scene if scene is None else _find("scene", scene, [each.name for each in self.layouts])

    def draw_list(self, scene: str | int | None = None, variant: str | int | None = None) -> DrawList:
        """What one of the file's scenes draws, in one of its material variants, when it is at rest."""
        return self._shown(Choice(scene, variant), self._invisible_at_rest)

    def invisible_nodes(self, clip: str | int | None, time: float | None) -> frozenset[int]:
        """The nodes that the file itself marks as invisible at a time. All below them are hidden too."""
        switches = self.clip(clip).switches
        if time is None or not switches:
            return self._invisible_at_rest
        visible = {channel.node: bool(channel.sample(time)[0]) for channel in switches}
        switched_off = {node for node, is_visible in visible.items() if not is_visible}
        return self._invisible_at_rest.difference(visible) | switched_off

    @cached_property
    def _invisible_at_rest(self) -> frozenset[int]:
        return frozenset(number for number, node in enumerate(self.nodes) if not node.visible)

    def _shown(self, choice: Choice, invisible: frozenset[int]) -> DrawList:
        """The same object comes back while the same things are hidden, so what was built for it stays good."""
        whole = self._whole_draw_list(choice.scene, choice.variant)
        key = (choice.visibility, invisible)
        shown = self._restricted.get(key)
        if shown is None or shown.whole is not whole:
            shown = choice.visibility.applied_to(whole, invisible)
            recent = [(other, each) for other, each in self._restricted.items() if each.whole is whole]
            self._restricted = dict([*recent, (key, shown)][-_RESTRICTIONS_KEPT:])
        return shown

    def _whole_draw_list(self, scene: str | int | None, variant: str | int | None) -> DrawList:
        layout = self.scene_number(scene)
        variant_number = None if variant is None else _find("variant", variant, self.variants)
        key = (layout, variant_number)
        last = self._last_draw_list  # read once, since jobs call this from other threads
        if last is not None and last[0] == key:
            return last[1]
        placed = self.graph.below(self.layouts[layout].roots)
        draw_list = DrawList(self.graph, self.nodes, placed, self.meshes, self.materials, self.skins, variant_number)
        self._last_draw_list = (key, draw_list)
        return draw_list

    def clip(self, clip: str | int | None = None) -> Clip:
        """A clip by name or number, all of them at once, or by default the first."""
        if clip == ALL_CLIPS:
            return self._all_clips
        if clip is None:
            return self.clips[0] if self.clips else self._all_clips
        return self.clips[_find("clip", clip, [each.name for each in self.clips])]

    @cached_property
    def _all_clips(self) -> Clip:
        channels = [channel for each in self.clips for channel in each.channels]
        switches = [channel for each in self.clips for channel in each.switches]
        properties = [channel for each in self.clips for channel in each.properties]
        return Clip(ALL_CLIPS, channels, switches, properties)

    def pose(self, choice: Choice = AS_SAVED, time: float | None = None, moves: Iterable[Sequence[float]] = ()) -> Pose:
        """Where everything is at a time; without one, at rest. A later move of a node replaces an earlier one."""
        by_node = {move.node: move for move in map(Move.of, moves)}
        missing = [node for node in by_node if not 0 <= node < len(self.nodes)]
        if missing:
            raise SettingError(f"there is no node {missing[0]} to move; the file has {len(self.nodes)}")
        draw_list = self._shown(choice, self.invisible_nodes(choice.clip, time))
        clip = self.clip(choice.clip)
        if time is None:
            return Pose(draw_list, [], 0.0, list(by_node.values()))
        changed = self.editor.changed_at(clip.properties, time) if self.editor else UNCHANGED
        return Pose(draw_list, clip.channels, time, list(by_node.values()), changed)

    def triangles(
        self, *, time: float | None = None, clip: str | int | None = None, scene: str | int | None = None
    ) -> Array:
        """Every triangle drawn, (n, 3, 3) in world space, counter-clockwise from the front."""
        pose = self.pose(Choice(scene, None, clip), time)
        return pose.triangles(pose.draw_list.triangle_parts)

    def locate(
        self,
        triangles: ArrayLike,
        *,
        time: float | None = None,
        clip: str | int | None = None,
        scene: str | int | None = None,
    ) -> Location:
        """The node, mesh and material of some triangles, numbered as `triangles` gives them with the same keywords."""
        draw_list = self._shown(Choice(scene), self.invisible_nodes(clip, time))
        return locate(draw_list, draw_list.triangle_parts, triangles)


def _find(kind: str, wanted: str | int, names: list[str]) -> int:
    """The place of a name or number among names. A number wins, so that every entry can be reached."""
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    if wanted in names:
        return names.index(wanted)
    listed = enumerate(names[:_MAX_NAMES_LISTED])
    choices = ", ".join(f"{number} ({name})" if name else str(number) for number, name in listed)
    if len(names) > _MAX_NAMES_LISTED:
        choices += ", ..."
    raise SettingError(f"there is no {kind} {wanted!r}; the file has {choices or 'none'}")
