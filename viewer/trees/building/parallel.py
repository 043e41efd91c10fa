"""Builds a binary tree from the top down on all cores.

A task is a node that is still to be built, and a builder turns one task into one subtree. For a large task that
subtree is a single split, whose two children become new tasks. A small task is built whole by one thread, although a
builder may leave a subtree that grows too large unfinished, with tasks for the rest. At the end the subtrees are
joined. Sizes alone decide all this, so the tree is the same on any number of threads.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel
from viewer.base.memory import aligned_empty
from viewer.base.threads import pool

Task = TypeVar("Task")
Tables = TypeVar("Tables")

#: A node of 16 bytes. `split` is an axis or a row of a table of planes, and is negative in a leaf.
#: The children are `child` and `child + 1`. The node's own items are the `count` that start at `first`.
NODE = np.dtype([("split", np.int32), ("child", np.int32), ("first", np.int32), ("count", np.int32)])
LEAF = -1


class Subtree(NamedTuple, Generic[Task, Tables]):
    """The subtree that a builder makes of one task."""

    nodes: Array  # numbered from 0, as are the items that they hold
    item_count: int
    tables: Tables  # whatever else the builder wants to keep
    pending: list[tuple[int, Task, int]]  # the leaves that are still to be built: node, task and size


class PlacedSubtree(NamedTuple, Generic[Tables]):
    """A subtree and its place in the whole tree. Its root replaces a leaf, and its other nodes are appended."""

    nodes: Array
    item_count: int
    tables: Tables
    root: int  # the leaf that it replaces
    offset: int  # what to add to the numbers of its other nodes

    @property
    def end(self) -> int:
        """The number of nodes in the whole tree, up to and including this subtree."""
        return self.offset + len(self.nodes)

    def places(self) -> Array:
        """The numbers that its nodes have in the whole tree."""
        places = np.arange(self.offset, self.end, dtype=np.int32)
        places[0] = self.root
        return places


class JoinedTree(NamedTuple, Generic[Tables]):
    """All the subtrees, joined into one tree."""

    nodes: Array
    tables: list[Tables]  # those of each subtree, in the order of their items
    places: list[Array]  # for each subtree, the numbers that its nodes have in the whole tree


def build_top_down(
    root: Task,
    size: int,
    step: Callable[[Task, bool], Subtree[Task, Tables]],
    small: int,
    check: Callable[[int], None] | None = None,
) -> JoinedTree[Tables]:
    """All the subtrees of `grow_subtrees`, joined into one tree."""
    growing = grow_subtrees(root, size, step, small, check)
    del root  # a task can be large, and is not needed once it has been split
    subtrees = list(growing)
    places = [subtree.places() for subtree in subtrees]
    return JoinedTree(_joined_nodes(subtrees), [subtree.tables for subtree in subtrees], places)


def grow_subtrees(
    root: Task,
    size: int,
    step: Callable[[Task, bool], Subtree[Task, Tables]],
    small: int,
    check: Callable[[int], None] | None = None,
) -> Iterator[PlacedSubtree[Tables]]:
    """Build a tree from a root task of `size` items, and yield each subtree while the cores work on the next.

    `step(task, whole)` builds one subtree, and `whole` is true for tasks of up to `small` items. After each subtree,
    `check` is given the number of items so far, in subtrees and tasks together. It may raise an error to stop the
    build.
    """
    large_tasks: deque[tuple[int, Task, int]] = deque()
    small_tasks: deque[tuple[int, Task, int]] = deque()

    def enqueue(leaf: int, task: Task, task_size: int) -> None:
        queue = small_tasks if task_size <= small else large_tasks
        queue.append((leaf, task, task_size))

    enqueue(0, root, size)
    del root
    node_count = 1
    item_count = size
    while large_tasks or small_tasks:
        # Small tasks wait until the end, when there are enough of them to keep every core busy.
        whole = not large_tasks
        queue = small_tasks if whole else large_tasks
        batch_size = len(queue)
        with closing(_run(step, [task for _, task, _ in queue], whole)) as results:
            for done, subtree in enumerate(results):
                leaf, _, task_size = queue.popleft()
                placed = PlacedSubtree(subtree.nodes, subtree.item_count, subtree.tables, leaf, node_count - 1)
                node_count = placed.end
                item_count += subtree.item_count - task_size
                for node, task, task_size in subtree.pending:
                    enqueue(placed.offset + int(node) if node else leaf, task, task_size)
                    item_count += task_size
                if check:
                    check(item_count)
                progress.report(done / batch_size if whole else None)
                yield placed


def _run(
    step: Callable[[Task, bool], Subtree[Task, Tables]], tasks: list[Task], whole: bool
) -> Generator[Subtree[Task, Tables], None, None]:
    """The tasks' subtrees, in order. Closing this cancels the tasks that have not begun."""
    if len(tasks) == 1:
        yield step(tasks.pop(), whole)
    else:
        results = pool.map(step, tasks, [whole] * len(tasks))
        tasks.clear()  # so that each is freed as soon as it has been built
        yield from results


def _joined_nodes(subtrees: list[PlacedSubtree[Tables]]) -> Array:
    """The nodes of all the subtrees, with their children and items renumbered for the whole tree."""
    nodes = aligned_empty((subtrees[-1].end,), NODE)
    first_item = 0
    for subtree in subtrees:
        _place_nodes(subtree.nodes, subtree.root, subtree.offset, first_item, nodes)
        first_item += subtree.item_count
    return nodes


@kernel
def _place_nodes(own_nodes: Array, root: int, offset: int, first_item: int, nodes: Array) -> None:
    for row in range(len(own_nodes)):
        node = own_nodes[row]
        child = node["child"] + offset if node["split"] >= 0 else -1
        set_node(nodes, offset + row if row else root, node["split"], child, node["first"] + first_item, node["count"])


def child_pairs(nodes: Array) -> Array:
    """The two children of each NODE, which are both -1 for a leaf."""
    is_inner = nodes["split"] >= 0
    return np.stack([nodes["child"], nodes["child"] + is_inner], axis=1)


def joined_rows(tables: list[Array]) -> Array:
    """Tables of records laid end to end. They are viewed as plain integers, which NumPy copies many times faster."""
    return np.concatenate([table.view(np.int32) for table in tables]).view(tables[0].dtype)


@inline
def set_node(nodes: Array, node: int, split: int, child: int, first: int, count: int) -> None:
    record = nodes[node]
    record["split"] = split
    record["child"] = child
    record["first"] = first
    record["count"] = count
