"""The pad takes the place of the picture in whichever workspace is open, and brings one toolbar with it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.sketch_editor import SketchEditor, drafts_folder
from viewer.scene.sketch import PLAN_SIZE, Sketch
from viewer.settings.sketch import SKETCH_SUFFIXES
from viewer.trees.kinds import KINDS
from viewer.ui import actions, theme
from viewer.ui.context import UiContext
from viewer.ui.panels.sketch import tools
from viewer.ui.panels.sketch.tools import ABOUT_TOOLS, Hand, Tool
from viewer.ui.types import CTRL, Command
from viewer.ui.widgets import controls
from viewer.ui.widgets.controls import em
from viewer.ui.widgets.file_dialog import FileDialog
from viewer.ui.widgets.sliders import slider_int
from viewer.views.sketch.view import PAD_TREES, PadView

Key = imgui.Key


@dataclass
class _Memory:
    editor: SketchEditor | None = None
    hand: Hand = field(default_factory=Hand)


def editor_of(context: UiContext) -> SketchEditor:
    memory = context.memory(_Memory)
    memory.editor = memory.editor or SketchEditor(context.session)
    memory.editor.follow()
    return memory.editor


def is_shown(context: UiContext) -> bool:
    return context.session.state.sketching.shows_pad


def hides_panels(context: UiContext) -> bool:
    """The panels describe the open file, which the pad covers. Those of a talk still apply."""
    return is_shown(context) and context.workspace != "Present"


def toggle_command(context: UiContext) -> Command:
    about = "Draw walls from above, and watch their tree follow."
    return Command("Sketch pad", CTRL + Key.k, "Ctrl+K", editor_of(context).toggle_pad, is_shown(context), about=about)


def borrowed_keys(context: UiContext) -> list[Command]:
    """While a talk is being written, these keys stay the talk's."""
    if not (hides_panels(context) or (is_shown(context) and context.presenting)):
        return []
    editor = editor_of(context)
    return [
        Command("Next tree", Key.t, "T", partial(actions.cycle, context.session, "tree", PAD_TREES)),
        Command("Undo", CTRL + Key.z, "Ctrl+Z", editor.undo, repeats=True),
        Command("Redo", CTRL + Key.y, "Ctrl+Y", editor.redo, repeats=True),
        Command("Save the sketch", CTRL + Key.s, "Ctrl+S", partial(_save, context)),
    ]


def draw_toolbar(context: UiContext) -> None:
    """Above the picture. The first row edits the sketch, and the second chooses what is shown of it."""
    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(em(0.7), em(0.45)))
    flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.always_use_window_padding
    if imgui.begin_child("sketch toolbar", ImVec2(0, 0), flags):
        _draw_editing_row(context)
        _draw_tree_row(context)
        controls.plain(ABOUT_TOOLS[context.memory(_Memory).hand.tool], theme.DIM)
    imgui.end_child()
    imgui.pop_style_var()


def handle_mouse(context: UiContext, corner: ImVec2, size: ImVec2) -> None:
    """The last item must be the picture's button."""
    session = context.session
    pad = session.view.pad
    if pad is None:
        return
    editor = editor_of(context)
    hand = context.memory(_Memory).hand
    io = imgui.get_io()
    density = session.view.frame.size[0] / size.x
    mouse = imgui.get_mouse_pos() - corner
    x, y = pad.layout.to_plan((mouse.x * density, mouse.y * density)).tolist()
    snapped = tools.snap((x, y), tools.FINE_SNAP if io.key_shift else tools.SNAP)
    is_near_plan = -tools.REACH < x < PLAN_SIZE[0] + tools.REACH and -tools.REACH < y < PLAN_SIZE[1] + tools.REACH

    if imgui.is_item_hovered() and is_near_plan:
        if imgui.is_mouse_clicked(imgui.MouseButton_.left):
            _adopt_swept_eye(context, pad)
            if io.key_ctrl:
                hand.press_to_draw(editor, snapped)
            else:
                hand.press(editor, (x, y), snapped)
        elif imgui.is_mouse_clicked(imgui.MouseButton_.right) and hand.corners:
            hand.corners.pop()
        elif imgui.is_mouse_clicked(imgui.MouseButton_.right) or imgui.is_key_pressed(Key.delete, False):
            tools.erase(editor, (x, y))
    if controls.held():
        hand.drag(editor, snapped)
    if imgui.is_item_deactivated() and (problem := hand.release(editor)):
        session.notify(f"That cannot be drawn: {problem}.")

    if hand.tool is Tool.SPLIT and imgui.is_item_hovered():
        wall = tools.wall_at(editor.sketch, (x, y))
        session.edit(weigh=wall.name if wall else None)
    if hand.corners:
        outline = pad.layout.to_pixels([*hand.corners, snapped]) / density
        spots = [corner + ImVec2(*spot) for spot in outline.tolist()]
        for start, end in pairwise(spots):
            imgui.get_window_draw_list().add_line(start, end, imgui.get_color_u32(theme.WARNING), em(0.3))


