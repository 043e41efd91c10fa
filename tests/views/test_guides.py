"""The ground grid, the axes gizmo and the minimap, checked by their pixels."""

import numpy as np
import pytest

import viewer
from viewer.app.document import Document
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState

SIZE = (200, 200)
#: A small triangle that stands on the ground.
POST = np.array([[[0.3, 0, 0.3], [0.5, 0, 0.3], [0.4, 0.2, 0.3]]])


def from_above(centre):
    """A view that is 8 units high, so that a unit is 25 pixels."""
    x, z = centre
    return {"eye": (x, 4, z), "target": (x, 0, z), "up": (0, 0, -1), "fov": 90, "legend": False}


def grid_alone(triangles, **view):
    with_grid, without = (viewer.render(triangles, SIZE, grid=on, **view).astype(int) for on in (True, False))
    return np.abs(with_grid - without).max(axis=2)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("far", [0, 1e8])
def test_lines_lie_at_whole_units(orthographic, far):
    view = from_above((far + 0.22, 0.5))
    row = grid_alone(POST + (far, 0, 0), orthographic=orthographic, **view)[100]
    x = 0.22 + (np.arange(200) - 99.5) / 25
    pixels_from_a_line = np.abs(x - np.round(x)) * 25
    assert (row[pixels_from_a_line < 0.3] > 10).all()
    assert (row[pixels_from_a_line > 1.2] == 0).all()


def test_a_floor_in_the_plane_of_the_grid_hides_it():
    floor = np.array([[[-90, 0, 90], [90, 0, 90], [0, 0, -90]]], float)
    assert not grid_alone(floor, eye=(1, 2, 3), target=(0, 0, 0), legend=False).any()


def test_the_grid_shows_through_glass_and_not_through_a_wall(model):
    def through(alpha):
        model.json["materials"][material]["pbrMetallicRoughness"]["baseColorFactor"][3] = alpha
        return grid_alone(model.load(), eye=(0.1, 1, 3), target=(0, 0, 0), fov=12, legend=False).max()

    material = model.paint(1, 0, 0, 0.5)
    model.square(material)
    assert through(0.5) > 10
    assert through(1.0) == 0


@pytest.mark.parametrize(("distance", "label"), [(4, "1 m"), (0.4, "10 cm"), (0.004, "1 mm"), (4000, "1 km")])
def test_the_label_gives_the_size_of_a_square(model, distance, label):
    model.square(model.paint(1, 0, 0))
    state = ViewState().edit(grid=True, eye=(0, 0, distance), target=(0, 0, 0), fov=90, orthographic=True)
    frame = Document(model.load(), Jobs(wait=True)).view(state, SIZE).frame
    assert [legend.contents[0] for legend in frame.legends] == [f"Grid squares: {label}"]


def test_the_gizmo_points_the_way_of_each_axis():
    corner = viewer.render(POST, SIZE, axes=True, **from_above((0, 0)))[:104, :104].astype(int)

    def offset_of(color):
        rows, columns = np.nonzero(np.abs(corner - color).max(axis=2) < 12)
        return columns.mean() - 52, rows.mean() - 52

    red_x, red_y = offset_of((240, 96, 106))
    blue_x, blue_y = offset_of((90, 156, 245))
    assert red_x > 8 and abs(red_y) < 2
    assert blue_y > 8 and abs(blue_x) < 2


def test_the_minimap_needs_no_tree():
    view = Document(viewer.Scene.from_triangles(POST), Jobs(wait=True)).view(ViewState().edit(inset="map"), SIZE)
    assert view.tree.value is None
    (inset,) = view.frame.insets
    assert inset.frame.camera.axes[2] == pytest.approx((0, -1, 0))
