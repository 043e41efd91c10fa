"""What the readers of plain meshes share: checking the elements, and making a scene of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from viewer.base.arrays import Array, enclosing_box, far_off_origin, finite
from viewer.base.errors import SapwoodError
from viewer.base.progress import Cancelled
from viewer.base.srgb import to_linear
from viewer.formats.gltf import limits
from viewer.scene.components import Mesh, Node, Primitive, SceneRoots
from viewer.scene.graph import Graph
from viewer.scene.material import Material
from viewer.scene.model import Scene
from viewer.scene.pose import MAX_COORDINATE


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong into one line that names the file."""
    try:
        # Numbers that overflow or are not finite are looked for afterwards, so NumPy need not warn of them.
        with np.errstate(all="ignore"):
            yield
    except SapwoodError as error:
        raise SapwoodError(f"{path}: {error}") from None
    except (Cancelled, MemoryError):
        raise
    except Exception as error:  # the libraries share no exception type
        raise SapwoodError(f"{path}: it cannot be decoded: {str(error)[:200]}") from None


def plain_material(has_vertex_colors: bool) -> Material:
    """These formats do not say which side of a face is the front, and many files mix them, so both are drawn."""
    color = (1.0, 1.0, 1.0, 1.0) if has_vertex_colors else (0.34, 0.36, 0.4, 1.0)
    return Material(base_color=color, metallic=0, roughness=0.6, double_sided=True)


def origin_of(positions: Array) -> Array:
    """The point that the vertices are measured from, so that a model far from zero keeps its detail in float32."""
    if not len(positions):
        raise SapwoodError("it has no vertices")
    limits.check(len(positions), limits.VERTICES, "vertices")
    box = enclosing_box(positions)
    if not (np.abs(box) < MAX_COORDINATE / 10).all():
        astray = np.flatnonzero(~(np.abs(positions) < MAX_COORDINATE / 10).all(axis=1))
        raise SapwoodError(f"vertex {astray[0] + 1:,} of {len(positions):,} is not finite, or is absurdly far away")
    return far_off_origin(box)


def check_indices(indices: Array, count: int, what: str) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise SapwoodError(f"a face refers to a {what} that the file does not have; it has {count:,}")


def primitive_of(attributes: dict[str, Array], elements: Array, material: int) -> Primitive:
    """A primitive with only the vertices that its elements use."""
    limits.check(len(elements), limits.ELEMENTS, "triangles")
    used, renumbered = used_vertices(elements, len(attributes["POSITION"]))
    kept = {name: finite(values[used].astype(np.float32, copy=False)) for name, values in attributes.items()}
    return Primitive(kept, renumbered.reshape(elements.shape).astype(np.uint32, copy=False), material)


def used_vertices(elements: Array, vertex_count: int) -> tuple[Array | slice, Array]:
    """Which vertices the elements use, and the elements in terms of only those."""
    # Sorting is the quicker way for a small part of a model, and marking for a large part.
    if 16 * elements.size < vertex_count:
        used, renumbered = np.unique(elements, return_inverse=True)
        return used, renumbered
    is_used = np.zeros(vertex_count, bool)
    is_used[elements] = True
    if is_used.all():
        return slice(None), elements
    new_numbers = np.cumsum(is_used, dtype=np.uint32) - 1
    return np.flatnonzero(is_used), new_numbers[elements]


def linear_colors(srgb: Array) -> Array:
    """RGBA from vertex colours, which scanners and modellers save as they are displayed."""
    linear = to_linear(srgb.clip(0, 1))
    return np.column_stack([linear, np.ones(len(linear))])


def scene_of_meshes(path: Path, meshes: list[Mesh], materials: list[Material], origin: Array) -> Scene:
    """Each mesh gets a node of its own name."""
    count = len(meshes)
    local = np.tile(np.eye(4), (count, 1, 1))
    local[:, 3, :3] = origin
    graph = Graph(
        children=[[] for _ in meshes],
        parent=np.full(count, -1),
        translation=np.tile(origin, (count, 1)),
        rotation=np.tile([0.0, 0, 0, 1], (count, 1)),
        scale=np.ones((count, 3)),
        local=local,
    )
    nodes = [Node(mesh.name or path.stem, mesh=number) for number, mesh in enumerate(meshes)]
    return Scene(graph, nodes, meshes, materials, [SceneRoots("", list(range(count)))], path=path)
