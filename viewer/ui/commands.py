"""Every command, declared once for its menu, its key, the help sheet and the command palette."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from viewer.formats.registry import DEMO
from viewer.ui import actions, exporting, wayfinding
from viewer.ui.camera_history import CameraHistory
from viewer.ui.context import UiContext
from viewer.ui.palette import Palette
from viewer.ui.panels.debug import workspace as debug
from viewer.ui.panels.inspect import actions as inspecting
from viewer.ui.panels.mesh import workspace as mesh
from viewer.ui.panels.present import workspace as present
from viewer.ui.panels.sketch import pad
from viewer.ui.types import CTRL, Command

Key = imgui.Key


def menus(context: UiContext) -> dict[str, list[Command]]:
    session = context.session
    state = session.state
    history = context.memory(CameraHistory)

    def act(action: Callable[..., object], *arguments: object) -> Callable[[], object]:
        return partial(action, session, *arguments)

    def put(name: str, value: object) -> Callable[[], object]:
        return partial(setattr, context, name, value)

    def workspace(name: str, key: int, keys: str) -> Command:
        return Command(
            name,
            key,
            keys,
            partial(context.switch_to, name),
            context.workspace == name,
            about=f"Go to the {name} workspace.",
        )

    def standard_view(side: str) -> Command:
        look = act(wayfinding.look_from_side, wayfinding.STANDARD_VIEWS[side])
        return Command(f"From the {side}", 0, "", look, about=f"Look straight at the target from the {side}.")

    return {
        "File": [
            Command("Open...", CTRL + Key.o, "Ctrl+O", context.choose_scene, about="Choose a scene, a tree or a tour."),
            Command(
                "Open the demo", 0, "", partial(session.open, DEMO), about="Open the scene that comes with Sapwood."
            ),
            Command(
                "Next file",
                CTRL + Key.right_arrow,
                "Ctrl+Right",
                partial(session.open_neighbour, 1),
                about="Open the next scene in this folder.",
            ),
            Command(
                "Previous file",
                CTRL + Key.left_arrow,
                "Ctrl+Left",
                partial(session.open_neighbour, -1),
                about="Open the previous scene in this folder.",
            ),
            Command(
                "Save a screenshot",
                Key.f12,
                "F12",
                session.save_screenshot,
                about="Save the picture, without the panels, in your Pictures folder.",
            ),
            *exporting.figure_commands(context),
            *exporting.handout_commands(context),
            Command("Quit", CTRL + Key.q, "Ctrl+Q", put("quitting", True), about="Close Sapwood."),
        ],
        "Camera": [
            Command(
                "Frame the selection",
                Key.f,
                "F",
                act(actions.frame_selection),
                about="Fit the selection into the picture, or else the whole scene.",
            ),
            Command(
                "Reset the camera",
                Key.home,
                "Home",
                act(actions.use_camera, None),
                about="Go back to the view that the file opened with.",
            ),
            Command(
                "Next camera of the file",
                Key.c,
                "C",
                act(actions.next_camera),
                about="Look through each of the file's own cameras in turn.",
            ),
            Command(
                "Orthographic",
                Key.p,
                "P",
                act(actions.toggle_orthographic),
                session.view.frame.camera.orthographic,
                about="Use a parallel projection, in which far things are no smaller.",
            ),
            Command(
                "Walk",
                Key.g,
                "G",
                act(actions.toggle_walking),
                bool(state.walk),
                about="Stay on the floor, and stop at walls.",
            ),
            Command(
                "Undo a camera move",
                Key.backspace,
                "Backspace",
                act(history.undo),
                about="Go back to the previous view.",
            ),
            Command(
                "Redo a camera move",
                CTRL + Key.backspace,
                "Ctrl+Backspace",
                act(history.redo),
                about="Go forward to the view that was undone.",
            ),
            *(standard_view(side) for side in wayfinding.STANDARD_VIEWS),
        ],
        "View": [
            Command(
                "Ground grid",
                CTRL + Key.g,
                "Ctrl+G",
                act(actions.toggle, "grid"),
                state.grid,
                about="Draw a grid under the scene, with the size of its squares.",
            ),
            Command(
                "Axes",
                0,
                "",
                act(actions.toggle, "axes"),
                state.axes,
                about="Show the axes in a corner. Click one to look along it.",
            ),
            Command(
                "Minimap",
                0,
                "",
                act(actions.toggle_minimap),
                actions.shows_minimap(session),
                about="Show the scene from above, with the camera marked.",
            ),
            Command(
                "Wireframe",
                Key.x,
                "X",
                act(actions.toggle, "wireframe"),
                state.wireframe,
                about="Draw the triangles' edges.",
            ),
            Command(
                "Play the animation",
                Key.space,
                "Space",
                act(actions.toggle_playing),
                session.playback.playing,
                about="Play or pause the file's animation.",
            ),
            Command("Select nothing", Key.escape, "Esc", act(actions.select_nothing), about="Clear the selection."),
        ],
        "Inspect": inspecting.commands(context),
        "Order": [
            Command(
                "BSP order",
                Key.b,
                "B",
                act(actions.toggle_bsp),
                actions.uses_bsp(session),
                about="Switch between exact transparency and the usual sort by object.",
            ),
            Command(
                "Wipe between two orders",
                Key.v,
                "V",
                act(actions.toggle_wipe),
                bool(state.ordering.compare),
                about="Show two ways of ordering transparency side by side.",
            ),
            Command(
                "Mark the wrong pixels",
                Key.m,
                "M",
                act(actions.toggle_errors),
                state.ordering.difference,
                about="Mark where transparency differs from the exact order.",
            ),
            Command(
                "Count the layers",
                CTRL + Key.l,
                "Ctrl+L",
                act(actions.toggle_layers),
                state.ordering.layers,
                about="Colour each pixel by its number of transparent surfaces.",
            ),
            Command(
                "Play the painter",
                Key.r,
                "R",
                act(actions.toggle_painting),
                session.painting.playing,
                about="Watch the polygons being drawn one by one, from far to near.",
            ),
            Command(
                "Freeze the eye",
                Key.z,
                "Z",
                act(actions.toggle_frozen),
                bool(state.frozen_eye),
                about="Keep ordering and culling from here, and watch from elsewhere.",
            ),
            Command(
                "Cut edges",
                Key.k,
                "K",
                act(actions.toggle, "cuts"),
                state.ordering.cuts,
                about="Show where the BSP cut polygons in two.",
            ),
        ],
        "Trees": [*debug.commands(context), pad.toggle_command(context)],
        "Mesh": mesh.commands(context),
        "Talk": present.commands(context),
        "Window": [
            workspace("Explore", Key._1, "1"),
            workspace("Debug", Key._2, "2"),
            workspace("Present", Key._3, "3"),
            workspace("Mesh", Key._4, "4"),
            Command(
                "Panels",
                Key.tab,
                "Tab",
                put("panels_shown", not context.panels_shown),
                context.panels_shown,
                about="Hide or show the panels.",
            ),
            Command(
                "Reset the layout",
                0,
                "",
                put("layout_is_stale", True),
                about="Put this workspace's panels back in their places.",
            ),
            Command(
                "Command palette...",
                CTRL + Key.p,
                "Ctrl+P",
                context.memory(Palette).open,
                about="Search all the commands and settings.",
            ),
            Command(
                "Mouse and keys",
                Key.f1,
                "F1",
                put("help_shown", not context.help_shown),
                context.help_shown,
                about="List what the mouse and the keys do.",
            ),
        ],
    }


def run_pressed(commands: list[Command]) -> None:
    """Run those whose keys were pressed in this frame, unless a text field or a menu has the keyboard."""
    io = imgui.get_io()
    if io.want_text_input or io.key_alt or imgui.is_popup_open("", imgui.PopupFlags_.any_popup):
        return
    for command in commands:
        if not command.chord:
            continue
        key = Key(command.chord & ~CTRL)
        needs_ctrl = bool(command.chord & CTRL)
        if imgui.is_key_pressed(key, command.repeats) and io.key_ctrl == needs_ctrl:
            command.run()
