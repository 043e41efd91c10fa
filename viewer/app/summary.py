"""A scene in numbers."""

from typing import NamedTuple

import numpy as np

from viewer.app.order_settings import CONVEX_SET
from viewer.app.tree_source import Recipe, TreeSource
from viewer.base.errors import SettingError, TooLarge
from viewer.render.batches import make_batches, optimized
from viewer.render.state import ViewState
from viewer.scene.model import Scene
from viewer.scene.pose import Pose
from viewer.trees import registry
from viewer.trees.bsp.comparison import Trial, compare_builds


def summarize(scene: Scene, pose: Pose) -> dict[str, object]:
    """Triangles count every node and instance. ACMR is simulated: a FIFO cache of 16, over the buffers as drawn."""
    stage = pose.stage
    blends = np.array([material.alpha_mode == "BLEND" for material in scene.materials])[stage.part_material]
    batches = optimized(make_batches(stage))
    before, after = batches.acmr or (0.0, 0.0)
    return {
        "file": scene.name,
        "triangles": stage.triangle_count,
        "blend_triangles": stage.count_triangles(np.flatnonzero(blends)),
        "transparent_triangles": stage.count_triangles(stage.glass_parts),
        "vertices": int(stage.pool.vertex_counts[stage.part_shape].sum()),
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
        pose.triangles(pose.stage.glass_parts if transparent_only else pose.stage.triangle_parts), CONVEX_SET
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
    if state.pane.tree not in registry.KINDS:
        raise SettingError(f"the file's own tree has no methods to compare; choose from {', '.join(registry.KINDS)}")
    recipe = Recipe.of(state.pane)
    return [_try_method(source, pose, recipe._replace(method=method)) for method in registry.KINDS[recipe.kind].methods]


def _try_method(source: TreeSource, pose: Pose, recipe: Recipe) -> MethodTrial:
    from viewer.trees.metrics import sah_cost

    try:
        tree = source.built("trial", pose, recipe).value
    except TooLarge:
        return MethodTrial(recipe.method)
    assert tree
    counts = {name: tree.figures[name] for name in ("nodes", "leaves", "depth", "references")}
    cost = float(np.nan_to_num(sah_cost(tree), posinf=0))  # a scene with no area has none
    return MethodTrial(recipe.method, **counts, sah_cost=cost, seconds=tree.build_seconds)
