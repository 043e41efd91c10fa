"""Puts the sketch pad together.

A sketch is small, so its tree is built within the frame that shows it. Only the first use of each builder is a job,
because that loads Numba and may have to compile. Until then the walls are drawn without a tree.
"""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SettingError
from viewer.formats.file_watcher import stamp_of
from viewer.formats.sketch_file import open_sketch
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.hud.legend import theme_for
from viewer.rendering.hud.room import room_for_scene
from viewer.scene.camera import Camera
from viewer.scene.sketch import Sketch
from viewer.settings.sketch import EXAMPLE_NAME, names_sketch_file
from viewer.settings.view_state import ViewState
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.kinds import KINDS
from viewer.trees.records import Event
from viewer.views.drawing import Drawing
from viewer.views.sketch.board import Board, draw_label
from viewer.views.sketch.eye_view import draw_eye_view
from viewer.views.sketch.footer import Footer
from viewer.views.sketch.layout import Area, Layout
from viewer.views.sketch.pieces import Study
from viewer.views.sketch.plan import Plan, ink_of, tested_walls
from viewer.views.tree.kernels import sketch_kernels

if TYPE_CHECKING:
    from viewer.views.sketch.study import Weighing

#: The kinds of tree that a plan can show.
PAD_TREES = ("bsp", "bvh", "kd", "grid")
LABELS_KEPT = 1024


class Findings(NamedTuple):
    """All that the builders and traversals say about a sketch."""

    study: Study
    order: list[int] | None = None  # of the pieces, from far to near
    log: RayLog | None = None
    weighing: "Weighing | None" = None


class _Moment(NamedTuple):
    """How far the painter and the ray have got."""

    unpainted: frozenset[int]  # pieces
    lit: frozenset[int]  # pieces
    node: int | None  # the one that the painter or the ray is at, or else the selected one
    ray_steps: int


class PadView(NamedTuple):
    sketch: Sketch
    findings: Findings
    layout: Layout
    camera: Camera  # the one that the drawing's shapes are made for
    drawing: Drawing


class SketchPad:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._memo = Memo()
        self._lettering = lru_cache(maxsize=LABELS_KEPT)(draw_label)

    def update(self, inputs: FrameInputs) -> PadView:
        state = inputs.state
        if state.trees.tree not in PAD_TREES:
            raise SettingError(f"the sketch pad has no tree {state.trees.tree!r}; choose from {', '.join(PAD_TREES)}")
        sketch = self._sketch(state)
        if sketch.figures and self._builder_is_loaded(state):
            findings = self._examine(sketch, state, self._memo)
        else:
            findings = Findings(Study.of_whole_walls(sketch.walls))
        moment = _moment(findings, state)

        room = room_for_scene(state.presentation, inputs.aspect)
        layout = Layout.of(room.width * inputs.size[0], room.height * inputs.size[1])
        board = Board(inputs.size, inputs.scale, self._lettering)
        theme = theme_for(state.background)
        _draw_plan(Plan(board, layout, theme), sketch, findings, moment)
        _write_footer(Footer(board, layout, theme, findings.study), findings, moment)
        if findings.study.tree:
            board.sprites.append(self._diagram(findings, moment, layout, state.background))
        painted = [piece for number, piece in enumerate(findings.study.pieces) if number not in moment.unpainted]
        eye_view = draw_eye_view(replace(inputs, scale=layout.zoom), layout.eye_view, sketch.eye, painted)

        drawing = Drawing(hide_scene=True, shapes=tuple(board.shapes), sprites=tuple(board.sprites), insets=(eye_view,))
        return PadView(sketch, findings, layout, board.camera, drawing)

    def _sketch(self, state: ViewState) -> Sketch:
        source = state.sketching.sketch or ""
        stamp = stamp_of(Path(source)) if names_sketch_file(source) else None
        sketch = self._memo.get("sketch", (source, stamp), lambda: open_sketch(source))
        eye = state.sketching.sketch_eye
        return sketch._replace(eye=(eye[:2], eye[2:])) if eye else sketch

    def _builder_is_loaded(self, state: ViewState) -> bool:
        if self._jobs.wait:
            return True
        kind = state.trees.tree
        kernels = sketch_kernels(kind, state.tree_method)

        def try_it() -> Findings:
            return self._examine(open_sketch(EXAMPLE_NAME), ViewState().edit(**kernels.settings), Memo())

        label = f"Loading the builder of the {KINDS[kind].title}"
        return self._jobs.request(kernels.name, None, try_it, label, kernels=kernels).value is not None

    def _examine(self, sketch: Sketch, state: ViewState, memo: Memo) -> Findings:
        from viewer.views.sketch.study import painter_order, study_sketch, trace, weigh  # These load Numba.

        kind = state.trees.tree
        method = state.tree_method
        key = (sketch.figures, sketch.splitters, kind, method)
        study = memo.get("study", key, lambda: study_sketch(sketch, kind, method))
        assert study.tree
        _ = study.tree.depth_first  # for the diagram
        order = painter_order(study.tree, sketch.eye)
        log = trace(study.tree, sketch.ray) if sketch.ray else None

        # The cost and the ray's report share the lines under the plan, so the last choice gives way to a stepped ray.
        is_stepping = log is not None and state.tracing.step is not None
        name = state.sketching.weigh or ("" if is_stepping else "".join(sketch.splitters[-1:]))
        is_a_wall = any(wall.name == name for wall in study.walls)
        if name and not is_a_wall and self._jobs.wait:
            raise SettingError(f"the sketch has no wall {name!r} to weigh")
        weighing = None
        if is_a_wall and order is not None:
            weighing = memo.get("weighing", (key, name), lambda: weigh(sketch, method, name))
        return Findings(study, order, log, weighing)

    def _diagram(self, findings: Findings, moment: _Moment, layout: Layout, background: str) -> Sprite:
        from viewer.views.tree.diagram import Focus, draw_diagram
        from viewer.views.tree.node_colors import Coloring

        study = findings.study
        tree = study.tree
        assert tree
        names = {}
        fills = {}
        for node, (first, count) in enumerate(zip(tree.first.tolist(), tree.count.tolist(), strict=True)):
            # A BSP's items are its pieces, in order. Those of the other trees are numbers of walls.
            numbers = range(first, first + count) if findings.order else tree.items[first : first + count]
            if pieces := [study.pieces[number] for number in numbers]:
                names[node] = pieces[0].name + "+" * (count > 1)
                fills[node] = ink_of(pieces[0].color)

        visited: list[int] = []
        if findings.log and not moment.unpainted:
            steps = findings.log.steps[: moment.ray_steps]
            visited = steps["node"][steps["event"] < Event.TRIANGLE_MISS].tolist()
        unpainted = frozenset(study.pieces[number].node or 0 for number in moment.unpainted)
        focus = Focus((0, len(tree.levels) - 1), moment.node, frozenset(visited), unpainted=unpainted)
        area = layout.diagram
        scale = _diagram_scale(tree.figures["leaves"], len(tree.levels), area, layout.zoom)
        size = (area.width / scale, area.height / scale)

        def draw() -> Sprite:
            coloring = Coloring("depth", tree)
            diagram = draw_diagram(coloring, focus, size, scale, background, lambda node: names.get(node, ""), fills)
            return Sprite(diagram.image, area.left, area.top)

        # Most moves of a wall leave the tree's shape as it was.
        shape = (tree.children.tobytes(), tree.count.tobytes(), tuple(names.items()), tree.kind)
        return self._memo.get("diagram", (shape, focus, area, scale, background), draw)


