"""The node hierarchy, and the cameras, lights, skins and instances that hang on it."""

import math

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.content import Lens, Light, Mesh, Node, Skin
from viewer.scene.graph import Graph, compose

_AT_REST = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


def read_graph(gltf: schema.Gltf) -> Graph:
    nodes = gltf.nodes
    limits.check(len(nodes), limits.NODES, "nodes")
    children = [list(dict.fromkeys(node.children)) for node in nodes]
    parent = [-1] * len(nodes)
    for number, below in enumerate(children):
        for child in below:
            lookup(nodes, child, f"nodes[{number}].children")
            if parent[child] >= 0:
                raise SapwoodError(_second_parent(parent, number, child))
            parent[child] = number
    translation = np.array([node.translation for node in nodes]).reshape(-1, 3)
    rotation = np.array([node.rotation for node in nodes]).reshape(-1, 4)
    scale = np.array([node.scale for node in nodes]).reshape(-1, 3)
    local = compose(translation, rotation, scale)
    if with_matrix := [number for number, node in enumerate(nodes) if node.matrix]:
        # glTF's column-major order, read by rows, is already the matrix for row vectors.
        local[with_matrix, :, :3] = np.array([nodes[number].matrix for number in with_matrix]).reshape(-1, 4, 4)[
            ..., :3
        ]
        translation[with_matrix] = local[with_matrix, 3, :3]
    graph = Graph(children, np.array(parent, np.int64), translation, rotation, scale, local)
    if unreached := set(range(len(nodes))).difference(graph.below(np.flatnonzero(graph.parent < 0).tolist())):
        node = _ancestry(parent, min(unreached))[-1]
        raise SapwoodError(f"nodes[{node}].children: the nodes form a cycle")
    return graph


def _ancestry(parent: list[int], node: int) -> list[int]:
    """The node and those above it, until they end or repeat."""
    line: dict[int, None] = {}
    while node >= 0 and node not in line:
        line[node] = None
        node = parent[node]
    return list(line)


def _second_parent(parent: list[int], node: int, child: int) -> str:
    if child in _ancestry(parent, node):
        return f"nodes[{node}].children: the nodes form a cycle"
    return f"nodes[{node}].children: node {child} is already a child of node {parent[child]}, by a cycle or by sharing"


def read_nodes(source: Source, meshes: list[Mesh], skins: list[Skin]) -> list[Node]:
    gltf, nodes = source.gltf, []
    for number, node in enumerate(gltf.nodes):
        where, name = f"nodes[{number}]", node.name
        light = node.extensions.light.light if node.extensions.light else None
        if light is not None:
            lookup(gltf.extensions.lights.lights, light, f"{where}.extensions.KHR_lights_punctual.light")
        if node.camera is not None:
            lookup(gltf.cameras, node.camera, f"{where}.camera")
        instances = None
        if node.mesh is not None:
            mesh = lookup(meshes, node.mesh, f"{where}.mesh")
            name = name or gltf.meshes[node.mesh].name
            if node.skin is not None:
                _check_joints(mesh, lookup(skins, node.skin, f"{where}.skin"), where)
            if node.extensions.instancing:
                instances = _instances(
                    source, node.extensions.instancing, f"{where}.extensions.EXT_mesh_gpu_instancing"
                )
        nodes.append(Node(name or f"node {number}", node.mesh, node.skin, node.camera, light, node.weights, instances))
    return nodes


def _check_joints(mesh: Mesh, skin: Skin, where: str) -> None:
    for primitive in mesh.primitives:
        if primitive.joints is not None and (primitive.joints.min() < 0 or primitive.joints.max() >= len(skin.joints)):
            raise SapwoodError(f"{where}.skin: the mesh uses a joint out of range; there are {len(skin.joints)}")


def _instances(source: Source, instancing: schema.Instancing, where: str) -> Array | None:
    counts = {lookup(source.gltf.accessors, index, where).count for index in instancing.attributes.values()}
    if len(counts) > 1:
        raise SapwoodError(f"{where}.attributes: the accessors differ in count")
    if not counts:
        return None
    count = counts.pop()
    limits.check(count, limits.PARTS, f"{where}: instances")
    source.budget.spend(count * 128, where)
    columns = (
        source.floats(instancing.attributes[name], (len(rest),), f"{where}.attributes.{name}")
        if name in instancing.attributes
        else np.broadcast_to(rest, (count, len(rest)))
        for name, rest in _AT_REST.items()
    )
    return compose(*columns)


def read_skins(source: Source) -> list[Skin]:
    skins = []
    for number, skin in enumerate(source.gltf.skins):
        lookup(source.gltf.nodes, max(skin.joints), f"skins[{number}].joints")
        binds = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            where = f"skins[{number}].inverseBindMatrices"
            given = source.floats(skin.inverse_bind_matrices, (16,), where)
            if len(given) < len(binds):
                raise SapwoodError(f"{where}: there are {len(given)} matrices for {len(binds)} joints")
            binds[:, :, :3] = given[: len(binds)].reshape(-1, 4, 4)[..., :3]
        skins.append(Skin(np.array(skin.joints), binds))
    return skins


def read_cameras(gltf: schema.Gltf) -> list[Lens]:
    """Exporters write many a senseless camera. None is worth refusing a file for, so values are brought in range."""
    lenses = []
    for camera in gltf.cameras:
        if flat := camera.orthographic:
            yfov, ymag, near, far = None, min(abs(flat.ymag), 1e18) or 1.0, flat.znear, flat.zfar
        else:
            lens = camera.perspective or schema.Perspective(yfov=0.8, znear=0.0)
            yfov, ymag, near, far = lens.yfov if 1e-6 < lens.yfov < math.pi else 0.8, None, lens.znear, lens.zfar
        sensible = 0 <= near < min(far, 1e18) and (far < 1e18 if flat else near > 0)
        lenses.append(Lens(camera.name or "", yfov, ymag, *((near, far) if sensible else (0.0, math.inf))))
    return lenses


def read_lights(gltf: schema.Gltf) -> list[Light]:
    return [
        Light(
            light.type,
            light.color,
            light.intensity,
            light.range or math.inf,
            light.spot.inner_cone_angle,
            light.spot.outer_cone_angle,
        )
        for light in gltf.extensions.lights.lights
    ]
