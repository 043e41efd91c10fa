"""What hangs on the nodes: meshes, cameras, lights, skins and instances."""

import math

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.formats.gltf import limits, schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.components import Light, Mesh, Node, Projection, Skin
from viewer.scene.graph import compose

_AT_REST = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}
#: These keep the place of a faulty skin or light. No node refers to them.
_NO_SKIN = Skin(np.empty(0, int), np.empty((0, 4, 4)))
_NO_LIGHT = schema.Light("point", intensity=0.0)
_FALLBACK_YFOV = 0.8
_MAX_DISTANCE = 1e18


def read_nodes(source: Source, meshes: list[Mesh], skins: list[Skin], unplaced: set[int]) -> list[Node]:
    """Nothing is drawn or lit by the `unplaced` nodes, whose place in the world is not known."""
    gltf = source.gltf
    faults = source.faults
    nodes = []
    for number, node in enumerate(gltf.nodes):
        where = f"nodes[{number}]"
        name = node.name
        mesh = skin = camera = light = instances = None
        if node.camera is not None:
            with faults.costing("camera"):
                lookup(gltf.cameras, node.camera, f"{where}.camera")
                camera = node.camera
        use = node.extensions.light
        if use and number not in unplaced:
            with faults.costing("light"):
                lookup(gltf.extensions.lights.lights, use.light, f"{where}.extensions.KHR_lights_punctual.light")
                light = use.light
        if node.mesh is not None and number not in unplaced:
            with faults.costing("mesh"):
                mesh_name = lookup(meshes, node.mesh, f"{where}.mesh").name
                if instancing := node.extensions.instancing:
                    instances = _instances(source, instancing, f"{where}.extensions.EXT_mesh_gpu_instancing")
                mesh = node.mesh
                name = name or mesh_name
        if mesh is not None and node.skin is not None:
            with faults.costing("skin"):
                bound = lookup(skins, node.skin, f"{where}.skin")
                if bound is not _NO_SKIN:
                    _check_joints(meshes[mesh], bound, where)
                    skin = node.skin
        visible = node.extensions.visibility.visible
        nodes.append(Node(name or f"node {number}", mesh, skin, camera, light, node.weights, instances, visible))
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
    source.budget.spend(count * 128, where)  # a float64 matrix each
    columns = (
        source.floats(instancing.attributes[name], (len(rest),), f"{where}.attributes.{name}")
        if name in instancing.attributes
        else np.broadcast_to(rest, (count, len(rest)))
        for name, rest in _AT_REST.items()
    )
    return compose(*columns)


def read_skins(source: Source) -> list[Skin]:
    skins = [_NO_SKIN] * len(source.gltf.skins)
    for number, skin in enumerate(source.gltf.skins):
        if skin:
            with source.faults.costing("skin"):
                skins[number] = _skin(source, skin, f"skins[{number}]")
    return skins


def _skin(source: Source, skin: schema.Skin, where: str) -> Skin:
    lookup(source.gltf.nodes, max(skin.joints), f"{where}.joints")
    binds = np.tile(np.eye(4), (len(skin.joints), 1, 1))
    if skin.inverse_bind_matrices is not None:
        where = f"{where}.inverseBindMatrices"
        given = source.floats(skin.inverse_bind_matrices, (16,), where)
        if len(given) < len(binds):
            raise SapwoodError(f"{where}: there are {len(given)} matrices for {len(binds)} joints")
        binds[:, :, :3] = given[: len(binds)].reshape(-1, 4, 4)[..., :3]
        # Inverting the matrix of a joint at scale 0 gives these. The other joints are still good.
        lost = ~np.isfinite(binds).all(axis=(1, 2))
        if lost.any():
            source.faults.left_out("bind matrix", f"{where}: matrix {lost.argmax()} is not finite")
            binds[lost] = np.eye(4)
    return Skin(np.array(skin.joints), binds)


def read_cameras(gltf: schema.Gltf) -> list[Projection]:
    """Exporters write many a senseless camera. None is worth refusing a file for, so values are brought in range."""
    return [read_camera(camera) for camera in gltf.cameras]


def read_camera(camera: schema.Camera) -> Projection:
    yfov = ymag = None
    if orthographic := camera.orthographic:
        ymag = min(abs(orthographic.ymag) or abs(orthographic.xmag), _MAX_DISTANCE) or 1.0
        aspect = abs(orthographic.xmag) / ymag
        near = orthographic.znear
        far = orthographic.zfar
        has_valid_planes = 0 <= near < far < _MAX_DISTANCE
    else:
        perspective = camera.perspective or schema.Perspective()
        yfov = perspective.yfov if 1e-6 < perspective.yfov < math.pi else _FALLBACK_YFOV
        aspect = perspective.aspect_ratio
        near = perspective.znear
        far = perspective.zfar
        has_valid_planes = 0 < near < min(far, _MAX_DISTANCE)
    if not has_valid_planes:
        near = 0.0
        far = math.inf
    return Projection(camera.name or "", yfov, ymag, near, far, aspect if 0 < aspect < 1e4 else None)


def read_lights(gltf: schema.Gltf) -> list[Light]:
    return [read_light(light or _NO_LIGHT) for light in gltf.extensions.lights.lights]


def read_light(given: schema.Light) -> Light:
    cones = given.spot.inner_cone_angle, given.spot.outer_cone_angle
    return Light(given.type, given.color, given.intensity, given.range or math.inf, *cones)
