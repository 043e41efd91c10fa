"""Which tree is shown, how it is built, and how it is drawn."""

from functools import partial

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.settings.tree import TREE_PARAMETERS
from viewer.settings.view_state import DECLARATIONS
from viewer.trees.kinds import KINDS
from viewer.trees.parameters import PARAMETER_RANGES
from viewer.ui import theme, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect.tools import draw_section
from viewer.ui.widgets import controls
from viewer.ui.widgets.range_slider import range_slider
from viewer.ui.widgets.sliders import slider_float, slider_int

COLORS = {
    "depth": "Depth",
    "node": "Its own",
    "object": "Its object's",
    "triangles": "Triangles",
    "overlap": "Overlap",
    "instances": "Overlap of instances",
    "visits": "Visits",
    "time": "Time, modelled",
}
CHILD_ORDERS = {None: "The tree's default", "distance": "Nearest first", "sign": "By sign", "stored": "As stored"}
INSETS = {None: "None", "map": "Map", "diagram": "Diagram", "both": "Map and diagram", "cost": "Cost of the split"}


def draw(context: UiContext) -> None:
    session = context.session
    state = context.session.state
    draw_tree_choice(session)
    controls.dropdown(session, "Colour", "color", COLORS)
    controls.checkbox(session, "Triangles by leaf", "leaf_colors")
    if state.trees.tree in KINDS and controls.folded("Parameters"):
        _draw_parameters(session)
    tree = session.view.tree.value
    if tree and tree.child_order and controls.folded("Traversal"):
        controls.dropdown(session, "Child order", "child_order", CHILD_ORDERS)
    if controls.folded("Seeing inside"):
        controls.slider(session, "Fade", "fade", 0, 1, "%.2f")
        draw_section(session)
        controls.dropdown(session, "Inset", "inset", INSETS)
        controls.checkbox(session, "Legend", "legend")


def draw_tree_choice(session: Session) -> None:
    state = session.state
    view = session.view
    kinds = list(tree_actions.tree_names(session).items())
    controls.pick_one(controls.label("Tree"), state.trees.tree, kinds, partial(tree_actions.show_tree, session))
    controls.explain("The kind of tree that is built over the scene. (T)")
    if state.trees.tree in KINDS and len(methods := KINDS[state.trees.tree].about) > 1:
        options = [(name, method.title) for name, method in methods.items()]
        controls.pick_one(
            controls.label("Method"), state.tree_method, options, lambda method: session.edit(method=method)
        )
        controls.explain("How the tree is built.")
    controls.checkbox(session, "Overlay", "overlay")
    if view.overlay and view.tree.value and state.trees.overlay:
        imgui.same_line(imgui.get_style().window_padding.x + controls.em(controls.LABEL_WIDTH))
        levels = state.trees.depth or view.overlay.depth
        if (moved := range_slider("depth", levels, len(view.tree.value.levels) - 1)) != levels:
            session.edit(depth=moved)
        controls.explain("The levels shown. Drag either end, or use [ ] , and .")
    if view.tree.error:
        controls.note(str(view.tree.error), theme.ERROR)
    elif view.tree.value and not view.tree.current and session.playback.playing:
        controls.note("The tree lags behind the animation.", theme.WARNING)


def _draw_parameters(session: Session) -> None:
    state = session.state
    kind = KINDS[session.state.trees.tree]
    for name in TREE_PARAMETERS:
        if name not in kind.about[state.tree_method].parameters:
            continue
        value = state.get(name)
        if value is None:
            value = getattr(kind.defaults, name)
        low, high = PARAMETER_RANGES[name]
        control = controls.label(name.replace("_", " ").capitalize())
        flags = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
        if isinstance(low, int):
            changed, value = slider_int(control, int(value), low, int(high), "%d" if value else "automatic", flags)
        else:
            changed, value = slider_float(control, value, low, high, "%.3g" if high > 1 else "%.8f", flags)
        controls.explain(DECLARATIONS[name].text)
        if changed:
            session.edit(**{name: value})
    if session.view.frame.batches.transparent or state.trees.scope != "scene":
        controls.dropdown(session, "Over", "scope", {"scene": "The whole scene", "transparent": "The transparent part"})
    if kind.can_refit and session.document.scene.clips:
        controls.checkbox(session, "Refit under animation", "refit")
    if any(getattr(state.trees, name) is not None for name in TREE_PARAMETERS) and controls.button(
        "Defaults", "Put all these parameters back."
    ):
        session.edit(**dict.fromkeys(TREE_PARAMETERS))
