"""A file of rays in the window and in pictures."""

import numpy as np
import pytest

import viewer
from tests.support.user import user_of
from viewer.views.tree.captured.cost_maps import WRONG_PIXEL

SHEETS = np.array([[[-4, -4, z], [9, -4, z], [-4, 9, z]] for z in (0, -1)], float)
WRONG_ROW = 6


@pytest.fixture
def rays(tmp_path):
    """Four by four pixels whose cost rises to the right. One ray reports the farther sheet."""
    y, x = np.divmod(np.arange(16), 4)
    origins = np.column_stack([x / 4, y / 4, np.ones(16)])
    triangle = (np.arange(16) == WRONG_ROW).astype(int)
    path = tmp_path / "rays.npz"
    np.savez(path, origins=origins, directions=[0, 0, -1], triangle=triangle, cost=x, pixel=np.column_stack([x, y]))
    return path


def test_the_cost_map_has_the_tracers_pixels(rays):
    picture = viewer.render(SHEETS, (400, 300), rays=rays, heatmap="nodes").astype(int)
    ys, xs = np.nonzero((picture == WRONG_PIXEL[:3]).all(axis=2))
    side = np.ptp(xs) + 1
    assert len(xs) == side * (np.ptp(ys) + 1) and xs.max() < 200
    row_below = [picture[int(ys.mean()) + side, int(xs.mean()) + step * side].sum() for step in (-2, -1, 0, 1)]
    assert row_below == sorted(set(row_below))


def test_a_click_on_a_wrong_pixel_follows_its_ray(rays):
    with user_of(viewer.Scene.from_triangles(SHEETS), "Debug", rays=rays, heatmap="nodes") as user:
        user.wait()
        place = user.session.view.captured.cost_maps.places[0]
        user.click((place.left + place.width * 2.5 / 4, place.top + place.height * 1.5 / 4))
        user.wait()
        assert user.session.state.tracing.ray_row == WRONG_ROW
        assert user.session.view.tree_view.ray_step.log.hit() == (0, 1.0)


def test_a_ray_that_the_file_lacks_is_refused(rays):
    with pytest.raises(viewer.SettingError, match="there is no ray 16; the file has 16"):
        viewer.render(SHEETS, (32, 32), rays=rays, ray_row=16)