def _adopt_swept_eye(context: UiContext, pad: PadView) -> None:
    """An eye that a tour has placed becomes the sketch's own, so that it can be dragged from there."""
    if context.session.state.sketching.sketch_eye:
        editor = editor_of(context)
        foot, tip = (tools.snap(point, tools.FINE_SNAP) for point in pad.sketch.eye)
        editor.show(editor.sketch._replace(eye=(foot, tip)))
        context.session.edit(sketch_eye=None)


def _draw_editing_row(context: UiContext) -> None:
    editor = editor_of(context)
    hand = context.memory(_Memory).hand

    def take(tool: Tool) -> None:
        hand.take(tool)
        context.session.edit(weigh=None, **({"tree": "bsp"} if tool is Tool.SPLIT else {}))

    controls.segmented(hand.tool, {tool: tool.value for tool in Tool}, take, em(25))
    controls.explain("What the mouse does on the plan. Shift places points finely, and Ctrl draws from a corner.")
    _button(icons.ICON_FA_ROTATE_LEFT, "Undo the last change. (Ctrl+Z)", editor.undo, editor.can_undo)
    _button(icons.ICON_FA_ROTATE_RIGHT, "Redo the change that was undone. (Ctrl+Y)", editor.redo, editor.can_redo)
    _button("Clear", "Delete every wall. Undo brings them back.", partial(editor.change, Sketch(eye=editor.sketch.eye)))
    _button("Open...", "Open a saved sketch.", partial(_choose_sketch, context, context.folder))
    choose_draft = partial(_choose_sketch, context, drafts_folder())
    _button("Drafts...", "Open a sketch that was never saved.", choose_draft, drafts_folder().is_dir())
    _button("Save", "Save the sketch as a glTF model. (Ctrl+S)", partial(_save, context))
    _button("Save as...", "Save the sketch under another name.", partial(_save_as, context))
    _button("Close", "Go back to the scene. The sketch is kept. (Ctrl+K)", editor.toggle_pad)
    imgui.same_line()
    name = editor.path.name if editor.path else ""
    controls.plain(f"(draft) {name}" if editor.draft else name, theme.DIM)


def _draw_tree_row(context: UiContext) -> None:
    session = context.session
    state = session.state
    kinds = {kind: KINDS[kind].title for kind in PAD_TREES}
    controls.segmented(state.trees.tree, kinds, lambda kind: session.edit(tree=kind, step=None), em(14))
    controls.explain("The kind of tree to build over the walls.")
    if state.trees.tree not in PAD_TREES:
        return
    imgui.same_line()
    imgui.set_next_item_width(em(10.5))
    methods = [(name, method.title) for name, method in KINDS[state.trees.tree].about.items()]
    controls.pick_one("##method", state.tree_method, methods, lambda method: session.edit(method=method))
    controls.explain("How the builder chooses where to split.")

    pad = session.view.pad
    if pad and (order := pad.findings.order):
        share = 1.0 if state.ordering.painter is None else state.ordering.painter
        about = "Drag to paint the walls one at a time, from far to near. (R plays it.)"
        painted = _counter("Painted", round(share * len(order)), len(order), about)
        if painted is not None:
            session.edit(painter=painted / len(order) if painted < len(order) else None)
    if pad and (log := pad.findings.log) and len(log.steps):
        total = len(log.steps)
        taken = total if state.tracing.step is None else min(state.tracing.step, total)
        step = _counter("Ray step", taken, total, "Drag to follow the ray through the tree, step by step.")
        if step is not None:
            session.edit(step=step if step < total else None)
    editor = editor_of(context)
    if splitters := editor.sketch.splitters:
        forget = partial(editor.change, editor.sketch._replace(splitters=()))
        _button(f"Forget {', '.join(splitters)}", "Leave every split to the builder again.", forget)


def _counter(name: str, value: int, total: int, about: str) -> int | None:
    """A slider. Returns its value if it was moved."""
    imgui.same_line()
    imgui.set_next_item_width(em(10))
    moved, value = slider_int(f"##{name}", value, 0, total, f"{name} %d of {total}", imgui.SliderFlags_.always_clamp)
    controls.explain(about)
    return value if moved else None


def _button(text: str, about: str, run: Callable[[], object], enabled: bool = True) -> None:
    imgui.same_line()
    imgui.begin_disabled(not enabled)
    if controls.button(text, about):
        run()
    imgui.end_disabled()


def _choose_sketch(context: UiContext, folder: Path) -> None:
    context.dialog = FileDialog("Open a sketch", SKETCH_SUFFIXES, folder, editor_of(context).open)


def _save(context: UiContext) -> None:
    editor = editor_of(context)
    if editor.path and editor.can_save_in_place and editor.path.parent != drafts_folder():
        editor.save(editor.path)
    else:
        _save_as(context)


def _save_as(context: UiContext) -> None:
    editor = editor_of(context)
    path = editor.path if editor.path and editor.path.parent != drafts_folder() else context.folder / "sketch.glb"
    context.dialog = FileDialog("Save the sketch", SKETCH_SUFFIXES, path.parent, editor.save, save_as=path.name)
