"""A scene's geometry as a few interleaved, indexed buffers. Draw calls grow with materials, not with nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.rendering.geometry.submission import Submission
from viewer.scene.components import ATTRIBUTES
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Material
from viewer.scene.pose import Pose

if TYPE_CHECKING:
    from viewer.mesh.clusters import Clusters
    from viewer.mesh.strips import Runs

#: A shape whose copies would come to more vertices than this is instanced instead of merged.
MAX_MERGED_COPIES = 16_384
#: Clusters pay in batches with more triangles than this, and this many to a part.
CLUSTERED_TRIANGLES = 8192
CLUSTERED_PART = 256
#: With fewer opaque triangles than this, looking for hidden ones costs about as much as it saves.
OCCLUSION_CULLED_TRIANGLES = 1000
#: The floats that each attribute takes in a vertex.
WIDTHS = {name: len(blank) for name, blank in ATTRIBUTES.items()} | {"PART": 1, "MATERIAL": 1}


@dataclass(frozen=True, eq=False)
class Batch:
    """Either parts merged, each with its own range of indices, or one shape with an instance for each part."""

    parts: Array
    materials: tuple[int, ...]  # where there are several, the MATERIAL attribute says which
    corners: int  # of a primitive: 1 for points, 2 for lines and 3 for triangles
    columns: tuple[str, ...]  # the attributes in a vertex, in order
    vertices: Array  # float32, one row a vertex
    sources: Array | None  # the pool vertex behind each, if they follow a skin or morph targets
    indices: Array
    index_starts: Array | None  # None where instanced
    flat_normals: bool  # whether any vertex lacks a normal
    clusters: "Clusters | None" = None  # large rigid meshes get them when they are optimised
    submission: Submission = Submission()  # noqa: RUF009
    runs: "Runs | None" = None  # the strips or fans, which draw `indices` in the same order

    @property
    def stream(self) -> Array:
        """The vertex numbers as they are submitted."""
        return self.runs.indices if self.runs else self.indices

    @property
    def nbytes(self) -> tuple[int, int]:
        """Of its vertex buffers and of its index buffer."""
        if self.submission.indexed:
            return self.vertices.nbytes, self.stream.nbytes
        # Without indices each vertex is repeated wherever it is used, and the marks between strips are not sent.
        restarts = len(self.runs.lengths) if self.runs else 0
        return (len(self.stream) - restarts) * self.vertices[0].nbytes, 0

    @property
    def is_rigid_mesh(self) -> bool:
        """Whether it is merged triangles that only their parts' matrices move."""
        return self.corners == 3 and self.index_starts is not None and self.sources is None

    @cached_property
    def faces(self) -> Array:
        """The indices, with a row for each primitive."""
        return self.indices.reshape(-1, self.corners)

    @cached_property
    def part_spans(self) -> Array:
        """A row for each part of a merged batch: the first of its faces, their end, and the part's number."""
        assert self.index_starts is not None
        face_starts = self.index_starts // self.corners
        return np.stack([face_starts[:-1], face_starts[1:], self.parts], axis=1, dtype=np.int64)

    def column(self, name: str) -> Array:
        """An attribute that has one number for each vertex."""
        before = self.columns[: self.columns.index(name)]
        return self.vertices[:, sum(WIDTHS[each] for each in before)]

    def projected(self, pose: Pose, eye: Array, projection: Array) -> Array:
        """A merged batch's vertices (n, k), measured from the eye and times a (4, k) matrix, as the GPU finds them."""
        positions = self.vertices[:, :3]
        if self.sources is not None:
            positions = pose.attributes["POSITION"].take(self.sources, axis=0)
        matrices = pose.matrices[self.parts]
        matrices[:, 3, :3] -= eye
        matrices = matrices @ projection
        if len(matrices) == 1:
            return np.asarray(positions @ matrices[0, :3] + matrices[0, 3])
        of_vertex = matrices.take(self._part_rows, axis=0)
        return np.asarray(np.einsum("ni,nik->nk", positions, of_vertex[:, :3]) + of_vertex[:, 3])

    @cached_property
    def _part_rows(self) -> Array:
        """For each vertex, where in `parts` its part is."""
        return self.parts.searchsorted(self.column("PART").astype(np.intp))

    def vertices_in(self, pose: Pose) -> Array:
        if self.sources is None:
            return self.vertices
        vertices = self.vertices.copy()
        _fill(vertices, self.columns, pose.attributes, self.sources)
        return vertices