def _diagram_scale(leaves: int, levels: int, area: Area, zoom: float) -> float:
    """As large as shows the whole tree. One that would be too small to read is folded by the diagram instead."""
    from viewer.views.tree.diagram import COLUMN, LEAST_ROW, MARGIN

    to_fit_width = area.width / (leaves * COLUMN + MARGIN + 1)
    to_fit_height = area.height / ((levels - 1) * LEAST_ROW + 2 * MARGIN + 9)
    return float(np.clip(min(to_fit_width, to_fit_height), 0.9 * zoom, 1.8 * zoom))


def _moment(findings: Findings, state: ViewState) -> _Moment:
    study, order, log, weighing = findings
    unpainted: list[int] = []
    lit: list[int] = []
    node = state.trees.node
    if node is not None and (study.tree is None or node >= len(study.tree.children)):
        node = None

    if weighing and state.sketching.weigh:
        lit = [number for number, piece in enumerate(study.pieces) if piece.wall == weighing.by_hand.wall]
    step_count = len(log.steps) if log else 0
    taken = step_count if state.tracing.step is None else min(state.tracing.step, step_count)
    if log and 0 < taken < step_count:
        node = int(log.steps[taken - 1]["node"])
        tested = tested_walls(log, taken)
        lit = [number for number, piece in enumerate(study.pieces) if piece.wall in tested]
    if order and state.ordering.painter is not None:
        count = round(state.ordering.painter * len(order))
        sequence = order[::-1] if state.ordering.front_to_back else order
        unpainted = sequence[count:]
        if count and unpainted:
            lit = [sequence[count - 1]]
            node = study.pieces[lit[0]].node
    return _Moment(frozenset(unpainted), frozenset(lit), node, taken)


def _draw_plan(plan: Plan, sketch: Sketch, findings: Findings, moment: _Moment) -> None:
    study = findings.study
    plan.draw_floor()
    if study.tree and findings.order:
        plan.draw_splitting_lines(study, _planes_of_nodes(study.tree.tables()), moment.node)
    elif study.tree:
        plan.draw_boxes(study.tree, moment.node)
    plan.draw_walls(study, moment.unpainted, moment.lit)
    plan.draw_eye(sketch.eye)
    if sketch.ray:
        plan.draw_ray(sketch.ray, findings.log.hit(moment.ray_steps)[1] if findings.log else math.inf)


def _planes_of_nodes(tables: dict[str, Array]) -> Array:
    """The rows for leaves mean nothing."""
    planes = tables["planes"].view(float).reshape(-1, 4)
    return np.asarray(planes[np.maximum(tables["nodes"]["split"], 0)])


def _write_footer(footer: Footer, findings: Findings, moment: _Moment) -> None:
    study = findings.study
    if not study.walls:
        footer.say("Drag on the plan to draw a wall.")
    if findings.order:
        footer.list_order(findings.order, moment.unpainted)
    elif study.tree:
        figures = study.tree.figures
        footer.say(f"{study.tree.full_title}.   Nodes: {figures['nodes']}.   Leaves: {figures['leaves']}.")
    if findings.weighing:
        footer.report_cost("Your choice", findings.weighing.by_hand)
        footer.report_cost("Builder's choice", findings.weighing.by_builder)
    elif findings.log:
        footer.report_ray(findings.log, moment.ray_steps)
