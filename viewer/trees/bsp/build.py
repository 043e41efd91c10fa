"""Building a BSP tree from triangles.

After Fuchs, Kedem and Naylor, "On Visible Surface Generation by A Priori Tree Structures" (SIGGRAPH 1980).

The algorithm is in `top_down`. This file sets it up, has its subtrees built on all cores, and joins them.
"""

from collections.abc import Callable

from viewer.trees.bsp.budget import Budget
from viewer.trees.bsp.fragments import Faces, describe_faces, joined
from viewer.trees.bsp.replay import BuildConfig
from viewer.trees.bsp.select_plane import MAX_EFFORT, STRATEGIES, Search
from viewer.trees.bsp.top_down import Rules, Tables, Task, build_subtree, root_task
from viewer.trees.bsp.tree import Bsp
from viewer.trees.building.parallel import Subtree, build_top_down
from viewer.trees.parameters import Parameters
from viewer.trees.planetree.tree import joined_planes
from viewer.trees.soup import Soup

#: One core builds the whole subtree over this many polygons or fewer. Larger sets are split one node at a time.
WHOLE_SUBTREE = 4096
#: More candidate planes mean fewer cuts. An input k times smaller than this has time for k times as many.
EFFORT_TRIANGLES = 120_000

#: A function like `build_subtree`. The lazy BSP and the hybrid tree wrap that one to steer the build.
Step = Callable[[Task, Faces, Rules, bool], Subtree[Task, Tables]]

restore = Bsp.from_tables


def build(soup: Soup, method: str, parameters: Parameters, step: Step = build_subtree, partly: bool = False) -> Bsp:
    """`partly` says that the step may leave subtrees out, so that the size of the whole tree is not forecast."""
    faces = describe_faces(soup, parameters.sliver)
    # The effort is how many times the search for each plane starts afresh (see `select_plane`).
    effort = EFFORT_TRIANGLES // (len(soup.usable) + 1)
    effort = min(max(effort, 1), MAX_EFFORT)
    search = Search(STRATEGIES[method], effort, parameters.leaf_size)
    rules = Rules(search)

    def build_task(task: Task, whole: bool) -> Subtree[Task, Tables]:
        return step(task, faces, rules, whole)

    def split_once(task: Task) -> Subtree[Task, Tables]:
        return build_subtree(task, faces, rules, whole=False)

    def build_from(seed: int) -> Bsp:
        root = root_task(soup, faces, seed)
        budget = Budget(parameters.max_fragments, root, None if partly else split_once)
        built = build_top_down(root, root.size, build_task, WHOLE_SUBTREE, budget.check)

        planes = joined_planes(built, [tables.planes for tables in built.tables])
        fragments = joined([tables.fragments for tables in built.tables])
        overshoot = max(tables.overshoot for tables in built.tables)
        config = BuildConfig(search.strategy, search.effort, search.leaf_size, seed)
        return Bsp(soup, built.nodes, planes, fragments, faces, config, overshoot)

    # Random planes give trees of very different sizes, so that method builds several and keeps the smallest.
    tries = parameters.tries if method == "random" else 1
    trees = (build_from(seed) for seed in range(tries))
    return min(trees, key=lambda tree: len(tree.nodes))
