"""What is derived from the declarations of the settings."""

import numpy as np
import pytest

from viewer.settings.view_state import REBUILDING, SETTINGS, ViewState, names_file


@pytest.mark.parametrize(
    "change",
    [{"tree": "kd"}, {"method": "median"}, {"scope": "transparent"}, {"leaf_size": 3}, {"max_depth": 5}, {"bins": 8}],
)
def test_another_tree_forgets_the_selected_node(change):
    assert ViewState().edit(node=7).edit(**change).trees.node is None
    assert change.keys() <= set(REBUILDING)


@pytest.mark.parametrize("change", [{"tree": "bvh"}, {"overlay": True}, {"refit": True}, {"versus": "kd"}])
def test_the_same_tree_keeps_the_selected_node(change):
    assert ViewState().edit(node=7).edit(**change).trees.node == 7


def test_only_paths_name_files():
    always = {"environment", "font", "saved_bsp"}
    assert {name for name in SETTINGS if names_file(name, "a.b")} == always | {"rays", "versus"}
    assert {name for name in SETTINGS if names_file(name, "kd:sah")} - {"rays"} == always
    assert not any(names_file("rays", kind) for kind in ("camera", "shadow", "occlusion"))


def test_a_batch_of_one_ray_is_taken_as_a_ray():
    state = ViewState().edit(ray=(np.array([[1, 2, 3]]), np.array([[0, 0, -1]])), reach=np.array([2.5]))
    assert (state.tracing.ray, state.tracing.reach) == ((1, 2, 3, 0, 0, -1), 2.5)
