"""Lays the trees on show over the scene: one in the whole picture, or two side by side."""

from dataclasses import replace
from typing import NamedTuple

from viewer.base.errors import printable
from viewer.rendering.frame import FrameInputs, Inset, Sprite
from viewer.rendering.hud.legend import draw_label
from viewer.trees.kinds import Source
from viewer.views.drawing import Drawing, make_frame
from viewer.views.tree.rays.heatmap import Heatmap
from viewer.views.tree.result import TreeView

TITLE_MARGIN = 14  # in points, above the name of each half's tree


class TreeLayout(NamedTuple):
    picture: Drawing  # the whole of it
    first_viewport: Drawing  # the part that shows the first tree, which is all of it unless there are two halves


def lay_out_trees(
    viewport: FrameInputs,
    width: int,
    scene: Drawing,
    tree_views: list[TreeView],
    heatmap: Heatmap | None,
    files: tuple[str, str],
) -> TreeLayout:
    """`viewport` has the size that one tree gets, and `width` is the picture's. `scene` is what other views drew.

    `files` are the names of the files that the two trees come from.
    """
    heat_legend = Drawing(legends=(heatmap.legend(viewport.scale),)) if heatmap else Drawing()
    if not viewport.state.side_by_side:
        picture = scene + heat_legend + _draw_tree(0, viewport, tree_views, heatmap, files[0])
        return TreeLayout(picture, picture)

    # Each half shows the scene. Its legends and sprites are drawn once, over both.
    bare_scene = replace(scene, legends=(), sprites=())
    left = bare_scene + _draw_tree(0, viewport, tree_views, heatmap, files[0])
    right = bare_scene + _draw_tree(1, viewport, tree_views, heatmap, files[1])
    # The left half's legends join those of the whole picture, or the two sets would lie on top of each other.
    legends = scene.legends + heat_legend.legends + left.legends
    left = replace(left, legends=())

    halves = (
        Inset(make_frame(viewport, left), 0, 0),
        Inset(make_frame(viewport, right), width - viewport.size[0], 0),
    )
    picture = replace(
        scene,
        insets=halves,
        legends=legends,
        hide_scene=True,
        shapes=(),
        face_colors=(),
        highlights=(),
        comparison=None,
        wipe_labels=None,
    )
    return TreeLayout(picture, left)


def _draw_tree(
    number: int, viewport: FrameInputs, tree_views: list[TreeView], heatmap: Heatmap | None, file: str
) -> Drawing:
    """The first or second tree's heatmap, overlay and name. In the window, any of them may not be ready yet."""
    drawing = Drawing()
    if heatmap and number < len(heatmap.images):
        drawing += Drawing(fullscreen_image=heatmap.images[number])
    if number >= len(tree_views):
        return drawing
    tree_view = tree_views[number]
    drawing += tree_view.drawing
    if viewport.state.side_by_side:
        # Two imported trees have only their files to tell them apart.
        name = printable(file) if tree_view.tree.source is Source.IMPORTED else tree_view.tree.full_title
        title = draw_label(name, viewport.scale)
        left = (viewport.size[0] - title.pixels.shape[1]) // 2
        drawing += Drawing(sprites=(Sprite(title, left, round(TITLE_MARGIN * viewport.scale)),))
    return drawing
