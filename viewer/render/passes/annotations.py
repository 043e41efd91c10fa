"""What is drawn on the developed picture: overlay shapes, heatmaps and legends."""

from typing import Any

import moderngl
import numpy as np

from viewer.render.buffers import refill
from viewer.render.device import Device, Unit, set_uniforms
from viewer.render.frame import Frame
from viewer.render.shapes import Shapes
from viewer.render.targets import Target
from viewer.scene.material import Image

OVER: Any = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE)
LEGEND_MARGIN = 14
_WHITE = Image(np.array([[[240, 240, 240, 255]]], np.uint8))


def draw_image(device: Device, image: Image, viewport: tuple[int, int, int, int]) -> None:
    def upload() -> moderngl.Texture:
        texture = device.context.texture(image.pixels.shape[1::-1], 4, np.ascontiguousarray(image.pixels))
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture

    device.resident(image, "picture", upload).use(Unit.PICTURE)
    whole, device.context.viewport = device.context.viewport, viewport
    device.fill_viewport("picture.frag", {})
    device.context.viewport = whole


def draw_legends(device: Device, legends: list[Image], scale: float) -> None:
    """Stacked from the bottom left corner."""
    bottom = margin = round(LEGEND_MARGIN * scale)
    for legend in legends:
        height, width = legend.pixels.shape[:2]
        draw_image(device, legend, (margin, bottom, width, height))
        bottom += height + margin // 2


def draw_wipe(device: Device, frame: Frame) -> None:
    """The dividing line, with a name on each side at the top."""
    if not frame.wipe_labels:
        return
    (width, height), margin = frame.size, round(LEGEND_MARGIN * frame.scale)
    middle, half_line = round(frame.state.pane.wipe * width), max(round(frame.scale), 1)
    draw_image(device, _WHITE, (middle - half_line, 0, 2 * half_line, height))
    for label, on_left in zip(frame.wipe_labels, (True, False), strict=True):
        tall, wide = label.pixels.shape[:2]
        draw_image(
            device, label, (middle - margin - wide if on_left else middle + margin, height - margin - tall, wide, tall)
        )


def draw_shapes(device: Device, frame: Frame, shapes: Shapes, scene: Target) -> None:
    context, projection = device.context, frame.camera.projection(frame.aspect)
    scene.depth.use(Unit.DEPTH)

    def prepared(lines: bool) -> moderngl.Program:
        program = device.program("shape.vert", "shape.frag", {"LINES": lines, "SAMPLES": scene.samples})
        placing = {"u_projection": projection, "u_origin": shapes.origin - frame.camera.eye, "u_size": frame.size}
        set_uniforms(program, placing | {"u_scale": frame.scale, "u_hidden_opacity": shapes.hidden_opacity})
        return program

    def fill_array() -> moderngl.VertexArray:
        content = [(context.buffer(shapes.fill_vertices), "3f 4f", "in_start", "in_color")]
        return context.vertex_array(program, content, context.buffer(reserve=4, dynamic=True))

    def line_array() -> moderngl.VertexArray:
        content = [(context.buffer(shapes.segments), "3f 3f 4f 1f/i", "in_start", "in_end", "in_color", "in_width")]
        return context.vertex_array(program, content)

    if shapes.fill_faces and len(shapes.fill_vertices):
        program, faces = prepared(lines=False), shapes.fill_faces(frame.camera.viewpoint)
        array = device.resident(shapes, program.glo, fill_array)
        refill(array.index_buffer, faces)
        array.render(moderngl.TRIANGLES, vertices=faces.size)
        device.draw_calls += 1
    if len(shapes.segments):
        program = prepared(lines=True)
        array = device.resident(shapes, program.glo, line_array)
        array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(shapes.segments))
        device.draw_calls += 1
