"""Draws a frame's batches with any of the surface shaders. Every pass over the scene goes through here."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, get_args

import moderngl
import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.frame import Frame, Primitives
from viewer.rendering.geometry.batches import WIDTHS, Batch
from viewer.rendering.gpu.buffers import Buffers, refill
from viewer.rendering.gpu.cluster_culling import CullingView, cluster_runs
from viewer.rendering.gpu.depth import depth_defines
from viewer.rendering.gpu.device import Device, Unit, set_uniforms
from viewer.rendering.gpu.material_table import TABLE_LAYOUT, MaterialSet, make_material_sets
from viewer.rendering.gpu.programs import Defines, Shader, SurfaceShader, glsl_vector
from viewer.rendering.lighting.ibl import LEVELS, Environment, studio, turned_irradiance
from viewer.rendering.lighting.shadowing import UNSHADOWED
from viewer.scene.camera import in_frustum
from viewer.settings.view_state import Channel

SHADE = SurfaceShader("surface/shade.frag", reads_material=True, reads_lighting=True)

PARTS_PER_ROW = 1024
CHANNELS = {f"CHANNEL_{name.upper()}": number for number, name in enumerate(get_args(Channel))}
#: With lights of its own a scene needs less from its surroundings.
ENVIRONMENT_BESIDE_LIGHTS = 0.5


class BatchRenderer:
    """Making one binds the frame's matrices and lights, so it is good until another frame is drawn."""

    def __init__(self, device: Device, frame: Frame, projection: Array) -> None:
        self._device = device
        self._frame = frame
        self._projection = projection
        camera = frame.camera
        self._uniforms: dict[str, Any] = {
            "u_projection": projection,
            "u_viewpoint": camera.viewpoint if camera.orthographic else np.array([0.0, 0.0, 0.0, 1.0]),
            "u_section": frame.section_from_eye,
            "u_forward": camera.axes[2],
            "u_exposure": 2.0**frame.state.exposure,
            "u_irradiance": turned_irradiance(frame.environment, frame.state.environment_turn),
            "u_environment_turn": frame.state.environment_turn / 360,
            **frame.shadowing.uniforms,
        }
        # Some versions of llvmpipe read a uniform once for each fragment, so there the usual values are compiled in.
        is_studio = frame.environment is studio() and frame.state.environment_turn == 0
        self._fixed_studio = device.in_software and is_studio
        self._fixed_viewpoint = device.in_software and not camera.orthographic
        self._programs_with_uniforms: set[int] = set()
        self._depth_defines: dict[int, Defines] = {}  # by samples a pixel
        self.bind()

    def bind(self) -> None:
        """Put the frame's matrices and lights in place. Call it again if another frame has been drawn since."""
        self._programs_with_uniforms.clear()
        self._bind_transforms()
        self._bind_lighting()
        self._device.context.point_size = self._frame.point_size

    @cached_property
    def in_view(self) -> Array:
        """For each part, whether it is shown and its box touches the frustum."""
        frame = self._frame
        in_view = in_frustum(frame.pose.boxes - frame.camera.eye, self._projection)
        return in_view if frame.batches.shown is None else in_view & frame.batches.shown

    def material_sets(self, batch: Batch) -> tuple[list[MaterialSet], Array]:
        """The sets that hold the batch's materials, and the number of each material's set."""
        pose = self._frame.pose
        units = self._device.material_units - len(self._frame.shadowing.textures)

        def make() -> tuple[list[MaterialSet], Array]:
            return make_material_sets(self._device, [pose.materials[number] for number in batch.materials], units)

        # Animated materials are good for one pose only.
        changed = pose.changed.materials
        is_animated = bool(changed) and not changed.keys().isdisjoint(batch.materials)
        return self._device.cached_resource(pose if is_animated else pose.draw_list, (batch.materials, units), make)

    def cluster_runs(self, batch: Batch, chosen: Array, single_sided: bool) -> tuple[Array, Array]:
        """The starts and lengths of the indices of a batch's clusters that may show. `chosen` masks its own parts."""
        assert batch.clusters
        matrices = self._frame.pose.matrices[batch.parts]
        matrices[:, 3, :3] -= self._frame.camera.eye
        view = CullingView(matrices, self._projection, self._uniforms["u_viewpoint"])
        return cluster_runs(batch.clusters, view, chosen, single_sided)

    def draw(self, batch: Batch, shader: SurfaceShader, wanted: Array, **uniforms: Any) -> None:
        """Draw those of a batch's parts that a mask over all parts wants."""
        chosen = wanted[batch.parts]
        if not chosen.any():
            return
        pose = self._frame.pose
        material_sets, set_numbers = self.material_sets(batch)
        mirrored = pose.mirrored[batch.parts]
        for number, material_set in enumerate(material_sets):
            in_set = chosen
            if len(material_sets) > 1:
                members = np.array(batch.materials)[set_numbers == number]
                in_set = chosen & np.isin(pose.draw_list.part_material[batch.parts], members)
            array = self._buffers(batch).array(self._prepare(batch, material_set, shader, uniforms))
            # Mirrored parts are wound the other way, so they are drawn separately.
            for winding, parts in (("cw", in_set & mirrored), ("ccw", in_set & ~mirrored)):
                self._device.context.front_face = winding
                if parts.any():
                    self._draw_parts(batch, array, parts, material_set.single_sided)

    def draw_in_order(
        self, primitives: Primitives, shader: SurfaceShader, first_number: int = 0, **uniforms: Any
    ) -> None:
        """Draw primitives as they are listed: in one call, unless their textures outnumber the texture units.

        The shader can number them, from `first_number` on, as `u_first_primitive + gl_PrimitiveID`.
        """
        batch, faces = primitives
        buffers = self._buffers(batch)
        buffers.set_order(faces)
        for material_set, start, end in self._runs(primitives, shader):
            numbered = uniforms | {"u_first_primitive": first_number + start}
            program = self._prepare(batch, material_set, shader, numbered)
            if not shader.reads_material:
                self._device.context.disable(moderngl.CULL_FACE)
            array = buffers.array(program, ordered=True)
            array.render(vertices=batch.corners * (end - start), first=batch.corners * start)
            self._device.draw_calls += 1

    def _runs(self, primitives: Primitives, shader: SurfaceShader) -> Iterator[tuple[MaterialSet, int, int]]:
        """The stretches of the list whose materials are in one set, with their starts and ends."""
        batch, faces = primitives
        if not len(faces):
            return
        material_sets, set_numbers = self.material_sets(batch)
        if len(material_sets) == 1 or not shader.reads_material:
            yield material_sets[0], 0, len(faces)
            return
        set_of_face = set_numbers[batch.column("MATERIAL")[faces[:, 0]].astype(int)]
        starts = np.flatnonzero(np.diff(set_of_face, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(faces)], strict=True):
            yield material_sets[set_of_face[start]], start, end

    def _draw_parts(self, batch: Batch, array: moderngl.VertexArray, chosen: Array, single_sided: bool) -> None:
        device = self._device
        device.draw_calls += 1
        buffers = self._buffers(batch)
        if batch.index_starts is None:
            buffers.draw_instances(device.gl, array, len(batch.indices), batch.parts[chosen])
        elif batch.clusters:
            buffers.draw_ranges(device.gl, array, *self.cluster_runs(batch, chosen, single_sided))
        else:
            # Neighbouring parts are neighbours in the index buffer, so each run of chosen parts is one range.
            edges = batch.index_starts[np.flatnonzero(np.diff(chosen, prepend=False, append=False))]
            starts, ends = edges[::2], edges[1::2]
            buffers.draw_ranges(device.gl, array, starts, ends - starts)

    def _buffers(self, batch: Batch) -> Buffers:
        buffers = self._device.cached_resource(batch, "buffers", lambda: Buffers(self._device.context, batch))
        buffers.follow(batch, self._frame.pose)
        return buffers

    def _prepare(
        self, batch: Batch, material_set: MaterialSet, shader: SurfaceShader, uniforms: dict[str, Any]
    ) -> moderngl.Program:
        """The program for a batch, with its uniforms set, its textures bound and its culling switched."""
        device = self._device
        frame = self._frame
        sectioned = frame.section is not None
        samples = device.samples
        if samples not in self._depth_defines:
            self._depth_defines[samples] = depth_defines(device, frame, samples)
        depth = self._depth_defines[samples]

        lighting = frame.state.channel, len(frame.lights), *frame.shadowing.defines.items()
        lighting += self._fixed_studio, self._fixed_viewpoint
        variant = material_set.key, shader, lighting, sectioned, samples, *depth.values()
        program = device.cached_resource(batch, variant, lambda: self._compile(batch, material_set, shader, samples))
        if program.glo not in self._programs_with_uniforms:
            self._programs_with_uniforms.add(program.glo)
            set_uniforms(program, self._uniforms)
        set_uniforms(program, uniforms)
        if depth["SHADER_DEPTH"]:
            set_uniforms(program, {"u_polygon_offset": device.polygon_offset})
        material_set.use(device, program)
        device.gl.clip(sectioned)
        if material_set.single_sided:
            device.context.enable(moderngl.CULL_FACE)
        else:
            device.context.disable(moderngl.CULL_FACE)
        return program

    def _compile(
        self, batch: Batch, material_set: MaterialSet, shader: SurfaceShader, samples: int
    ) -> moderngl.Program:
        frame = self._frame
        defines: dict[str, bool | int | str] = {f"HAS_{name}": name in batch.columns for name in WIDTHS}
        defines |= self._depth_defines[samples]
        defines |= TABLE_LAYOUT
        defines |= {"PARTS_PER_ROW": PARTS_PER_ROW, "SECTIONED": int(frame.section is not None), "VARIED_FIELDS": 0}
        if shader.reads_material:
            defines |= material_set.defines
            defines["FLAT_NORMALS"] = batch.flat_normals and batch.corners == 3
            if batch.corners < 3 and "NORMAL" not in batch.columns:
                defines["ALL_UNLIT"] = True
            # Only textures are read differently with MSAA, so other programs serve every number of samples.
            defines["SAMPLES"] = samples if material_set.textured else 1
            masks_samples = material_set.has_coverage and samples > 1 and self._device.has_sample_control
            defines["MASK_PER_SAMPLE"] = int(masks_samples)
        if shader.reads_lighting:
            defines |= CHANNELS
            defines["CHANNEL"] = CHANNELS[f"CHANNEL_{frame.state.channel.upper()}"]
            defines |= {"LIGHT_COUNT": len(frame.lights), "ENVIRONMENT_LEVELS": LEVELS}
            defines["ENVIRONMENT_STRENGTH"] = str(ENVIRONMENT_BESIDE_LIGHTS if len(frame.lights) else 1.0)
            if self._fixed_studio:
                defines["FIXED_IRRADIANCE"] = ", ".join(glsl_vector(weights) for weights in studio().irradiance)
            if self._fixed_viewpoint:
                defines["EYE_AT_ORIGIN"] = 1
            defines |= UNSHADOWED
            defines |= frame.shadowing.defines
        stages = Shader("surface/surface.vert", shader.fragment, shader.geometry, shader.version)
        return self._device.program(stages, defines)

    def _bind_transforms(self) -> None:
        """Subtracting the eye while still in float64 is what keeps a far-off scene steady."""
        device = self._device
        rows = self._frame.pose.matrices[:, :, :3].transpose(0, 2, 1).copy()
        rows[:, :, 3] -= self._frame.camera.eye
        device.transforms = device.table(rows, PARTS_PER_ROW, device.transforms)
        device.transforms.use(Unit.TRANSFORMS)

    def _bind_lighting(self) -> None:
        device = self._device
        environment = self._frame.environment
        environment_texture(device, environment).use(Unit.ENVIRONMENT)
        for unit, texture in self._frame.shadowing.textures.items():
            texture.use(unit)
        if len(self._frame.lights):
            block = device.cached_resource(device, "lights", lambda: device.context.buffer(reserve=4, dynamic=True))
            refill(block, self._frame.lights)
            block.bind_to_uniform_block(0)


def environment_texture(device: Device, environment: Environment) -> moderngl.Texture:
    return device.cached_resource(environment, "texture", lambda: panorama_texture(device, environment.levels))


def panorama_texture(device: Device, levels: list[Array]) -> moderngl.Texture:
    texture = device.context.texture(levels[0].shape[1::-1], 4, dtype="f2")
    device.gl.set_levels(texture, levels)
    texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR
    texture.repeat_y = False
    return texture
