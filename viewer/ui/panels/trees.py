"""Which tree is shown, how it is built, and how it is drawn."""

from functools import partial

from imgui_bundle import imgui

from viewer.app.session import Session
from viewer.render.pane import TREE_PARAMETERS
from viewer.render.state import about, choices
from viewer.trees.registry import KINDS
from viewer.trees.tree import PARAMETER_RANGES
from viewer.ui import theme, tree_actions, widgets
from viewer.ui.bench import Bench
from viewer.ui.range_slider import range_slider

COLORS = {
    "depth": "Depth",
    "node": "Its own",
    "triangles": "Triangles",
    "overlap": "Overlap",
    "visits": "Visits",
    "time": "Time, modelled",
}
INSETS = {None: "None", "map": "Map", "diagram": "Diagram", "both": "Map and diagram", "cost": "Cost of the split"}


def draw(bench: Bench) -> None:
    session, pane = bench.session, bench.session.state.pane
    draw_tree_choice(session)
    widgets.dropdown(session, "Colour", "color", COLORS)
    widgets.checkbox(session, "Triangles by leaf", "leaf_colors")
    if pane.tree in KINDS and widgets.folded("Parameters"):
        _draw_parameters(session)
    if widgets.folded("Seeing inside"):
        widgets.slider(session, "Fade", "fade", 0, 1, "%.2f")
        widgets.dropdown(
            session,
            "Cut away",
            "section",
            {None: "Nothing"} | {way: way if "-" in way else f"+{way}" for way in choices("section")},
        )
        if pane.section:
            widgets.slider(session, "At", "section_at", 0, 1, "%.2f")
        widgets.dropdown(session, "Inset", "inset", INSETS)
        widgets.checkbox(session, "Legend", "legend")


def draw_tree_choice(session: Session) -> None:
    pane, view = session.state.pane, session.view
    kinds = list(tree_actions.tree_names(session).items())
    widgets.pick_one(widgets.label("Tree"), pane.tree, kinds, partial(tree_actions.show_tree, session))
    if pane.tree in KINDS and len(methods := KINDS[pane.tree].about) > 1:
        options = [(name, method.title) for name, method in methods.items()]
        widgets.pick_one(widgets.label("Method"), pane.tree_method, options, lambda method: session.edit(method=method))
    widgets.checkbox(session, "Overlay", "overlay")
    if view.overlay and view.tree.value and pane.overlay:
        imgui.same_line(imgui.get_style().window_padding.x + widgets.em(widgets.LABEL_WIDTH))
        levels = pane.depth or view.overlay.depth
        if (moved := range_slider("depth", levels, len(view.tree.value.levels) - 1)) != levels:
            session.edit(depth=moved)
        widgets.explain("The levels shown. Drag either end, or use [ ] , and .")
    if view.tree.error:
        widgets.note(str(view.tree.error), theme.ERROR)
    elif view.tree.value and not view.tree.current and session.playback.playing:
        widgets.note("The tree lags behind the animation.", theme.WARNING)


def _draw_parameters(session: Session) -> None:
    pane, kind = session.state.pane, KINDS[session.state.pane.tree]
    for name in (name for name in TREE_PARAMETERS if name in kind.about[pane.tree_method].parameters):
        value = getattr(kind.defaults, name) if (given := getattr(pane, name)) is None else given
        low, high = PARAMETER_RANGES[name]
        control, flags = (
            widgets.label(name.replace("_", " ").capitalize()),
            imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp,
        )
        if isinstance(low, int):
            changed, value = imgui.slider_int(
                control, int(value), low, int(high), "%d" if value else "automatic", flags
            )
        else:
            changed, value = imgui.slider_float(control, value, low, high, "%.3g" if high > 1 else "%.8f", flags)
        widgets.explain(about(name).description)
        if changed:
            session.edit(**{name: value})
    if session.view.frame.batches.glass or pane.scope != "scene":
        widgets.dropdown(session, "Over", "scope", {"scene": "The whole scene", "transparent": "The transparent part"})
    if pane.tree == "bvh" and session.document.scene.clips:
        widgets.checkbox(session, "Refit under animation", "refit")
    if any(getattr(pane, name) is not None for name in TREE_PARAMETERS) and imgui.button("Defaults"):
        session.edit(**dict.fromkeys(TREE_PARAMETERS))
