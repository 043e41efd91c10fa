"""What a view returns: the things that it draws. Drawings are added together, and their sum becomes a `Frame`."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from viewer.base.arrays import Array
from viewer.rendering.debug_draw import DebugDraw
from viewer.rendering.frame import (
    FaceColorDraw,
    Frame,
    FrameInputs,
    GradientHighlight,
    GroundGrid,
    Inset,
    Sprite,
    TransparentDrawList,
)
from viewer.rendering.hud.legend import beside_darkened_shapes, is_light
from viewer.scene.material import Image


@dataclass(frozen=True, eq=False, kw_only=True)
class Drawing:
    """The fields mean what those of `Frame` do. `a + b` draws `b` over `a`."""

    # In a sum, these lists are joined.
    highlights: tuple[GradientHighlight, ...] = ()
    face_colors: tuple[FaceColorDraw, ...] = ()
    shapes: tuple[DebugDraw, ...] = ()
    legends: tuple[Image, ...] = ()
    insets: tuple[Inset, ...] = ()
    sprites: tuple[Sprite, ...] = ()

    # These hold if either side asks for them.
    hide_scene: bool = False
    dim_scene: bool = False
    hide_selection: bool = False  # The selected parts are not outlined.

    # Of these, the later one that is given wins.
    transparent: TransparentDrawList | None = None
    comparison: TransparentDrawList | None = None
    wipe_labels: tuple[Image, Image] | None = None
    fullscreen_image: Image | None = None
    clear_color: str | None = None
    grid: GroundGrid | None = None
    only_parts: Array | None = None  # The numbers of the only parts of the scene to draw.
    potentially_visible: Array | None = None  # A mask of the parts. The others cannot be seen, and are skipped.

    def __add__(self, later: "Drawing") -> "Drawing":
        return Drawing(
            highlights=self.highlights + later.highlights,
            face_colors=self.face_colors + later.face_colors,
            shapes=self.shapes + later.shapes,
            legends=self.legends + later.legends,
            insets=self.insets + later.insets,
            sprites=self.sprites + later.sprites,
            hide_scene=self.hide_scene or later.hide_scene,
            dim_scene=self.dim_scene or later.dim_scene,
            hide_selection=self.hide_selection or later.hide_selection,
            transparent=later.transparent or self.transparent,
            comparison=later.comparison or self.comparison,
            wipe_labels=later.wipe_labels or self.wipe_labels,
            fullscreen_image=later.fullscreen_image or self.fullscreen_image,
            clear_color=later.clear_color or self.clear_color,
            grid=later.grid or self.grid,
            only_parts=self.only_parts if later.only_parts is None else later.only_parts,
            potentially_visible=(
                self.potentially_visible if later.potentially_visible is None else later.potentially_visible
            ),
        )


def make_frame(inputs: FrameInputs, drawing: Drawing) -> Frame:
    """The one place where a frame is put together."""
    given: dict[str, Any] = {field.name: getattr(inputs, field.name) for field in fields(FrameInputs)}
    highlights = drawing.highlights
    comparison = drawing.comparison
    if drawing.hide_selection:
        given["selected_parts"] = None
    if drawing.potentially_visible is not None:
        given["batches"] = inputs.batches._replace(shown=drawing.potentially_visible)
    if drawing.only_parts is not None:
        shown = np.zeros(len(inputs.pose.boxes), bool)
        shown[drawing.only_parts] = True
        given["batches"] = inputs.batches._replace(shown=shown)
        # These three are drawn from the whole scene, and would show the parts that are left out.
        given["selected_parts"] = None
        highlights = ()
        comparison = None

    legends = drawing.legends if inputs.state.legend else ()
    has_heatmap = drawing.fullscreen_image or any(frame.fullscreen_image for frame, _, _ in drawing.insets)
    if is_light(inputs.state.background) and not has_heatmap:
        legends = tuple(map(beside_darkened_shapes, legends))

    return Frame(
        **given,
        transparent=drawing.transparent or TransparentDrawList(),
        comparison=comparison,
        highlights=highlights,
        face_colors=drawing.face_colors,
        hide_scene=drawing.hide_scene,
        dim_scene=drawing.dim_scene,
        fullscreen_image=drawing.fullscreen_image,
        shapes=drawing.shapes,
        legends=legends,
        wipe_labels=drawing.wipe_labels,
        insets=drawing.insets,
        sprites=drawing.sprites,
        clear_color=drawing.clear_color,
        grid=drawing.grid,
    )
