"""A diagram of the scene graph, in a corner of the picture. Each node has a row, and is indented under its parent."""

from collections import deque
from typing import NamedTuple

from viewer.base.errors import printable
from viewer.jobs.scheduler import Jobs, Memo
from viewer.rendering.frame import FrameInputs, Sprite
from viewer.rendering.hud.canvas import Canvas
from viewer.rendering.hud.captions import caption_height
from viewer.rendering.hud.legend import theme_for
from viewer.rendering.hud.room import panel_width
from viewer.scene.draw_list import DrawList
from viewer.scene.material import Image
from viewer.scene.model import Scene
from viewer.views.drawing import Drawing
from viewer.views.mesh.matrix_stack import StackLesson

# Lengths, in points.
MARGIN = 14
PADDING = 10
WIDTH = 210
ROW = 23
INDENT = 20
TEXT_SIZE = 14

MOST_ROWS = 24
#: Of a longer path down to the node in focus, only the last nodes are drawn.
MOST_LEVELS = 5
#: Stands for the parent of the top rows.
NO_NODE = -1


class Row(NamedTuple):
    node: int
    level: int
    folded: int  # how many of its children have no row


class GraphView(NamedTuple):
    drawing: Drawing = Drawing()


class GraphOverlay:
    """It lights the nodes on the matrix stack if that is shown, and otherwise the selection and all below it."""

    def __init__(self, _scene: Scene, _jobs: Jobs) -> None:
        self._memo = Memo()

    def update(self, inputs: FrameInputs) -> GraphView:
        state = inputs.state
        if not state.mesh.graph:
            return GraphView()
        draw_list = inputs.pose.draw_list
        margin = round(MARGIN * inputs.scale)
        free_height = (inputs.size[1] - caption_height(inputs) - 2 * margin) / inputs.scale
        most_rows = min(max(int((free_height - 2 * PADDING) / ROW), 1), MOST_ROWS)
        focus = self._focus(inputs)
        is_stack = state.mesh.explain == "stack"

        def draw() -> Image:
            rows = choose_rows(draw_list, focus, most_rows)
            lit = []
            if focus is not None:
                lit = [focus, *draw_list.graph.ancestors(focus)] if is_stack else draw_list.graph.below([focus])
            return _draw_rows(draw_list, rows, focus, set(lit), inputs.scale, state.background)

        image = self._memo.get("image", (draw_list, focus, is_stack, most_rows, inputs.scale, state.background), draw)
        right = inputs.size[0] - panel_width(state.presentation, inputs.size[0]) - margin
        return GraphView(Drawing(sprites=(Sprite(image, right - image.size[0], margin),)))

    def _focus(self, inputs: FrameInputs) -> int | None:
        """The node on top of the stack, or else the selected one, or else the last that was moved."""
        state = inputs.state
        if state.mesh.explain == "stack":
            lesson = self._memo.get("lesson", inputs.pose.draw_list, lambda: StackLesson(inputs.pose))
            levels = lesson.traversal.stack(lesson.step(state), inputs.pose) if lesson.traversal.steps else []
            return levels[-1].node if levels else None
        if state.selection is None and state.mesh.moves:
            return int(state.mesh.moves[-1][0])
        return state.selection


def choose_rows(draw_list: DrawList, focus: int | None, most_rows: int) -> list[Row]:
    """The path to the focus comes first, then its children, and then the other nodes level by level while they fit."""
    graph = draw_list.graph
    placed = set(draw_list.placed)
    path = []
    if focus is not None and focus in placed:
        upwards = [node for node in (focus, *graph.ancestors(focus)) if node in placed]
        path = upwards[: min(MOST_LEVELS, most_rows)][::-1]

    def children_of(parent: int) -> list[int]:
        """Cameras and lights are left out, since nothing is drawn for them."""
        if parent != NO_NODE:
            nodes = graph.children[parent]
        elif path and graph.parent[path[0]] in placed:
            nodes = path[:1]
        else:
            nodes = [node for node in draw_list.placed if graph.parent[node] not in placed]
        has_content = (node for node in nodes if graph.children[node] or draw_list.nodes[node].mesh is not None)
        wanted = placed.intersection([*has_content, *path])
        return [node for node in nodes if node in wanted]

    shown = set(path)
    queue = deque([*((node, level + 1) for level, node in enumerate(path))][::-1])
    queue.append((NO_NODE, 0))
    while queue and len(shown) < most_rows:
        parent, level = queue.popleft()
        others = [child for child in children_of(parent) if child not in shown]
        room = most_rows - len(shown)
        is_on_path = parent == NO_NODE or parent in path
        if level <= MOST_LEVELS and (is_on_path or len(others) <= room):
            shown.update(others[:room])
            queue.extend((child, level + 1) for child in others[:room])

    def rows_below(parent: int, level: int) -> list[Row]:
        rows = []
        for node in children_of(parent):
            if node in shown:
                folded = sum(child not in shown for child in children_of(node))
                rows += [Row(node, level, folded), *rows_below(node, level + 1)]
        return rows

    return rows_below(NO_NODE, 0)


def _draw_rows(
    draw_list: DrawList, rows: list[Row], focus: int | None, lit: set[int], scale: float, background: str
) -> Image:
    theme = theme_for(background)
    canvas = Canvas((WIDTH, 2 * PADDING + ROW * len(rows)), scale, theme.paper)
    spots = {
        row.node: (PADDING + 8 + INDENT * row.level, PADDING + ROW * (place + 0.5)) for place, row in enumerate(rows)
    }

    # Links to siblings overlap, so the lit ones are drawn last.
    for node in sorted(spots, key=lambda node: node in lit):
        parent = int(draw_list.graph.parent[node])
        if parent in spots:
            is_lit = node in lit and parent in lit
            corner = (spots[parent][0], spots[node][1])
            color, width = (theme.accent, 2.5) if is_lit else (theme.dim, 1.0)
            canvas.line([spots[parent], corner, spots[node]], color, width)

    for node, _, folded in rows:
        x, y = spots[node]
        color = theme.accent if node in lit else theme.ink
        canvas.disc((x, y), 4.5, color)
        name = printable(draw_list.nodes[node].name[:40])
        more = f"  +{folded:,}" if folded else ""
        while name and x + 12 + canvas.width_of(name + more, TEXT_SIZE) > WIDTH - PADDING:
            name = name[:-1]
        if node == focus:
            right = x + 16 + canvas.width_of(name + more, TEXT_SIZE)
            canvas.box((x + 8, y - ROW / 2 + 1), (right, y + ROW / 2 - 1), theme.accent, 4)
            color = theme.paper
        canvas.text((x + 12, y), name + more, color, TEXT_SIZE)
    return canvas.image()
