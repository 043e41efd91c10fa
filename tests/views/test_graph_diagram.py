"""The diagram of the scene graph."""

import numpy as np
import pytest
from glb_writer import GlbWriter

import viewer
from viewer.app.document import Document
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.views.mesh.graph_diagram import choose_rows


def random_graph(rng, path):
    """Every node has a triangle. A parent is often the latest node, which makes long chains."""
    writer = GlbWriter()
    mesh = writer.add("meshes", primitives=[{"attributes": {"POSITION": writer.accessor(np.eye(3))}}])
    parents = [None]
    for node in range(1, rng.integers(2, 60)):
        parents.append([None, node - 1, node - 1, int(rng.integers(node))][rng.integers(4)])
    for parent in parents:
        writer.node(parent, mesh=mesh)
    return viewer.load(writer.save(path)), parents


@pytest.mark.parametrize("seed", range(12))
def test_rows_fit_show_the_focus_and_stand_under_their_parents(seed, tmp_path):
    rng = np.random.default_rng(seed)
    scene, parents = random_graph(rng, tmp_path / "graph.glb")
    draw_list = Document(scene, Jobs(wait=True)).pose(ViewState()).draw_list
    for focus in range(len(parents)):
        most_rows = int(rng.integers(1, 20))
        rows = choose_rows(draw_list, focus, most_rows)
        nodes = [row.node for row in rows]
        assert focus in nodes
        assert len(set(nodes)) == len(nodes) <= most_rows
        latest_at_level = {}
        for node, level, folded in rows:
            assert level == 0 or latest_at_level[level - 1] == parents[node]
            assert folded == sum(parent == node and child not in nodes for child, parent in enumerate(parents))
            latest_at_level[level] = node


def test_the_diagram_is_drawn_and_follows_the_stack():
    document = Document(viewer.load(), Jobs(wait=True))

    def diagram(**settings):
        sprites = document.view(ViewState().edit(graph=True, **settings), (800, 450)).frame.sprites
        return max(sprites, key=lambda sprite: sprite.image.size[1]).image.pixels

    # Step 34 pushes a wheel, and step 35 pops it, which leaves the stack as it was at step 33.
    before, pushed, popped = (diagram(explain="stack", scrub=step) for step in (33, 34, 35))
    assert np.array_equal(before, popped)
    assert not np.array_equal(before, pushed)
