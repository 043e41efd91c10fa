"""Pictures inside panels."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.scene.material import Image
from viewer.ui.context import UiContext

#: For choosing the colours of a card that a panel shows.
PANEL_BACKGROUND = "1a1d23"


def show(session: Session, image: Image, size: ImVec2 | None = None) -> None:
    """By default, pixel for pixel. It is uploaded once, for as long as the same object is given."""
    device = session.renderer.device
    (height, width) = image.pixels.shape[:2]
    texture = device.cached_resource(
        image, "panel", lambda: device.context.texture((width, height), 4, np.ascontiguousarray(image.pixels))
    )
    density = imgui.get_io().display_framebuffer_scale
    imgui.image(imgui.ImTextureRef(texture.glo), size or ImVec2(width / density.x, height / density.y))


def room(context: UiContext) -> tuple[tuple[float, float], float]:
    """What is left of the panel, in points, and the pixels to a point."""
    left = imgui.get_content_region_avail()
    size = max(left.x // context.scale, 120), max(left.y // context.scale, 100)
    return size, context.scale * imgui.get_io().display_framebuffer_scale.y


def pointer_on_item() -> tuple[float, float]:
    """From 0 to 1 across and down the last item."""
    offset = imgui.get_mouse_pos() - imgui.get_item_rect_min()
    size = imgui.get_item_rect_size()
    return offset.x / max(size.x, 1), offset.y / max(size.y, 1)
