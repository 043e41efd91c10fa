"""One of a file's scenes, flattened into the list of things to draw."""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.scene.animation import Channel
from viewer.scene.components import Mesh, Node, Primitive, Skin
from viewer.scene.graph import Graph
from viewer.scene.material import Material
from viewer.scene.vertex_pool import Pool


class Deformer(NamedTuple):
    """A skinned or morphed primitive on one node. It has a shape to itself."""

    shape: int
    node: int
    primitive: Primitive
    skin: Skin | None
    rest_weights: Array


class DrawList:
    """A *part* is one primitive on one node, or on one of that node's instances. Parts are in file order."""

    def __init__(
        self,
        graph: Graph,
        nodes: list[Node],
        placed: list[int],
        meshes: list[Mesh],
        materials: list[Material],
        skins: list[Skin],
        variant: int | None,
    ) -> None:
        self.graph, self.nodes, self.placed, self.materials = graph, nodes, placed, materials
        self.lit_nodes = [(number, light) for number in placed if (light := nodes[number].light) is not None]
        self.deformers: list[Deformer] = []
        primitives: list[Primitive] = []
        shapes: dict[object, int] = {}
        uses = []
        for number in placed:
            node = nodes[number]
            if node.mesh is None:
                continue
            mesh = meshes[node.mesh]
            for primitive in mesh.primitives:
                skin = skins[node.skin] if node.skin is not None and primitive.joints is not None else None
                deforms = skin is not None or bool(primitive.targets)
                shape = shapes.setdefault((id(primitive), number if deforms else None), len(shapes))
                if shape == len(primitives):
                    primitives.append(primitive)
                if deforms:
                    weights = np.array(node.weights or mesh.weights)
                    self.deformers.append(Deformer(shape, number, primitive, skin, weights))
                material = primitive.material
                if variant is not None:
                    material = primitive.variant_materials.get(variant, material)
                uses.append((number, shape, material, 1 if node.instances is None else len(node.instances)))
        self.pool = Pool(primitives)
        use_node, use_shape, use_material, copies = np.array(uses, np.int64).reshape(-1, 4).T
        self.part_node = np.repeat(use_node, copies)
        self.part_shape = np.repeat(use_shape, copies)
        self.part_material = np.repeat(use_material, copies)
        self.part_instance = self._instance_matrices(use_node, copies)

        are_triangles = self.pool.corners[self.part_shape] == 3
        transparent = np.array([material.transparent for material in materials], bool)[self.part_material]
        self.triangle_parts = np.flatnonzero(are_triangles)
        self.triangle_count = self.count_triangles(self.triangle_parts)
        self.transparent_parts = np.flatnonzero(are_triangles & transparent)

    def count_triangles(self, parts: Array) -> int:
        """How many triangles the parts draw. Points and lines count for none."""
        shapes = self.part_shape[parts]
        return int(self.pool.index_counts[shapes][self.pool.corners[shapes] == 3].sum()) // 3

    def face_counts(self, parts: Array) -> Array:
        """For each of some parts that draw triangles."""
        return self.pool.index_counts[self.part_shape[parts]] // 3

    def parts_below(self, node: int) -> Array:
        return np.flatnonzero(np.isin(self.part_node, self.graph.below([node])))

    def moved_by(self, channels: list[Channel]) -> Array:
        """For each part, whether an animation can move or deform it."""
        carried = np.zeros(len(self.nodes), bool)
        carried[self.graph.below({channel.node for channel in channels if channel.path != "weights"})] = True
        morphed = {channel.node for channel in channels if channel.path == "weights"}
        bent = [
            each.shape
            for each in self.deformers
            if each.node in morphed or (each.skin and carried[each.skin.joints].any())
        ]
        return np.asarray(carried[self.part_node] | np.isin(self.part_shape, bent))

    def _instance_matrices(self, use_node: Array, copies: Array) -> Array | None:
        """Each part's transform within its node, or None where no node is instanced."""
        instances = [self.nodes[node].instances for node in use_node.tolist()]
        if all(each is None for each in instances):
            return None
        starts = offsets(copies)
        matrices = np.tile(np.eye(4), (starts[-1], 1, 1))
        for start, each in zip(starts, instances, strict=False):
            if each is not None:
                matrices[start : start + len(each)] = each
        return matrices
