"""A scene in numbers."""

from typing import NamedTuple

import numpy as np

from viewer.base.errors import SettingError, TooLarge
from viewer.rendering.geometry.batches import make_batches, optimized
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.settings.view_state import ViewState
from viewer.trees.bsp.comparison import Trial, compare_builds
from viewer.trees.kinds import KINDS
from viewer.views.transparency.bsp_config import CONVEX_SET
from viewer.views.tree.source import TreeKey, TreeSource


def summarize(scene: Scene, pose: Pose) -> dict[str, object]:
    """Triangles count every node and instance. ACMR is simulated: a FIFO cache of 16, over the buffers as drawn."""
    draw_list = pose.draw_list
    blends = np.array([material.alpha_mode == "BLEND" for material in scene.materials])[draw_list.part_material]
    batches = optimized(make_batches(draw_list))
    before, after = batches.acmr or (0.0, 0.0)
    return {
        "file": scene.name,
        "triangles": draw_list.triangle_count,
        "blend_triangles": draw_list.count_triangles(np.flatnonzero(blends)),
        "transparent_triangles": draw_list.count_triangles(draw_list.transparent_parts),
        "vertices": int(draw_list.pool.vertex_counts[draw_list.part_shape].sum()),
        "nodes": len(scene.nodes),
        "meshes": len(scene.meshes),
        "materials": len(scene.materials) - 1,  # the last is the default one
        "batches": len(batches.all),
        "acmr_before": round(before, 4),
        "acmr_after": round(after, 4),
        "bounds": pose.box.tolist(),
        "cameras": len(scene.cameras),
        "lights": len(scene.lights),
        "scenes": [layout.name for layout in scene.layouts],
        "variants": scene.variants,
        "clips": [clip.name for clip in scene.clips],
        "notes": scene.notes,
    }


def summarize_topology(scene: Scene) -> list[dict[str, object]]:
    from viewer.scene.welded import mesh_topology

    found = zip(scene.meshes, mesh_topology(scene.meshes), strict=True)
    return [{"mesh": number, "name": mesh.name, **summary._asdict()} for number, (mesh, summary) in enumerate(found)]


def compare_planes(pose: Pose, transparent_only: bool) -> list[Trial]:
    """Each way of building an ordering BSP, tried on a scene."""
    return compare_builds(
        pose.triangles(pose.draw_list.transparent_parts if transparent_only else pose.draw_list.triangle_parts),
        CONVEX_SET,
    )


class MethodTrial(NamedTuple):
    """The figures are None where the tree grew too large."""

    method: str
    nodes: int | None = None
    leaves: int | None = None
    depth: int | None = None
    references: int | None = None
    sah_cost: float | None = None
    seconds: float | None = None


def compare_methods(source: TreeSource, pose: Pose, state: ViewState) -> list[MethodTrial]:
    """Each method of the view's kind of tree, tried with the view's parameters. The source must wait for its jobs."""
    if state.trees.tree not in KINDS:
        raise SettingError(f"the file's own tree has no methods to compare; choose from {', '.join(KINDS)}")
    key = TreeKey.of(state)
    return [_try_method(source, pose, key._replace(method=method)) for method in KINDS[key.kind].methods]


def _try_method(source: TreeSource, pose: Pose, key: TreeKey) -> MethodTrial:
    from viewer.trees.analysis.metrics import sah_cost

    try:
        tree = source.built("trial", pose, key).value
    except TooLarge:
        return MethodTrial(key.method)
    assert tree
    counts = {name: tree.figures[name] for name in ("nodes", "leaves", "depth", "references")}
    cost = float(np.nan_to_num(sah_cost(tree), posinf=0))  # a scene with no area has none
    return MethodTrial(key.method, **counts, sah_cost=cost, seconds=tree.build_seconds)
