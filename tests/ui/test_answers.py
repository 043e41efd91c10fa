"""The Debug workspace names objects, holds its rankings still, and follows trees through a reload."""

import os
import time

import numpy as np
from support import builders, truth
from support.costly_scene import costly_scene
from support.user import user_of

import viewer
from viewer.ui.panels.debug.common import names_of_node
from viewer.ui.panels.debug.objects import lines_at

TRIANGLES = truth.soup(np.random.default_rng(5), 200, 0.05)


def rewrite(name, triangles):
    np.savez(name, **builders.plain_arrays(triangles))
    os.utime(name, (1, 1))


def wait_until(user, is_done):
    for _ in range(3000):
        if is_done():
            return
        time.sleep(0.02)
        user.wait()
    raise AssertionError("it never happened")


def test_the_selection_keeps_its_place_when_the_numbers_change():
    arrays = builders.plain_arrays(TRIANGLES)
    np.savez("mine.npz", **arrays)
    with user_of(viewer.load("mine.npz"), "Debug", size=(64, 48), tree="file", node=2, triangle=7) as user:
        session = user.session
        box = session.view.tree.value.boxes[2]

        # The same tree, with its triangles and all but its root numbered backwards.
        order = np.append(0, np.arange(len(arrays["count"]) - 1, 0, -1))
        turned = {name: np.asarray(arrays[name])[order] for name in ("bounds", "children", "first", "count")}
        turned["children"] = np.where(turned["children"] < 0, -1, order[turned["children"]])
        np.savez("mine.npz", triangles=TRIANGLES[::-1], items=199 - np.asarray(arrays["items"]), **turned)
        os.utime("mine.npz", (1, 1))
        wait_until(user, lambda: session.state.trees.node != 2)
        assert (session.view.tree.value.boxes[session.state.trees.node] == box).all()
        assert session.state.trees.triangle == 199 - 7


def test_the_second_file_of_a_comparison_is_read_again():
    viewer.build("bvh", TRIANGLES).save("a.npz")
    viewer.build("bvh", TRIANGLES).save("b.npz")
    with user_of(viewer.load("a.npz"), "Debug", size=(64, 48), tree="file", versus="b.npz") as user:
        assert user.session.view.versus.value.kind == "bvh"
        rewrite("b.npz", TRIANGLES)
        assert user.session.outdated
        user.wait()
        assert user.session.view.versus.value.kind == "file"


def test_a_hot_pixel_and_a_node_name_their_object(model):
    view = {"eye": (6, 0.1, 3), "target": (6, 0.1, 0), "heatmap": "nodes"}
    with user_of(viewer.load(costly_scene(model)), "Debug", size=(64, 48), **view) as user:
        assert lines_at(user.session, 0.5, 0.5) == ["Object: sign", "Mesh: mesh 2", "Material: sign paint"]
        tree = user.session.view.tree.value
        assert names_of_node(user.session, tree, 0)["Object"] == "gravel and others"


def test_worst_nodes_stand_still_when_a_click_moves_the_camera(model):
    with user_of(viewer.load(costly_scene(model)), "Debug", True, (900, 900), overlay=True, color="visits") as user:
        assert user.session.state.axes

        def rows():
            return [each for each in user.controls() if each.label.startswith("##worst")]

        before = rows()
        eye = user.session.camera.eye
        user.click(before[1].middle)
        assert before[1].label == f"##worst{user.session.state.trees.node}"
        assert (user.session.camera.eye != eye).any()
        assert rows() == before
        user.click(user.find("Rank for this view").middle)
        assert [row.label for row in rows()] != [row.label for row in before]
