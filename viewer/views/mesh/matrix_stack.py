"""The scene graph's traversal, with the matrix stack at each step."""

import numpy as np

from viewer.base.arrays import BOX_EDGES, Array, box_corners, unit
from viewer.base.errors import printable
from viewer.rendering.debug_draw import DebugDraw, line_shapes, rgba
from viewer.rendering.frame import FrameInputs
from viewer.rendering.hud.canvas import Canvas
from viewer.rendering.hud.side_panel import Moment
from viewer.scene.camera import Y_UP
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.scene.traversal import Level, Traversal
from viewer.settings.mesh import MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.code.walks import matrix_stack_moment
from viewer.views.mesh.lesson import BLUE, MARGIN, RED, WHITE, YELLOW, Lesson, Picture, Style

AXES = (RED, "5fdc6a", BLUE)
AXIS_LENGTH = 0.07  # of the scene
LEVELS_SHOWN = 8
NAME_LENGTH = 30
OWNER_LENGTH = 22
#: Of the parts that the traversal has not reached, at most this many are drawn as faint boxes.
MOST_GHOSTS = 1000
# The card's width, the height of a level of the stack, and the size of a matrix's entry, in points.
WIDTH = 440.0
LEVEL_HEIGHT = 25.0
CELL_WIDTH = 48.0
CELL_HEIGHT = 17.0


class StackLesson(Lesson):
    """Until a step is chosen, the whole scene is drawn, and the stack is that of the selected node."""

    def __init__(self, pose: Pose) -> None:
        self.traversal = Traversal(pose)

    def last_step(self, settings: MeshSettings) -> int:
        return max(len(self.traversal.steps) - 1, 0)

    def step(self, state: ViewState) -> int:
        default = 0 if state.selection is None else int(self.traversal.pushed_at[state.selection])
        return self.scrubbed(state.mesh, default)

    def moment(self, inputs: FrameInputs) -> Moment | None:
        if not self.traversal.steps:
            return None
        return matrix_stack_moment(inputs.pose, *self.traversal.steps[self.step(inputs.state)])

    def picture(self, inputs: FrameInputs) -> Picture:
        picture = Picture()
        if not self.traversal.steps:
            return picture
        pose = inputs.pose
        style = Style.of(inputs)
        step = self.step(inputs.state)
        levels = self.traversal.stack(step, pose)

        if inputs.state.mesh.scrub is not None:
            reached = self.traversal.pushed_at[pose.draw_list.part_node] <= step
            picture.parts = np.flatnonzero(reached)
            edges = box_corners(pose.boxes[~reached][:MOST_GHOSTS])[:, BOX_EDGES].reshape(-1, 2, 3)
            picture.shapes.append(line_shapes(edges[:, 0], edges[:, 1], rgba("7d8696", 0.3), 1.0, 0.0))

        # Each level of the stack has its axes, and a line joins their origins.
        shown = [level for level in levels[-LEVELS_SHOWN:] if (np.abs(level.composite) < 1e18).all()]
        origins = np.array([level.composite[3, :3] for level in shown]).reshape(-1, 3)
        picture.shapes.append(line_shapes(origins[:-1], origins[1:], rgba(WHITE, 0.8), 1.6, 0.8))
        for level in shown:
            picture.shapes += _axes(level, pose, on_top=level is levels[-1])
        if shown:
            above = AXIS_LENGTH * _size(pose) * Y_UP
            picture.tags.append((origins[-1] + above, style.tag(_name(pose, shown[-1].node), YELLOW)))
        picture.cards.append(self._card(pose, step, levels, style))
        return picture

    def _card(self, pose: Pose, step: int, levels: list[Level], style: Style) -> Image:
        """The top level's two matrices, and under them the stack from its top downwards."""
        node, pushed = self.traversal.steps[step]
        theme = style.colors
        listed = levels[::-1][:LEVELS_SHOWN]
        stack_top = 70 + 4 * CELL_HEIGHT
        title = f"{'Push' if pushed else 'Pop'} {_name(pose, node)}"
        card = style.card((WIDTH, stack_top + LEVEL_HEIGHT * (len(listed) + 1) + 10), title)
        card.text((WIDTH - MARGIN, 19), f"step {step:,} of {len(self.traversal.steps) - 1:,}", theme.dim, 12, "rm")

        local = levels[-1].local if levels else np.eye(4)
        composite = levels[-1].composite if levels else np.eye(4)
        # After a pop the matrices are not those of the node in the title, so the card says whose they are.
        owner = _name(pose, levels[-1].node)[:OWNER_LENGTH] if levels else "nothing"
        _matrix(card, MARGIN, f"Local, of {owner}", local, style)
        _matrix(card, WIDTH / 2 + 8, "Composite = parent's × local", composite, style)

        rows = [(_name(pose, level.node), "at " + ", ".join(map(_number, level.composite[3, :3]))) for level in listed]
        unlisted = len(levels) - len(listed)
        rows.append((f"{unlisted:,} more" if unlisted else "identity", ""))
        row_fill = tuple((6 * paper + ink) // 7 for paper, ink in zip(theme.paper, theme.ink, strict=True))
        for row, (name, place) in enumerate(rows):
            top = stack_top + LEVEL_HEIGHT * row
            card.box((MARGIN, top), (WIDTH - MARGIN, top + LEVEL_HEIGHT - 3), row_fill, 4)
            card.text((MARGIN + 8, top + 11), name, theme.accent if row == 0 else theme.ink)
            card.text((WIDTH - MARGIN - 8, top + 11), place, theme.accent if row == 0 else theme.dim, 12, "rm")
        return card.image()


def _axes(level: Level, pose: Pose, on_top: bool) -> list[DebugDraw]:
    origin = level.composite[3:, :3]
    tips = origin + unit(level.composite[:3, :3]) * _size(pose) * AXIS_LENGTH * (1 if on_top else 0.6)
    width, alpha = (3.5, 1.0) if on_top else (1.8, 0.75)
    shapes = [
        line_shapes(origin, tip[None], rgba(color, alpha), width, 0.9) for tip, color in zip(tips, AXES, strict=True)
    ]
    return [*shapes, line_shapes(origin, origin, rgba(WHITE), 2.5 * width, 0.9)]


def _size(pose: Pose) -> float:
    return float(np.linalg.norm(pose.box[1] - pose.box[0])) or 1.0


def _matrix(card: Canvas, left: float, title: str, matrix: Array, style: Style) -> None:
    """Write a matrix for column vectors, as textbooks and glTF do. Entries that match the identity are dim."""
    dim = style.colors.dim
    card.text((left, 44), title, dim, 12)
    for (column, row), value in np.ndenumerate(matrix):
        color = dim if np.isclose(value, row == column) else style.colors.ink
        card.text((left + CELL_WIDTH * (column + 1) - 2, 64 + CELL_HEIGHT * row), _number(value), color, 12, "rm")
    for x, inwards in ((left, 4), (left + 4 * CELL_WIDTH + 5, -4)):
        bottom = 56 + 4 * CELL_HEIGHT
        card.line([(x + inwards, 55), (x, 55), (x, bottom), (x + inwards, bottom)], dim)  # a bracket


def _number(value: float) -> str:
    if abs(value) < 1e-7:
        return "0"
    if 0.001 <= abs(value) < 1000:
        return f"{value:.{3 if abs(value) >= 0.1 else 2}g}"
    return f"{value:.1e}".replace("e+0", "e").replace("e-0", "e-")


def _name(pose: Pose, node: int) -> str:
    return printable(pose.draw_list.nodes[node].name[:NAME_LENGTH])
