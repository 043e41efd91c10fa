"""Lines and translucent polygons over the tone-mapped picture."""

import moderngl

from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import Frame
from viewer.rendering.gpu.buffers import refill
from viewer.rendering.gpu.depth import depth_defines
from viewer.rendering.gpu.device import Device, Unit, set_uniforms
from viewer.rendering.gpu.framebuffers import Target
from viewer.rendering.gpu.programs import Shader

DEBUG_DRAW = Shader("debug/debug_draw.vert", "debug/debug_draw.frag")


def draw_debug(device: Device, frame: Frame, shapes: DebugDraw, scene: Target) -> None:
    context = device.context
    projection = frame.camera.projection(frame.aspect)
    on_light = frame.darkens(shapes)
    scene.depth.use(Unit.DEPTH)
    device.gl.clip(False)

    def prepared(lines: bool) -> moderngl.Program:
        defines = depth_defines(device, frame, samples=1) | {"LINES": lines, "SAMPLES": scene.samples}
        program = device.program(DEBUG_DRAW, defines)
        uniforms = {"u_projection": projection, "u_origin": shapes.origin - frame.camera.eye, "u_size": frame.size}
        uniforms |= {"u_scale": frame.scale, "u_section": frame.section_from_eye if shapes.sectioned else (0, 0, 0, 1)}
        set_uniforms(program, uniforms | {"u_hidden_opacity": shapes.hidden_opacity, "u_on_light": on_light})
        return program

    def fill_array() -> moderngl.VertexArray:
        content = [(context.buffer(shapes.fill_vertices), "3f 4f", "in_start", "in_color")]
        return context.vertex_array(program, content, context.buffer(reserve=4, dynamic=True))

    def line_array() -> moderngl.VertexArray:
        content = [(context.buffer(shapes.segments), "3f 3f 4f 1f/i", "in_start", "in_end", "in_color", "in_width")]
        return context.vertex_array(program, content)

    if shapes.fill_faces and len(shapes.fill_vertices):
        program = prepared(lines=False)
        faces = shapes.fill_faces(frame.camera.viewpoint)
        array = device.cached_resource(shapes, program.glo, fill_array)
        refill(array.index_buffer, faces)
        array.render(moderngl.TRIANGLES, vertices=faces.size)
        device.draw_calls += 1
    if len(shapes.segments):
        program = prepared(lines=True)
        array = device.cached_resource(shapes, program.glo, line_array)
        array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(shapes.segments))
        device.draw_calls += 1
