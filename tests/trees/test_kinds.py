"""The table of kinds and the declarations of parameters say what the trees and the settings really do."""

import numpy as np
import pytest
from support.trees import SCENES

import viewer
from viewer.settings.tree import TREE_PARAMETERS
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS, Source
from viewer.trees.parameters import PARAMETER_RANGES, Parameters


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_has_the_traits_that_its_row_gives(kind, tmp_path):
    triangles = SCENES["soup"]
    viewer.build(kind, triangles).save(tmp_path / "tree.npz")
    tree = viewer.load_tree(tmp_path / "tree.npz")
    assert (tree.title, tree.source) == (KINDS[kind].title, Source.BUILT)
    assert tree.can_refit == (tree.refitted(triangles + 1) is not None)


def test_an_imported_tree_can_be_neither_refitted_nor_replayed():
    triangles = np.eye(3)[None]
    tree = viewer.Tree.from_arrays(
        triangles=triangles, bounds=[[[0, 0, 0], [1, 1, 1]]], children=[[]], first=[0], count=[1], items=[0]
    )
    assert (tree.full_title, tree.source) == ("Imported tree", Source.IMPORTED)
    assert not tree.can_refit
    assert not tree.can_replay
    assert tree.refitted(triangles) is None


@pytest.mark.parametrize("name", TREE_PARAMETERS)
def test_a_setting_and_its_parameter_accept_the_same_range(name):
    low, high = PARAMETER_RANGES[name]
    for value in (low, high):
        assert ViewState().edit(**{name: value}).trees.parameters == {name: value}
        assert getattr(Parameters().changed(**{name: value}), name) == value
    for value in (low - 1, high + 1):
        with pytest.raises(viewer.SettingError):
            ViewState().edit(**{name: value})
        with pytest.raises(viewer.SettingError):
            Parameters().changed(**{name: value})
