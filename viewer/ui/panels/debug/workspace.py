"""The Debug workspace: its panels, their layout, and its commands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from viewer.settings.tree import OWN_TREE
from viewer.settings.view_state import ViewState
from viewer.ui import actions, tree_actions
from viewer.ui.context import UiContext
from viewer.ui.panels.debug import (
    captured_rays,
    compare,
    diagram,
    faults,
    heatmap,
    icicle,
    metrics,
    nodes,
    objects,
    ray,
    replay,
    trees,
)
from viewer.ui.types import Command, Workspace

Key = imgui.Key

PANELS: dict[str, Callable[[UiContext], None]] = {
    "Nodes": nodes.draw,
    "Metrics": metrics.draw,
    "Faults": faults.draw,
    "Objects": objects.draw,
    "Trees": trees.draw,
    "Heatmap": heatmap.draw,
    "Ray": ray.draw,
    "Your rays": captured_rays.draw,
    "Compare": compare.draw,
    "Icicle": icicle.draw,
    "Diagram": diagram.draw,
    "Build": replay.draw,
}
WORKSPACE = Workspace(
    {"Nodes": 1.25, "Objects": 0, "Scene": 0, "Metrics": 1, "Faults": 0, "Statistics": 0},
    {"Trees": 1, "Your rays": 0, "Heatmap": 1.3, "Ray": 0, "Compare": 0, "Painter": 0},
    ("Icicle", "Diagram", "Build"),
)


def panels_for(state: ViewState) -> set[str]:
    """Those that explain what a view shows."""
    wanted = {
        "Heatmap": state.tracing.heatmap and not (state.tracing.ray or state.trees.versus),
        "Compare": state.trees.versus and not state.tracing.ray,
        "Ray": state.tracing.inspects_ray,
        "Your rays": state.tracing.ray_file,
        "Build": state.trees.replay is not None,
        "Faults": state.trees.tree == OWN_TREE,
    }
    return {title for title, is_wanted in wanted.items() if is_wanted}


@dataclass
class _Axes:
    in_debug: bool = False  # as last seen
    turned_on: bool = False  # by this workspace, and not by the person


def show_axes(context: UiContext, in_debug: bool) -> None:
    """Faults name axes, so the gizmo comes on with this workspace and goes with it. Call it every frame."""
    axes = context.memory(_Axes)
    if in_debug == axes.in_debug:
        return
    axes.in_debug = in_debug
    if in_debug:
        axes.turned_on = not context.session.state.axes
    if axes.turned_on:
        context.session.state = context.session.state.edit(axes=in_debug)


def commands(context: UiContext) -> list[Command]:
    session = context.session
    state = context.session.state

    def act(action: Callable[..., object], *arguments: object) -> Callable[[], object]:
        return partial(action, session, *arguments)

    return [
        Command(
            "Overlay",
            Key.o,
            "O",
            act(actions.toggle, "overlay"),
            state.trees.overlay,
            about="Draw the tree's boxes or planes over the scene.",
        ),
        Command("Next tree", Key.t, "T", act(tree_actions.next_tree), about="Go to the next kind of tree."),
        Command(
            "Next heatmap",
            Key.h,
            "H",
            act(actions.cycle, "heatmap", (None, "nodes", "boxes", "tests")),
            about="Colour each pixel by the nodes, or triangles, that its ray tests.",
        ),
        Command(
            "Next inset",
            Key.semicolon,
            ";",
            act(actions.cycle, "inset", (None, "map", "diagram", "both")),
            about="Show a map, a diagram of the tree, or both, in the corner.",
        ),
        Command(
            "One level more",
            Key.right_bracket,
            "]",
            act(tree_actions.shift_depth, 0, 1),
            repeats=True,
            about="Draw one more level of the tree.",
        ),
        Command(
            "One level fewer",
            Key.left_bracket,
            "[",
            act(tree_actions.shift_depth, 0, -1),
            repeats=True,
            about="Draw one level of the tree fewer.",
        ),
        Command(
            "Slide the levels down",
            Key.period,
            ".",
            act(tree_actions.shift_depth, 1, 1),
            repeats=True,
            about="Draw levels that are nearer the leaves.",
        ),
        Command(
            "Slide the levels up",
            Key.comma,
            ",",
            act(tree_actions.shift_depth, -1, -1),
            repeats=True,
            about="Draw levels that are nearer the root.",
        ),
        Command(
            "Parent",
            Key.up_arrow,
            "Up",
            act(tree_actions.walk, "parent"),
            repeats=True,
            about="Select the node above the selected one.",
        ),
        Command(
            "Child",
            Key.down_arrow,
            "Down",
            act(tree_actions.walk, "child"),
            repeats=True,
            about="Select a node below the selected one.",
        ),
        Command(
            "Previous sibling",
            Key.left_arrow,
            "Left",
            act(tree_actions.walk, "previous"),
            repeats=True,
            about="Select the previous node of the same parent.",
        ),
        Command(
            "Next sibling",
            Key.right_arrow,
            "Right",
            act(tree_actions.walk, "next"),
            repeats=True,
            about="Select the next node of the same parent.",
        ),
        Command(
            "Isolate the subtree",
            Key.slash,
            "/",
            act(tree_actions.toggle_isolation),
            state.trees.isolate,
            about="Show only what lies below the selected node.",
        ),
        Command(
            "Inspect a ray",
            Key.i,
            "I",
            act(tree_actions.toggle_ray),
            state.tracing.inspects_ray,
            about="Follow one ray through the tree, step by step.",
        ),
        Command(
            "Replay the build",
            Key.backslash,
            "\\",
            act(tree_actions.toggle_replay),
            state.trees.replay is not None,
            about="Watch the tree being built, split by split.",
        ),
        Command(
            "Step on",
            Key.equal,
            "=",
            act(tree_actions.take_steps, 1),
            repeats=True,
            about="Take one step on through what is being explained.",
        ),
        Command(
            "Step back",
            Key.minus,
            "-",
            act(tree_actions.take_steps, -1),
            repeats=True,
            about="Take one step back through what is being explained.",
        ),
    ]
