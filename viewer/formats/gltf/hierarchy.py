"""The node hierarchy, and the scenes that show parts of it."""

from collections.abc import Iterable

import numpy as np

from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.faults import Faults
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.components import SceneRoots
from viewer.scene.graph import Graph, compose


def read_graph(gltf: schema.Gltf, faults: Faults) -> Graph:
    nodes = gltf.nodes
    limits.check(len(nodes), limits.NODES, "nodes")
    children, parent = _forest(gltf, faults)
    translation = np.array([node.translation for node in nodes]).reshape(-1, 3)
    rotation = np.array([node.rotation for node in nodes]).reshape(-1, 4)
    scale = np.array([node.scale for node in nodes]).reshape(-1, 3)
    local = compose(translation, rotation, scale)
    with_matrix = [number for number, node in enumerate(nodes) if node.matrix]
    if with_matrix:
        # glTF's column-major order, read by rows, is already the matrix for row vectors.
        matrices = np.array([nodes[number].matrix for number in with_matrix]).reshape(-1, 4, 4)
        local[with_matrix, :, :3] = matrices[..., :3]
        translation[with_matrix] = local[with_matrix, 3, :3]
    return Graph(children, np.array(parent, np.int64), translation, rotation, scale, local)


def read_layouts(gltf: schema.Gltf, graph: Graph, faults: Faults) -> tuple[list[SceneRoots], int]:
    """The file's scenes, and the number of the one to open with."""
    layouts = [
        SceneRoots(scene.name or "", _existing(scene.nodes, gltf, f"scenes[{number}].nodes", faults))
        for number, scene in enumerate(gltf.scenes)
    ] or [SceneRoots("", [])]
    default = next((number for number, layout in enumerate(layouts) if layout.roots), 0)
    if gltf.scene is not None and gltf.scenes:
        with faults.costing("choice of scene"):
            lookup(layouts, gltf.scene, "scene")
            default = gltf.scene
    if gltf.nodes and not any(layout.roots for layout in layouts):
        faults.note("no scene lists any nodes, so all root nodes are shown")
        layouts[default] = SceneRoots(layouts[default].name, np.flatnonzero(graph.parent < 0).tolist())
    return layouts, default


def _forest(gltf: schema.Gltf, faults: Faults) -> tuple[list[list[int]], list[int]]:
    """Each node's children and parent. A link to a node that already has a place is cut, which also opens cycles."""
    listed = [
        _existing(node.children, gltf, f"nodes[{number}].children", faults) if node.children else []
        for number, node in enumerate(gltf.nodes)
    ]
    count = len(listed)
    listed_as_child = {child for below in listed for child in below}
    scene_roots = [root for scene in gltf.scenes for root in scene.nodes if root is not None and root < count]
    # Walk from the true roots first. What is left then hangs on a cycle, which is best opened where a scene enters it.
    starts = [*scene_roots, *range(count)]
    starts.sort(key=lambda node: node in listed_as_child)

    children: list[list[int]] = [[] for _ in listed]
    parent = [-1] * count
    reached = [False] * count
    for start in starts:
        if reached[start]:
            continue
        pending = [start]
        reached[start] = True
        while pending:
            node = pending.pop()
            for child in listed[node]:
                if reached[child]:
                    cause = f"nodes[{node}].children: node {child} would have two parents, or be its own ancestor"
                    faults.left_out("child", cause)
                else:
                    reached[child] = True
                    parent[child] = node
                    children[node].append(child)
            pending += children[node]
    return children, parent


def _existing(indices: Iterable[int | None], gltf: schema.Gltf, where: str, faults: Faults) -> list[int]:
    """Those of the indices that name a node, each once."""
    count = len(gltf.nodes)
    given = [index for index in dict.fromkeys(indices) if index is not None]
    existing = [index for index in given if index < count]
    if len(existing) < len(given):
        faults.left_out("node", f"{where}: index {max(given)} is out of range; there are {count}")
    return existing
