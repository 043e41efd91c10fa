"""The lists of a scene's materials and of its textures."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.scene.draw_list import DrawList
from viewer.scene.visibility import Subset
from viewer.ui import actions as camera_actions
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect import actions
from viewer.ui.panels.inspect.catalogue import (
    EYE_WIDTH,
    catalogue_of,
    draw_eye,
    draw_texture_row,
    in_words,
    material_name,
)
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.views.inspection.textures import memory_text


def draw_materials(context: UiContext, search: str) -> None:
    session = context.session
    scene = session.document.scene
    draw_list = session.view.frame.pose.draw_list
    memo = catalogue_of(context).memo
    used = memo.get("used", draw_list.whole, lambda: _materials_in(draw_list.whole))
    shown = memo.get("shown", draw_list, lambda: _materials_in(draw_list))

    def matching() -> list[int]:
        default = len(scene.materials) - 1  # It is not the file's, so it is listed only if something has it.
        numbers = [number for number in range(default + 1) if number < default or number in used]
        return [number for number in numbers if search.casefold() in material_name(scene, number).casefold()]

    rows = memo.get("materials", (draw_list.whole, search), matching)
    if not rows:
        controls.note("No material has that in its name." if search else "The scene has no materials.")
    for row in controls.visible_rows(len(rows)):
        number = rows[row]
        _draw_material(context, number, is_used=number in used, is_shown=number in shown)


def draw_textures(context: UiContext, search: str) -> None:
    scene = context.session.document.scene
    textures = catalogue_of(context).textures
    if not textures:
        controls.note("The scene has no textures.")
        return

    def title(number: int) -> str:
        material, slot = textures[number].uses[0]
        return f"{material_name(scene, material)}: {in_words(slot).lower()}"

    def matching() -> list[int]:
        numbers = [number for number in range(len(textures)) if search.casefold() in title(number).casefold()]
        return sorted(numbers, key=lambda number: -textures[number].nbytes)

    rows = catalogue_of(context).memo.get("textures", search, matching)
    controls.figures({f"{len(rows):,} in all": memory_text(textures[number] for number in rows)})
    controls.explain("Their memory, uncompressed and with mipmaps. The largest comes first.")
    for row in controls.visible_rows(len(rows)):
        number = rows[row]
        width, height = textures[number].image.size
        detail = f"{width} x {height}, {memory_text([textures[number]])}"
        draw_texture_row(context, number, number, title(number), detail)


def _draw_material(context: UiContext, number: int, is_used: bool, is_shown: bool) -> None:
    session = context.session
    scene = session.document.scene
    material = scene.materials[number]
    is_selected = session.state.inspection.selected_material == number
    left = imgui.get_cursor_pos_x()
    corner = imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x - em(EYE_WIDTH)

    flags = imgui.SelectableFlags_.allow_double_click
    if imgui.selectable(f"##material {number}", is_selected, flags, ImVec2(width, 0))[0]:
        actions.select_material(session, number)
        if imgui.is_mouse_double_clicked(0):
            camera_actions.frame_selection(session)
    is_hovered = imgui.is_item_hovered()
    usage = "Click to select all that has it." if is_used else "Nothing in this scene has it."
    controls.explain(f"Material {number}. {usage}")

    textures = catalogue_of(context).textures_of(material)
    memory = memory_text(textures) if textures else ""
    memory_left = width - imgui.calc_text_size(memory).x
    imgui.same_line(left + 1)
    imgui.push_clip_rect(corner, corner + ImVec2(memory_left - em(0.4), em(2)), True)
    controls.plain(material_name(scene, number), theme.TEXT if is_shown else theme.DIM)
    imgui.pop_clip_rect()
    imgui.same_line(left + memory_left)
    controls.plain(memory, theme.DIM)
    if is_used:
        draw_eye(session, number, Subset(materials=(number,)), is_shown, is_hovered or is_selected)


def _materials_in(draw_list: DrawList) -> set[int]:
    return set(np.unique(draw_list.part_material).tolist())
