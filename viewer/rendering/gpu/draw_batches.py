"""Draws a frame's batches with any of the surface shaders. Every pass over the scene goes through here."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, get_args

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, GradientHighlight, TransparentDrawList
from viewer.rendering.geometry.batches import WIDTHS, Batch
from viewer.rendering.gpu.buffers import Buffers, refill
from viewer.rendering.gpu.cluster_culling import CullingView, cluster_runs
from viewer.rendering.gpu.depth import depth_defines
from viewer.rendering.gpu.device import Defines, Device, Unit, set_uniforms
from viewer.rendering.gpu.material_table import TABLE_LAYOUT, MaterialSet, make_material_sets
from viewer.rendering.lighting.ibl import LEVELS, Environment
from viewer.scene.camera import in_frustum
from viewer.settings.view_state import Channel

PARTS_PER_ROW = 1024
CHANNELS = {f"CHANNEL_{name.upper()}": number for number, name in enumerate(get_args(Channel))}
#: With lights of its own a scene needs less from its surroundings.
ENVIRONMENT_BESIDE_LIGHTS = 0.5


class BatchRenderer:
    def __init__(self, device: Device, frame: Frame, projection: Array) -> None:
        self._device, self._frame, self._projection = device, frame, projection
        camera, state = frame.camera, frame.state
        self._uniforms: dict[str, Any] = {
            "u_projection": projection,
            "u_viewpoint": camera.viewpoint * ((1, 1, 1, 1) if camera.orthographic else (0, 0, 0, 1)),
            "u_section": frame.section_from_eye,
            "u_forward": camera.axes[2],
            "u_exposure": 2.0**state.exposure,
            "u_irradiance": frame.environment.irradiance,
            "u_environment_strength": ENVIRONMENT_BESIDE_LIGHTS if len(frame.lights) else 1.0,
        }
        self._ready: set[int] = set()  # programs that have this frame's uniforms
        self._depth_defines: dict[int, Defines] = {}  # by samples a pixel
        self._bind_transforms()
        device.cached_resource(frame.environment, "texture", lambda: _upload(device, frame.environment)).use(
            Unit.ENVIRONMENT
        )
        if len(frame.lights):
            block = device.cached_resource(device, "lights", lambda: device.context.buffer(reserve=4, dynamic=True))
            refill(block, frame.lights)
            block.bind_to_uniform_block(0)
        device.context.point_size = max(2.0 * frame.scale, 1.0)

    @cached_property
    def in_view(self) -> Array:
        """For each part, whether it is shown and its box touches the frustum."""
        seen, shown = (
            in_frustum(self._frame.pose.boxes - self._frame.camera.eye, self._projection),
            self._frame.batches.shown,
        )
        return seen if shown is None else seen & shown

    def material_sets(self, batch: Batch) -> tuple[list[MaterialSet], Array]:
        draw_list = self._frame.pose.draw_list
        materials = [draw_list.materials[number] for number in batch.materials]
        return self._device.cached_resource(
            draw_list, batch.materials, lambda: make_material_sets(self._device, materials)
        )

    def draw(self, batch: Batch, shader: str, wanted: Array, peeling: bool = False, **uniforms: Any) -> None:
        """Those of a batch's parts that are wanted. Mirrored ones are wound the other way, so they go separately."""
        chosen, pose = wanted[batch.parts], self._frame.pose
        if not chosen.any():
            return
        material_sets, numbers = self.material_sets(batch)
        mirrored = pose.mirrored[batch.parts]
        for number, material_set in enumerate(material_sets):
            mine = chosen
            if len(material_sets) > 1:
                mine = chosen & np.isin(
                    pose.draw_list.part_material[batch.parts], np.array(batch.materials)[numbers == number]
                )
            array = self._buffers(batch).array(self._prepare(batch, material_set, shader, peeling, uniforms))
            for winding, some in (("cw", mine & mirrored), ("ccw", mine & ~mirrored)):
                self._device.context.front_face = winding
                if some.any():
                    self._draw_parts(batch, array, some, material_set.single_sided, shader == "surface/shade.frag")

    def draw_layers(self, layers: TransparentDrawList, shader: str, peeling: bool = False, **uniforms: Any) -> None:
        """Transparent triangles in their order: one call, unless their textures outnumber the texture units."""
        buffers = self._buffers(layers.batch)
        buffers.set_order(layers.faces)
        for material_set, start, end in self._runs(layers):
            array = buffers.array(self._prepare(layers.batch, material_set, shader, peeling, uniforms), ordered=True)
            array.render(vertices=3 * (end - start), first=3 * start)
            self._device.draw_calls += 1

    def draw_highlight(self, highlight: GradientHighlight) -> None:
        batch, faces = highlight.layers.batch, highlight.layers.faces
        self._buffers(batch).set_order(faces)
        paint = {"u_paint": highlight.first, "u_last_paint": highlight.last, "u_per_face": 1 / max(len(faces), 1)}
        program = self._prepare(batch, self.material_sets(batch)[0][0], "surface/gradient.frag", False, paint)
        self._device.context.disable(moderngl.CULL_FACE)
        self._buffers(batch).array(program, ordered=True).render(vertices=faces.size)
        self._device.draw_calls += 1

    def _runs(self, layers: TransparentDrawList) -> Iterator[tuple[MaterialSet, int, int]]:
        material_sets, numbers = self.material_sets(layers.batch)
        if len(material_sets) == 1 or not len(layers.faces):
            yield material_sets[0], 0, len(layers.faces)
            return
        by_face = numbers[layers.batch.vertices[layers.faces[:, 0], -1].astype(int)]  # MATERIAL is the last column
        starts = np.flatnonzero(np.diff(by_face, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(by_face)], strict=True):
            yield material_sets[by_face[start]], start, end

    def _draw_parts(
        self, batch: Batch, array: moderngl.VertexArray, chosen: Array, single_sided: bool, costly: bool
    ) -> None:
        self._device.draw_calls += 1
        gl, buffers = self._device.gl, self._buffers(batch)
        if batch.index_starts is None:
            buffers.draw_instances(gl, array, len(batch.indices), batch.parts[chosen])
        elif batch.clusters:
            for runs in cluster_runs(
                self._device, batch.clusters, self._culling_view(batch.parts), chosen, single_sided, costly
            ):
                buffers.draw_ranges(gl, array, *runs)
        else:
            edges = batch.index_starts[np.flatnonzero(np.diff(chosen, prepend=False, append=False))]
            buffers.draw_ranges(gl, array, edges[::2], edges[1::2] - edges[::2])

    def _culling_view(self, parts: Array) -> CullingView:
        matrices = self._frame.pose.matrices[parts]
        matrices[:, 3, :3] -= self._frame.camera.eye
        return CullingView(matrices, self._projection, self._uniforms["u_viewpoint"])

    def _buffers(self, batch: Batch) -> Buffers:
        buffers = self._device.cached_resource(batch, "buffers", lambda: Buffers(self._device.context, batch))
        buffers.follow(batch, self._frame.pose)
        return buffers

    def _prepare(
        self, batch: Batch, material_set: MaterialSet, shader: str, peeling: bool, uniforms: dict[str, Any]
    ) -> moderngl.Program:
        device, frame = self._device, self._frame
        sectioned, samples = frame.section is not None, device.samples
        if samples not in self._depth_defines:
            self._depth_defines[samples] = depth_defines(device, frame, samples)
        depth = self._depth_defines[samples]

        def compiled() -> moderngl.Program:
            defines: dict[str, bool | int | str] = {f"HAS_{name}": name in batch.columns for name in WIDTHS}
            defines |= {**depth, "PARTS_PER_ROW": PARTS_PER_ROW}
            defines |= {**TABLE_LAYOUT, "SECTIONED": int(sectioned), "VARIED_FIELDS": 0}
            if shader not in ("surface/solid_color.frag", "surface/gradient.frag", "surface/wireframe.frag"):
                defines |= {**material_set.defines, "FLAT_NORMALS": batch.flat_normals and batch.corners == 3}
                if batch.corners < 3 and "NORMAL" not in batch.columns:
                    defines["ALL_UNLIT"] = True
                # MSAA changes only how textures are read, so drafts can share the programs that have none.
                defines["SAMPLES"] = samples if material_set.textured else 1
                defines["MASK_PER_SAMPLE"] = int(
                    material_set.has_coverage and samples > 1 and device.has_sample_control
                )
            if shader == "surface/shade.frag":
                defines |= CHANNELS | {"CHANNEL": CHANNELS[f"CHANNEL_{frame.state.channel.upper()}"]}
                defines |= {"PEELING": int(peeling), "LIGHT_COUNT": len(frame.lights), "ENVIRONMENT_LEVELS": LEVELS}
            return device.program("surface/surface.vert", shader, defines)

        variant = (
            material_set,
            shader,
            peeling,
            frame.state.channel,
            len(frame.lights),
            sectioned,
            samples,
            *depth.values(),
        )
        program = device.cached_resource(batch, variant, compiled)
        if program.glo not in self._ready:
            self._ready.add(program.glo)
            set_uniforms(program, self._uniforms)
        set_uniforms(program, uniforms)
        if depth["SHADER_DEPTH"]:
            set_uniforms(program, {"u_polygon_offset": device.polygon_offset})
        material_set.use(program)
        device.gl.clip(sectioned)
        (device.context.enable if material_set.single_sided else device.context.disable)(moderngl.CULL_FACE)
        return program

    def _bind_transforms(self) -> None:
        """Subtracting the eye while still in float64 is what keeps a far-off scene steady."""
        rows = self._frame.pose.matrices[:, :, :3].transpose(0, 2, 1).copy()
        rows[:, :, 3] -= self._frame.camera.eye
        held: list[moderngl.Texture | None] = self._device.cached_resource(self._device, "transforms", lambda: [None])
        table = held[0] = self._device.table(rows, PARTS_PER_ROW, held[0])
        table.use(Unit.TRANSFORMS)


def _upload(device: Device, environment: Environment) -> moderngl.Texture:
    texture = device.context.texture(environment.levels[0].shape[1::-1], 4, dtype="f2")
    device.gl.set_levels(texture, environment.levels)
    texture.filter, texture.repeat_y = (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR), False
    return texture
