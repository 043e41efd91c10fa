"""One of a file's scenes, flattened into the list of things to draw."""

from copy import copy
from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array, offsets
from viewer.scene.animation import Channel
from viewer.scene.components import Mesh, Node, Primitive, Skin
from viewer.scene.deform import Deformer, Rig
from viewer.scene.graph import Graph
from viewer.scene.material import Material
from viewer.scene.vertex_pool import VertexPool


class _Use(NamedTuple):
    """One primitive on one node. It becomes a part for each of the node's instances."""

    node: int
    primitive: int  # its number within the node's mesh
    shape: int
    material: int
    instance_count: int


class DrawList:
    """A *part* is one primitive on one node, or on one of that node's instances. Parts are in file order.

    The `part_` arrays have one row a part. A part's *shape* is its geometry in the vertex pool, which parts may share.
    """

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
        self.graph = graph
        self.nodes = nodes
        self.placed = placed  # the nodes that are in this scene, depth first
        self.meshes = meshes
        self.materials = materials
        self.lit_nodes = [(number, light) for number in placed if (light := nodes[number].light) is not None]

        uses, primitives, self.deformers = _flatten(nodes, placed, meshes, skins, variant)
        self.pool = VertexPool(primitives)
        use_node, use_primitive, use_shape, use_material, instance_counts = np.array(uses, np.int64).reshape(-1, 5).T
        self.part_node = np.repeat(use_node, instance_counts)
        self.part_primitive = np.repeat(use_primitive, instance_counts)
        self.part_shape = np.repeat(use_shape, instance_counts)
        self.part_material = np.repeat(use_material, instance_counts)
        self.part_instance = self._instance_matrices(use_node, instance_counts)
        self._whole: DrawList | None = None
        self._classify_parts()

    @property
    def whole(self) -> "DrawList":
        """The same scene with nothing hidden."""
        return self._whole or self

    def restricted_to(self, shown: Array, unlit_nodes: set[int]) -> "DrawList":
        """A list of just the parts that a mask picks, numbered afresh. It shares the vertex pool.

        Whatever reads a draw list, from the picture to the trees, thus follows what is shown without knowing of it.
        """
        restricted = copy(self)
        restricted._whole = self.whole
        restricted.lit_nodes = [(node, light) for node, light in self.lit_nodes if node not in unlit_nodes]
        restricted.part_node = self.part_node[shown]
        restricted.part_primitive = self.part_primitive[shown]
        restricted.part_shape = self.part_shape[shown]
        restricted.part_material = self.part_material[shown]
        if self.part_instance is not None:
            restricted.part_instance = self.part_instance[shown]
        shown_shapes = set(np.unique(restricted.part_shape).tolist())
        restricted.deformers = [each for each in self.deformers if each.shape in shown_shapes]
        restricted._classify_parts()
        return restricted

    def _classify_parts(self) -> None:
        are_triangles = self.pool.corners[self.part_shape] == 3
        transparent = np.array([material.transparent for material in self.materials], bool)[self.part_material]
        self.triangle_parts = np.flatnonzero(are_triangles)
        self.triangle_count = self.count_triangles(self.triangle_parts)
        self.transparent_parts = np.flatnonzero(are_triangles & transparent)

    def count_triangles(self, parts: Array) -> int:
        """How many triangles the parts draw. Points and lines count for none."""
        shapes = self.part_shape[parts]
        return int(self.pool.index_counts[shapes][self.pool.corners[shapes] == 3].sum()) // 3

    def face_counts(self, parts: Array) -> Array:
        """How many triangles each part has. All the parts must be of triangles."""
        return self.pool.index_counts[self.part_shape[parts]] // 3

    def parts_below(self, node: int) -> Array:
        return np.flatnonzero(np.isin(self.part_node, self.graph.below([node])))

    def moved_by(self, channels: list[Channel]) -> Array:
        """For each part, whether an animation can move or deform it."""
        moved_nodes = np.zeros(len(self.nodes), bool)
        moved_nodes[self.graph.below({channel.node for channel in channels if channel.path != "weights"})] = True
        morphed = {channel.node for channel in channels if channel.path == "weights"}
        deformed_shapes = [
            each.shape
            for each in self.deformers
            if each.node in morphed or (each.skin and moved_nodes[each.skin.joints].any())
        ]
        return np.asarray(moved_nodes[self.part_node] | np.isin(self.part_shape, deformed_shapes))

    def _instance_matrices(self, use_node: Array, instance_counts: Array) -> Array | None:
        """Each part's transform within its node, or None where no node is instanced."""
        instances = [self.nodes[node].instances for node in use_node.tolist()]
        if all(each is None for each in instances):
            return None
        starts = offsets(instance_counts)
        matrices = np.tile(np.eye(4), (starts[-1], 1, 1))
        for start, each in zip(starts, instances, strict=False):
            if each is not None:
                matrices[start : start + len(each)] = each
        return matrices


def _flatten(
    nodes: list[Node], placed: list[int], meshes: list[Mesh], skins: list[Skin], variant: int | None
) -> tuple[list[_Use], list[Primitive], list[Deformer]]:
    """Every use of a primitive, the primitive of each shape, and the deformers."""
    uses: list[_Use] = []
    primitives: list[Primitive] = []
    deformers: list[Deformer] = []
    shapes: dict[tuple[int, int | None], int] = {}
    rigs: dict[int, Rig] = {}
    for number in placed:
        node = nodes[number]
        if node.mesh is None:
            continue
        mesh = meshes[node.mesh]
        instance_count = 1 if node.instances is None else len(node.instances)
        for primitive_number, primitive in enumerate(mesh.primitives):
            skin = skins[node.skin] if node.skin is not None and primitive.joints is not None else None
            deforms = skin is not None or bool(primitive.targets)

            # Nodes share a rigid primitive's vertices, but each needs its own copy of one that deforms.
            shape = shapes.setdefault((id(primitive), number if deforms else None), len(shapes))
            if shape == len(primitives):
                primitives.append(primitive)
            if deforms:
                if id(primitive) not in rigs:
                    rigs[id(primitive)] = Rig.of(primitive)
                rest_weights = np.array(node.weights or mesh.weights)
                deformers.append(Deformer(shape, number, primitive, skin, rest_weights, rigs[id(primitive)]))

            material = primitive.material
            if variant is not None:
                material = primitive.variant_materials.get(variant, material)
            uses.append(_Use(number, primitive_number, shape, material, instance_count))
    return uses, primitives, deformers
