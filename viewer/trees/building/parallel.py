"""Building a binary tree on all cores.

A builder grows a *piece* from a task: a subtree if the task is small, otherwise one split that leaves two tasks. A
subtree that swells may be left unfinished, with tasks for the rest. Sizes alone decide all this, so the tree is the
same on any number of threads.
"""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from viewer.base import progress
from viewer.base.arrays import Array, offsets
from viewer.base.jit import inline
from viewer.base.threads import pool

Task = TypeVar("Task")
Tables = TypeVar("Tables")

#: 16 bytes. `split` is an axis or a row of a table of planes, and negative in a leaf.
#: The children are `child` and `child + 1`; the node's own items start at `first`.
NODE = np.dtype([("split", np.int32), ("child", np.int32), ("first", np.int32), ("count", np.int32)])
LEAF = -1


class Piece(NamedTuple, Generic[Task, Tables]):
    nodes: Array  # numbered from 0, as are the items that they hold
    item_count: int
    tables: Tables  # whatever else the builder wants to keep
    pending: list[tuple[int, Task, int]]  # leaves that are still to grow: node, task, size


class Grown(NamedTuple, Generic[Tables]):
    nodes: Array
    tables: list[Tables]  # in the order of their items
    places: list[Array]  # for each piece, where its nodes went


def grow(
    root: Task,
    size: int,
    step: Callable[[Task, bool], Piece[Task, Tables]],
    small: int,
    check: Callable[[int], None] | None = None,
) -> Grown[Tables]:
    """`step(task, whole)` grows one piece; tasks up to `small` are grown whole.

    After each piece, `check` is given the number of items so far, in pieces and tasks together. It may raise an
    error to stop the build.
    """
    pieces: list[Piece[Task, Tables]] = []
    places: list[Array] = []
    large_tasks: deque[tuple[int, Task, int]] = deque()
    small_tasks: deque[tuple[int, Task, int]] = deque()
    (small_tasks if size <= small else large_tasks).append((0, root, size))
    del root  # a task can be large, and is done with once it has been split
    node_count, items = 1, size
    while large_tasks or small_tasks:
        # Small tasks wait until the end, when there are enough of them to keep every core busy.
        whole = not large_tasks
        queue = small_tasks if whole else large_tasks
        batch_size = len(queue)
        with closing(_run(step, [task for _, task, _ in queue], whole)) as results:
            for done, piece in enumerate(results):
                socket, _, task_size = queue.popleft()
                place = np.arange(node_count - 1, node_count - 1 + len(piece.nodes))
                place[0] = socket  # a piece's root takes the place of the leaf that it grew from
                node_count += len(piece.nodes) - 1
                pieces.append(piece._replace(pending=[]))
                places.append(place)
                items += piece.item_count - task_size
                for node, task, task_size in piece.pending:
                    (small_tasks if task_size <= small else large_tasks).append((int(place[node]), task, task_size))
                    items += task_size
                if check:
                    check(items)
                progress.report(done / batch_size if whole else None)
    return Grown(_stitched(pieces, places, node_count), [piece.tables for piece in pieces], places)


def _run(
    step: Callable[[Task, bool], Piece[Task, Tables]], tasks: list[Task], whole: bool
) -> Generator[Piece[Task, Tables], None, None]:
    """The tasks' pieces, in order. Closing this cancels the tasks that have not begun."""
    if len(tasks) == 1:
        yield step(tasks.pop(), whole)
    else:
        results = pool.map(step, tasks, [whole] * len(tasks))
        tasks.clear()  # so that each is freed as soon as it has been grown
        yield from results


def _stitched(pieces: list[Piece[Task, Tables]], places: list[Array], node_count: int) -> Array:
    nodes = np.empty(node_count, NODE)
    for piece, place, first in zip(pieces, places, offsets([piece.item_count for piece in pieces]), strict=False):
        own = joined_rows([piece.nodes])  # a copy
        own["child"] = np.where(own["split"] >= 0, place.take(own["child"], mode="clip"), -1)
        own["first"] += first
        nodes[place[0]] = own[0]
        nodes[place[-1] - len(own) + 2 : place[-1] + 1] = own[1:]
    return nodes


def child_pairs(nodes: Array) -> Array:
    """The `children` array of a tree of NODEs."""
    return np.stack([nodes["child"], nodes["child"] + (nodes["split"] >= 0)], axis=1)


def joined_rows(tables: list[Array]) -> Array:
    """Tables of records laid end to end. As plain words, NumPy copies them many times faster."""
    return np.concatenate([table.view(np.int32) for table in tables]).view(tables[0].dtype)


@inline
def set_node(nodes: Array, at: int, split: int, child: int, first: int, count: int) -> None:
    nodes[at]["split"], nodes[at]["child"], nodes[at]["first"], nodes[at]["count"] = split, child, first, count
