"""What is known of the selection: where it is, its geometry, and its material."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.session import Session
from viewer.base.arrays import Array, enclosing_box, unit
from viewer.scene.components import Primitive
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Material
from viewer.scene.pose import Pose
from viewer.scene.visibility import Subset
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect import actions
from viewer.ui.panels.inspect.catalogue import catalogue_of, draw_texture_row, in_words, material_name
from viewer.ui.widgets import controls
from viewer.views.inspection.selection import selected_subset
from viewer.views.inspection.textures import memory_text

#: These values of a material are always listed, and the others only where they are not glTF's defaults.
_ALWAYS_LISTED = ("base_color", "metallic", "roughness", "alpha_mode")
_NEVER_LISTED = ("name", "textures", "animated")
_ELEMENT_NAMES = {3: "Triangles", 2: "Lines", 1: "Points"}


class _Contents(NamedTuple):
    """What a selection holds, hidden or not. It is the same in every pose."""

    counts: dict[str, object]
    attributes: str
    materials: list[int]


def draw(context: UiContext) -> None:
    session = context.session
    state = session.view.frame.state  # Its selection has been checked against the scene.
    subset = selected_subset(state)
    if subset.is_empty:
        return
    pose = session.view.frame.pose
    whole = pose.draw_list.whole
    memo = catalogue_of(context).memo
    contents = memo.get("contents", (whole, subset), lambda: _contents(whole, subset))
    shown_parts = memo.get("parts", (pose.draw_list, subset), lambda: np.flatnonzero(subset.mask(pose.draw_list)))
    node = None if subset.materials else state.selection

    if node is None:
        controls.note(material_name(session.document.scene, subset.materials[0]), theme.TEXT)
    else:
        _draw_path(whole, node)
    _draw_buttons(session, subset, is_shown=len(shown_parts) > 0 or not contents.materials)
    if node is not None:
        _draw_primitive_choice(session, whole, node)
        controls.figures({"Node": str(node)})
    controls.figures(contents.counts)
    if len(shown_parts):
        controls.figures({"Size": memo.get("size", (pose, subset), lambda: _size(pose, shown_parts))})
        controls.explain("Of the box round what is shown of it, along the world's x, y and z.")
    if node is not None and controls.folded("Transform"):
        controls.figures(_transform(pose, node))
        controls.note("Position, rotation and scale are relative to the parent. It turns about x, then y, then z.")
    if contents.attributes and controls.folded("Attributes"):
        controls.note(contents.attributes, theme.TEXT)

    materials = list(subset.materials) or contents.materials
    if len(materials) == 1:
        _draw_material(context, materials[0], pose.materials[materials[0]])
    elif materials:
        controls.figures({"Materials": len(materials)})


def _draw_path(draw_list: DrawList, node: int) -> None:
    above = [draw_list.nodes[each].name for each in draw_list.graph.ancestors(node)]
    controls.note(draw_list.nodes[node].name, theme.TEXT)
    if above:
        controls.note("in " + " / ".join(reversed(above)))


def _draw_buttons(session: Session, subset: Subset, is_shown: bool) -> None:
    size = ImVec2((imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x) / 2, 0)
    if imgui.button("Hide" if is_shown else "Show", size):
        (actions.hide if is_shown else actions.show)(session, subset)
    controls.explain("Leave it out of the picture and the trees (Delete)" if is_shown else "Bring it back")
    imgui.same_line()
    if imgui.button("Isolate", size):
        actions.isolate(session, subset)
    controls.explain("Hide everything else (Ctrl+I)")


def _draw_primitive_choice(session: Session, draw_list: DrawList, node: int) -> None:
    mesh = draw_list.nodes[node].mesh
    if mesh is None or len(draw_list.meshes[mesh].primitives) < 2:
        return
    own = draw_list.part_node == node
    materials = dict(zip(draw_list.part_primitive[own].tolist(), draw_list.part_material[own].tolist(), strict=True))
    scene = session.document.scene
    options: list[tuple[int | None, str]] = [(None, f"All {len(materials)} primitives")]
    options += [(number, f"Primitive {number}: {material_name(scene, each)}") for number, each in materials.items()]
    imgui.set_next_item_width(-1)
    current = session.state.inspection.selected_primitive
    controls.pick_one("##primitive", current, options, lambda number: session.edit(selected_primitive=number))
    controls.explain("A mesh is made of primitives, each with one material. Choose one to inspect it alone.")


def _draw_material(context: UiContext, number: int, material: Material) -> None:
    session = context.session
    imgui.separator()
    if session.state.inspection.selected_material is None:
        name = material_name(session.document.scene, number)
        if controls.row_of_text("its material", name, color=theme.ACCENT, about="Select all that has this material"):
            actions.select_material(session, number)
    catalogue = catalogue_of(context)
    for slot, use in material.textures.items():
        texture = catalogue.numbers[use.image]
        width, height = use.image.size
        detail = f"{width} x {height}, {memory_text([catalogue.textures[texture]])}"
        title = f"{in_words(slot)}, UV {use.uv_set}" if use.uv_set else in_words(slot)
        draw_texture_row(context, slot, texture, title, detail)
    controls.figures({"Material": str(number), **_values(material)})


def _contents(draw_list: DrawList, subset: Subset) -> _Contents:
    parts = np.flatnonzero(subset.mask(draw_list))
    pool = draw_list.pool
    shapes = draw_list.part_shape[parts]
    counts: dict[str, object] = {}
    for corners, name in _ELEMENT_NAMES.items():
        if count := int(pool.index_counts[shapes][pool.corners[shapes] == corners].sum()) // corners:
            counts[name] = count
    if len(parts):
        counts["Vertices"] = int(pool.vertex_counts[shapes].sum())
    if len(parts) > 1:
        counts["Primitives drawn"] = len(parts)

    _, first_uses = np.unique(shapes, return_index=True)
    primitives = [_primitive_of(draw_list, part) for part in parts[first_uses].tolist()]
    attributes = dict.fromkeys(name for primitive in primitives for name in _attribute_names(primitive))
    return _Contents(counts, ", ".join(attributes), np.unique(draw_list.part_material[parts]).tolist())


def _primitive_of(draw_list: DrawList, part: int) -> Primitive:
    mesh = draw_list.nodes[int(draw_list.part_node[part])].mesh
    assert mesh is not None
    return draw_list.meshes[mesh].primitives[int(draw_list.part_primitive[part])]


def _attribute_names(primitive: Primitive) -> list[str]:
    names = list(primitive.attributes)
    if primitive.joints is not None:
        names += ["JOINTS", "WEIGHTS"]
    if primitive.targets:
        names.append("morph targets")
    return names


def _size(pose: Pose, parts: Array) -> str:
    low, high = enclosing_box(pose.landmarks(parts))
    return " x ".join(f"{side:.4g}" for side in high - low)


def _transform(pose: Pose, node: int) -> dict[str, object]:
    """A node's matrix, taken apart. A reflection shows as a negative scale along x."""
    axes = pose.local[node, :3, :3]
    scale = np.linalg.norm(axes, axis=1)
    rotation = unit(axes)
    if np.linalg.det(axes) < 0:
        scale[0] *= -1
        rotation[0] *= -1
    return {
        "Position": _text(pose.local[node, 3, :3].tolist()),
        "Rotation": _text(np.degrees(_euler_angles(rotation)).round(2).tolist()),
        "Scale": _text(scale.tolist()),
        "In the world": _text(pose.world[node, 3, :3].tolist()),
    }


def _euler_angles(rotation: Array) -> Array:
    """The turns about x, y and z, in that order, that make a rotation (3, 3) of row vectors."""
    cos_y = np.hypot(rotation[0, 0], rotation[0, 1])
    about_y = np.arctan2(-rotation[0, 2], cos_y)
    if cos_y < 1e-6:  # In gimbal lock the turns about x and z are alike, so all of it goes to x.
        return np.array([np.arctan2(-rotation[2, 1], rotation[1, 1]), about_y, 0.0])
    return np.array([np.arctan2(rotation[1, 2], rotation[2, 2]), about_y, np.arctan2(rotation[0, 1], rotation[0, 0])])


def _values(material: Material) -> dict[str, object]:
    default = Material()
    values = {each.name: getattr(material, each.name) for each in fields(Material) if each.name not in _NEVER_LISTED}
    listed = [name for name, value in values.items() if name in _ALWAYS_LISTED or value != getattr(default, name)]
    return {in_words(name): _text(values[name], digits=2 if "color" in name else 4) for name in listed}


def _text(value: Any, digits: int = 4) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return ", ".join(_text(each, digits) for each in value)
    return value if isinstance(value, str) else f"{value + 0.0:.{digits}g}"  # Adding zero turns -0.0 into 0.0.