class Batches(NamedTuple):
    solid: list[Batch]  # everything whose order does not matter
    transparent: Batch | None  # the transparent triangles, in file order
    blended_points_and_lines: tuple[Batch, ...] = ()
    acmr: tuple[float, float] | None = None  # average cache miss ratio, before and after optimising
    shown: Array | None = None  # for each part, unless all are
    occlusion_culled: bool = False  # whether a software renderer should leave out the triangles that are hidden

    @property
    def all(self) -> list[Batch]:
        transparent = [self.transparent] if self.transparent else []
        return [*self.solid, *self.blended_points_and_lines, *transparent]

    @property
    def nbytes(self) -> tuple[int, int]:
        return sum(batch.nbytes[0] for batch in self.all), sum(batch.nbytes[1] for batch in self.all)


def make_batches(draw_list: DrawList, all_as_transparent: bool = False) -> Batches:
    """With `all_as_transparent` every triangle goes into the one batch that can be put in order, for the painter."""
    pool = draw_list.pool
    shapes = draw_list.part_shape
    transparent = draw_list.triangle_parts if all_as_transparent else draw_list.transparent_parts
    blended = _blended_points_and_lines(draw_list)
    solid = np.delete(np.arange(len(shapes)), np.concatenate([transparent, *blended]))

    # These three have an entry for each shape.
    uses = np.bincount(shapes[solid], minlength=len(pool.corners))
    instanced = (uses > 1) & (uses * pool.vertex_counts > MAX_MERGED_COPIES)
    deforms = np.isin(np.arange(len(uses)), [each.shape for each in draw_list.deformers])

    groups = _group_solid_parts(draw_list, solid, instanced, deforms)
    return Batches(
        [_batch(draw_list, parts, bool(instanced[shapes[parts[0]]]), deforms) for parts in groups],
        _batch(draw_list, transparent, False, deforms) if len(transparent) else None,
        tuple(_batch(draw_list, parts, False, deforms) for parts in blended),
    )


def _group_solid_parts(draw_list: DrawList, parts: Array, instanced: Array, deforms: Array) -> list[Array]:
    """Parts share a batch if they have one material and their shapes are alike. An instanced shape is like no other."""
    if not len(parts):
        return []
    pool = draw_list.pool
    own_number = np.where(instanced, np.arange(len(instanced)), -1)
    # One number for all of a shape's traits. Sorting rows of them would take many times as long.
    traits = 4 * own_number + pool.corners
    for flag in (deforms, *pool.has.values()):
        traits = 2 * traits + flag
    _, shape_kind = np.unique(traits, return_inverse=True)
    keys = shape_kind[draw_list.part_shape[parts]] * len(draw_list.materials) + draw_list.part_material[parts]
    order = np.argsort(keys, kind="stable")
    groups = np.split(parts[order], np.flatnonzero(np.diff(keys[order])) + 1)
    return sorted(groups, key=lambda group: group[0])


def optimized(batches: Batches, order: str = "best") -> Batches:
    """With triangles in vertex-cache order and vertices in order of first use. Transparent ones keep file order."""
    from viewer.mesh.cache_model import count_misses

    def acmr(some: Batches) -> float:
        meshes = [batch for batch in some.all if batch.corners == 3]
        misses = sum(count_misses(batch.indices, len(batch.vertices)) for batch in meshes)
        return 3 * misses / max(sum(len(batch.indices) for batch in meshes), 1)

    better = batches if order == "file" else _each_solid(batches, lambda batch: _reordered(batch, order))
    return better._replace(acmr=(acmr(batches), acmr(better)))


def with_occlusion_culling(batches: Batches) -> Batches:
    """The same batches, marked for it if it pays. This loads the kernel, so that no frame has to."""
    if sum(len(batch.faces) for batch in batches.solid if batch.is_rigid_mesh) < OCCLUSION_CULLED_TRIANGLES:
        return batches
    from viewer.mesh.occlusion import load_kernels

    load_kernels()
    return batches._replace(occlusion_culled=True)


def submitted(batches: Batches, submission: Submission) -> Batches:
    """Transparent triangles stay an indexed list, since they are put in order for each frame."""
    return _each_solid(batches, lambda batch: _resubmitted(batch, submission))


def _each_solid(batches: Batches, change: Callable[[Batch], Batch]) -> Batches:
    solid: list[Batch] = []
    for batch in batches.solid:
        progress.report(len(solid) / len(batches.solid))
        solid.append(change(batch) if batch.corners == 3 else batch)
    return batches._replace(solid=solid)


