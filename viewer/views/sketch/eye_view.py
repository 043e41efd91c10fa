"""What the sketch's eye sees, as a frame of its own."""

import math
from dataclasses import replace

import numpy as np

from viewer.rendering.debug_draw import line_shapes
from viewer.rendering.frame import DebugMesh, FaceColorDraw, FaceColors, FrameInputs, Inset
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import theme_for
from viewer.scene.camera import Y_UP, Camera
from viewer.scene.sketch import EYE_HEIGHT, FIELD_OF_VIEW, Arrow, in_world, wall_triangles
from viewer.settings.view_state import ViewState
from viewer.views.drawing import Drawing, make_frame
from viewer.views.sketch.layout import Area
from viewer.views.sketch.pieces import Piece, colors_of, ends_of, fronts_of
from viewer.views.sketch.plan import as_rgba, floor_lines

#: A wall that is seen from behind has this share of its brightness.
BACK_SHADE = 0.7


def draw_eye_view(inputs: FrameInputs, area: Area, eye: Arrow, pieces: list[Piece]) -> Inset:
    theme = theme_for(inputs.state.background)
    position, target = in_world(eye, EYE_HEIGHT)
    slope = math.tan(math.radians(FIELD_OF_VIEW / 2)) * area.height / area.width
    camera = Camera(position, target, Y_UP, math.degrees(2 * math.atan(slope)), near=0.02, far=400.0)

    floor = in_world(floor_lines())
    grid = line_shapes(floor[:, 0], floor[:, 1], as_rgba(theme.dim, 0.35), 1.0, hidden=0.0)
    drawing = Drawing(hide_scene=True, shapes=(replace(grid, keeps_colors=True),), clear_color=bytes(theme.paper).hex())
    if pieces:
        drawing += Drawing(face_colors=(_walls(pieces, eye),))
    # A bare state keeps the caption, and all else that belongs to the whole picture, out of this frame.
    state = ViewState(background=inputs.state.background, samples=inputs.state.samples)
    own_inputs = replace(inputs, state=state, size=(area.width, area.height), camera=camera)
    return Inset(make_frame(own_inputs, drawing), area.left, area.top)


def _walls(pieces: list[Piece], eye: Arrow) -> FaceColorDraw:
    starts, ends = ends_of(pieces)
    faces_the_eye = ((eye[0] - starts) * fronts_of(starts, ends)).sum(axis=1) > 0
    colors = colors_of(pieces) * np.where(faces_the_eye, 1.0, BACK_SHADE)[:, None]
    triangles = wall_triangles(starts, ends).reshape(-1, 3, 3)
    return FaceColorDraw(DebugMesh.of(triangles), FaceColors(colormaps.as_rgba(colors.repeat(2, axis=0))))
