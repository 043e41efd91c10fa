"""The uniforms of shaders/include/view_ray.glsl."""

from typing import Any

from viewer.scene.camera import Camera


def view_ray_uniforms(camera: Camera, size: tuple[int, int]) -> dict[str, Any]:
    right, up, forward = camera.axes
    half_height = camera.picture_slope * (camera.distance if camera.orthographic else 1.0)
    return {
        "u_half_width": right * half_height * size[0] / size[1],
        "u_half_height": up * half_height,
        "u_forward": forward,
        "u_orthographic": camera.orthographic,
        "u_viewport": size,
        "u_lens_shift": camera.room.centre,
    }