def _resubmitted(batch: Batch, submission: Submission) -> Batch:
    if submission.primitive == "triangles":
        return replace(batch, submission=submission)
    from viewer.mesh.strips import make_fans, make_strips

    faces = batch.indices.reshape(-1, 3)
    runs = (make_fans if submission.primitive == "fans" else make_strips)(faces)
    return replace(batch, submission=submission, runs=runs, indices=faces.take(runs.order, 0).ravel(), clusters=None)


def _reordered(batch: Batch, order: str) -> Batch:
    from viewer.base.tables import number_rows
    from viewer.mesh.clusters import make_clusters
    from viewer.mesh.optimize import order_for_fetch, order_triangles

    indices = batch.indices
    distinct = np.arange(len(batch.vertices))
    # A triangle soup, as from an STL file, shares no vertices until equal ones are welded.
    if batch.sources is None and len(distinct) > len(indices) // 2:
        numbers, distinct = number_rows(batch.vertices)
        indices = numbers.view(np.uint32)[indices]
    indices = order_triangles(indices, len(distinct), order, batch.index_starts)
    indices, used = order_for_fetch(indices, len(distinct))
    vertices = batch.vertices.take(distinct[used], axis=0)
    if batch.sources is not None:
        return replace(batch, vertices=vertices, indices=indices, sources=batch.sources[used])
    clusters = None
    large = len(indices) // 3 > max(CLUSTERED_TRIANGLES, CLUSTERED_PART * len(batch.parts))
    if large and batch.index_starts is not None:
        clusters = make_clusters(vertices, indices, batch.index_starts)
    return replace(batch, vertices=vertices, indices=indices, clusters=clusters)


def _batch(draw_list: DrawList, parts: Array, instanced: bool, deforms: Array) -> Batch:
    pool = draw_list.pool
    shapes = draw_list.part_shape[parts[:1] if instanced else parts]
    materials, material_rows = np.unique(draw_list.part_material[parts], return_inverse=True)
    copies = pool.copies(shapes)
    corners = int(pool.corners[shapes[0]])

    # A merged batch's vertices end with the attributes that tell its parts apart.
    per_part: dict[str, Array] = {}
    if not instanced:
        per_part["PART"] = parts
        if len(materials) > 1:
            per_part["MATERIAL"] = material_rows
    columns = (*(name for name in ATTRIBUTES if pool.has[name][shapes].any()), *per_part)
    vertices = np.empty((len(copies.sources), sum(WIDTHS[name] for name in columns)), np.float32)
    _fill(vertices, columns, pool.attributes, copies.sources)
    for column, values in enumerate(per_part.values(), -len(per_part)):
        vertices[:, column] = np.repeat(values.astype(np.float32), copies.vertex_counts)

    # Exporters write zero for normals that they could not compute.
    flat_normals = "NORMAL" not in columns or not np.einsum("ni,ni->n", vertices[:, 3:6], vertices[:, 3:6]).all()
    return Batch(
        parts,
        tuple(materials.tolist()),
        corners,
        columns,
        vertices,
        copies.sources if deforms[shapes].any() else None,
        copies.indices,
        None if instanced else copies.index_starts,
        flat_normals,
    )


def _blended_points_and_lines(draw_list: DrawList) -> list[Array]:
    """The parts that are points or lines and let light through, in groups that one draw can take."""
    pool = draw_list.pool
    parts = np.flatnonzero(pool.corners[draw_list.part_shape] < 3)
    if not len(parts):
        return []
    shapes = draw_list.part_shape[parts]
    materials = draw_list.part_material[parts]
    # Exporters mark many a solid point cloud as BLEND, so the alphas are looked at too.
    faint_vertices = np.minimum.reduceat(pool.attributes["COLOR_0"][:, 3], pool.vertex_starts[:-1]) < 1
    blends = np.array([material.transparent for material in draw_list.materials])
    faint_material = np.array([_lets_light_through(material) for material in draw_list.materials])
    blended = blends[materials] & (faint_material[materials] | faint_vertices[shapes])
    # Those without normals are unlit, which is compiled into the shader.
    kinds = 2 * pool.corners[shapes] + pool.has["NORMAL"][shapes]
    return [parts[blended & (kinds == kind)] for kind in np.unique(kinds[blended])]


def _lets_light_through(material: Material) -> bool:
    return material.base_color[3] < 1 or "base_color" in material.textures or material.transmission > 0


def _fill(vertices: Array, columns: tuple[str, ...], attributes: dict[str, Array], sources: Array) -> None:
    start = 0
    for name in columns:
        if name in attributes:
            vertices[:, start : start + WIDTHS[name]] = attributes[name].take(sources, axis=0)
        start += WIDTHS[name]
