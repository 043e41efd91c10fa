"""Triangles with a colour each, among the scene's opaque surfaces."""

import moderngl
import numpy as np

from viewer.rendering.frame import FaceColorDraw, Frame
from viewer.rendering.gpu.depth import depth_defines
from viewer.rendering.gpu.device import Device, Unit, set_uniforms
from viewer.rendering.gpu.programs import Shader

FACE_COLORS = Shader("debug/face_colors.vert", "debug/face_colors.frag")

FACES_PER_ROW = 8192


def draw_face_colors(device: Device, frame: Frame, draw: FaceColorDraw) -> None:
    context = device.context
    mesh = draw.mesh
    camera = frame.camera
    if not (count := len(mesh.faces[: draw.drawn])):
        return
    defines = depth_defines(device, frame, device.samples) | {"FACES_PER_ROW": FACES_PER_ROW}
    program = device.program(FACE_COLORS, defines)

    def color_table() -> moderngl.Texture:
        rows = -(-len(draw.colors.rgba) // FACES_PER_ROW)
        return context.texture((FACES_PER_ROW, rows), 4, np.resize(draw.colors.rgba, (rows * FACES_PER_ROW, 4)))

    def vertex_array() -> moderngl.VertexArray:
        return context.vertex_array(
            program, [(context.buffer(mesh.points), "3f", "in_position")], context.buffer(mesh.faces)
        )

    device.cached_resource(draw.colors, "table", color_table).use(Unit.FACE_COLORS)
    uniforms = {"u_projection": camera.projection(frame.aspect), "u_origin": mesh.origin - camera.eye}
    light = np.array([0.3, 0.5, -0.8]) @ camera.axes
    set_uniforms(program, uniforms | {"u_section": frame.section_from_eye, "u_to_light": light})
    context.enable_only(moderngl.DEPTH_TEST)
    device.gl.clip(frame.section is not None)
    offset = (-1.0, 0.0) if frame.hide_scene else (1.0, 16.0)  # behind lines, and before surfaces
    with device.offsetting(*offset):
        set_uniforms(program, {"u_polygon_offset": offset})
        device.cached_resource(mesh, program.glo, vertex_array).render(moderngl.TRIANGLES, vertices=3 * count)
    device.draw_calls += 1
