"""How a picture is shared between the scene, the caption at its foot and the side panel on its right."""

from viewer.rendering.hud.captions import caption_share
from viewer.scene.camera import Room
from viewer.settings.presentation import PresentationSettings

#: Of the picture's width.
PANEL_SHARE = 0.42


def panel_width(presentation: PresentationSettings, picture_width: int) -> int:
    """In pixels, and zero if there is no panel."""
    return round(PANEL_SHARE * picture_width) if presentation.has_side_panel else 0


def room_for_scene(presentation: PresentationSettings, aspect: float) -> Room:
    width = 1 - PANEL_SHARE if presentation.has_side_panel else 1.0
    return Room(width, 1 - caption_share(presentation, aspect))
