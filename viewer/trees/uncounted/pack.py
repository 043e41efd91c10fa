"""Copies a binary BVH into the layout of `layout`, if a search of the copy is sure to find the same hits.

That holds when every box encloses all that is below it. A broken tree gets no copy, so it still shows its wrong hits.

The nodes are collapsed as in `wide_bvh.collapse`, but a subtree of up to 16 triangles becomes one leaf, and a larger
leaf is divided. Both cases are handled by working on *spans* of the tree's items.
"""

from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.jit import inline, kernel, unsigned, widen
from viewer.base.shuffles import gather_triangles
from viewer.base.simd import WIDTH, aligned_rows, less_equal, load, store, to_float32, to_float64
from viewer.base.threads import parallel_map
from viewer.trees.boxtree.reference import BoxArrays
from viewer.trees.records import ROOT
from viewer.trees.trace.dispatch import task_spans
from viewer.trees.trace.ray_packet import ALL_LANES
from viewer.trees.uncounted.layout import (
    COUNT_BITS,
    HIGH_ROW,
    LEAF_LINES,
    LEAF_SIZE,
    LINK_ROW,
    NODE_LINES,
    NUMBER_LINE,
    ROOT_LINK,
    ROWS_PER_LINE,
    WideTree,
    first_line,
    first_row,
    make_link,
    prefetch_triangle,
    triangle_count,
)

#: The float32 tests multiply three coordinates together, so the scene's largest must lie between these.
SMALLEST_SCENE = 1e-6
LARGEST_SCENE = 1e9
MAX_LINES = 1 << 31 - COUNT_BITS
SPANS_PER_TASK = 2048
#: Triangles are asked for this many spans before they are needed.
LOOK_AHEAD = 3

#: A run of the tree's items, and the binary node whose box is round them. It becomes one child of a wide node.
_SPAN = np.dtype(
    [
        ("node", np.int32),
        ("first", np.int32),
        ("count", np.int32),
        ("link", np.int32),  # to the node or the leaf that it becomes
        ("parent", np.int32),  # the link to the wide node that has it as a child
        ("lane", np.int32),  # its place among that node's children
        ("siblings", np.int32),  # the number of those children
    ]
)
#: A NumPy record of the type above.
Span = Any


class _Subtrees(NamedTuple):
    """Where the items of each binary node's subtree are."""

    first: Array
    item_count: Array
    leaf_of_item: Array


def pack(binary: BoxArrays) -> WideTree | None:
    if not SMALLEST_SCENE <= np.abs(binary.bounds[ROOT]).max() <= LARGEST_SCENE:
        return None
    subtrees = _Subtrees(binary.first.copy(), binary.item_count.copy(), np.empty(len(binary.items), np.int32))
    if not _find_subtrees(binary, subtrees) or not subtrees.item_count[ROOT]:
        return None

    # Every span but the root's is one of the two parts of another, and none of those is empty.
    spans = np.empty(2 * len(binary.items) + 1, _SPAN)
    span_count, line_count, depth = _collapse(binary, subtrees, spans)
    if line_count >= MAX_LINES:
        return None
    rows = aligned_rows(ROWS_PER_LINE * line_count, np.float32)
    # Each level leaves all its children but one on a stack, and a push always writes a whole row of entries.
    tree = WideTree(rows, rows.view(np.int32).ravel(), binary.triangles, WIDTH * (depth + 2))

    tasks = [spans[1:span_count][task] for task in task_spans(span_count - 1, SPANS_PER_TASK)]
    enclosed = parallel_map(lambda task: _fill(tree, binary, subtrees.leaf_of_item, task), tasks)
    return tree if all(enclosed) else None


@kernel
def _find_subtrees(binary: BoxArrays, subtrees: _Subtrees) -> bool:
    """Work from the leaves up. Returns whether the tree is laid out as the builders do it, with its boxes nested."""
    is_suitable = True
    for node in range(len(binary.children) - 1, -1, -1):
        left = binary.children[node, 0]
        right = binary.children[node, 1]
        if left < 0 and right < 0:
            for item in range(binary.first[node], binary.first[node] + binary.item_count[node]):
                subtrees.leaf_of_item[unsigned(item)] = node
            is_suitable &= binary.item_count[node] > 0
            continue
        if min(left, right) <= node or binary.item_count[node]:
            return False
        left = unsigned(left)
        right = unsigned(right)
        is_suitable &= subtrees.first[left] + subtrees.item_count[left] == subtrees.first[right]
        subtrees.first[node] = subtrees.first[left]
        subtrees.item_count[node] = subtrees.item_count[left] + subtrees.item_count[right]
        for axis in range(3):
            for child in (left, right):
                is_suitable &= binary.bounds[node, 0, axis] <= binary.bounds[child, 0, axis]
                is_suitable &= binary.bounds[node, 1, axis] >= binary.bounds[child, 1, axis]
    return is_suitable


@kernel
def _collapse(binary: BoxArrays, subtrees: _Subtrees, spans: Array) -> tuple[int, int, int]:
    """List the spans and give each its lines. Returns the numbers of spans, of lines and of levels.

    The work goes depth first, so that each subtree is contiguous in memory. The root is always a node.
    """
    _set_span(spans[0], ROOT, subtrees.first[ROOT], subtrees.item_count[ROOT])
    spans[0]["link"] = ROOT_LINK
    span_count = 1
    line_count = NODE_LINES
    levels = 0

    stack = [(0, 1)]
    while stack:
        parent, depth = stack.pop()
        levels = max(levels, depth)
        children = spans[span_count : span_count + WIDTH]
        children[0] = spans[parent]
        child_count = _divide(binary, subtrees, children)
        for lane in range(child_count):
            child = children[lane]
            child["parent"] = spans[parent]["link"]
            child["lane"] = lane
            child["siblings"] = child_count
            if child["count"] <= LEAF_SIZE:
                child["link"] = make_link(line_count, child["count"])
                line_count += LEAF_LINES
            else:
                child["link"] = make_link(line_count, 0)
                line_count += NODE_LINES
                stack.append((span_count, depth + 1))
            span_count += 1
    return span_count, line_count, levels


@inline
def _divide(binary: BoxArrays, subtrees: _Subtrees, spans: Array) -> int:
    """Divide the first span into as many as eight, always opening the one with the largest box. Returns how many."""
    for filled in range(1, WIDTH):
        largest = -1
        largest_area = -1.0
        for lane in range(filled):
            if spans[lane]["count"] > LEAF_SIZE:
                area = _half_area(binary.bounds, spans[lane]["node"])
                if area > largest_area:
                    largest = lane
                    largest_area = area
        if largest < 0:
            return filled

        node = widen(spans[largest]["node"])
        first = widen(spans[largest]["first"])
        count = widen(spans[largest]["count"])
        left = widen(binary.children[node, 0])
        right = widen(binary.children[node, 1])
        if left >= 0:
            left_count = widen(subtrees.item_count[left])
        else:  # it is a large leaf, whose halves keep its box
            left = node
            right = node
            left_count = count // 2
        _set_span(spans[largest], left, first, left_count)
        _set_span(spans[filled], right, first + left_count, count - left_count)
    return WIDTH


@inline
def _set_span(span: Span, node: int, first: int, count: int) -> None:
    span["node"] = node
    span["first"] = first
    span["count"] = count


@inline
def _half_area(bounds: Array, node: int) -> float:
    x = bounds[node, 1, 0] - bounds[node, 0, 0]
    y = bounds[node, 1, 1] - bounds[node, 0, 1]
    z = bounds[node, 1, 2] - bounds[node, 0, 2]
    return float(x * (y + z) + y * z)


@kernel
def _fill(tree: WideTree, binary: BoxArrays, leaf_of_item: Array, spans: Array) -> bool:
    """Write the spans' rows. Returns whether each triangle lies within the box of its leaf in the binary tree."""
    leaf_boxes = np.empty((6, WIDTH), np.float32)
    is_enclosed = True
    for index in range(len(spans)):
        ahead = spans[min(index + LOOK_AHEAD, len(spans) - 1)]
        for item in range(ahead["first"], ahead["first"] + triangle_count(ahead["link"])):
            prefetch_triangle(tree, widen(binary.items[unsigned(item)]))

        span = spans[index]
        _fill_child(tree, binary.bounds, span)
        if triangle_count(span["link"]):
            for half in range(ROWS_PER_LINE):
                is_enclosed &= _fill_half_leaf(tree, binary, leaf_of_item, span, half, leaf_boxes)
    return is_enclosed


@inline
def _fill_child(tree: WideTree, bounds: Array, span: Span) -> None:
    """Write a span's box and link into its parent. The last child also pads the spare lanes."""
    row = first_row(span["parent"])
    lane = unsigned(span["lane"])
    node = unsigned(span["node"])
    tree.words[np.uint64(WIDTH * (row + LINK_ROW) + lane)] = span["link"]
    for axis in range(3):
        tree.rows[unsigned(row + axis), lane] = bounds[node, 0, axis]
        tree.rows[unsigned(row + HIGH_ROW + axis), lane] = bounds[node, 1, axis]
    if lane + 1 == span["siblings"]:
        for spare in range(lane + 1, WIDTH):
            for axis in range(3):
                tree.rows[unsigned(row + axis), spare] = np.inf
                tree.rows[unsigned(row + HIGH_ROW + axis), spare] = -np.inf


@inline
def _fill_half_leaf(
    tree: WideTree, binary: BoxArrays, leaf_of_item: Array, span: Span, half: int, leaf_boxes: Array
) -> bool:
    """Copy eight of a span's triangles, and check them against their boxes. `leaf_boxes` is room for those."""
    line = first_line(span["link"])
    numbers = LEAF_SIZE * (line + NUMBER_LINE) + WIDTH * half
    for lane in range(WIDTH):
        # The spare lanes repeat the last triangle, so that they hold ordinary numbers.
        item = unsigned(span["first"] + min(WIDTH * half + lane, span["count"] - 1))
        leaf = unsigned(leaf_of_item[item])
        tree.words[np.uint64(numbers + lane)] = binary.items[item]
        for axis in range(3):
            leaf_boxes[axis, lane] = binary.bounds[leaf, 0, axis]
            leaf_boxes[HIGH_ROW + axis, lane] = binary.bounds[leaf, 1, axis]

    inside = ALL_LANES
    coordinates = gather_triangles(tree.triangles, tree.words, numbers)
    for place in range(9):
        store(tree.rows, ROWS_PER_LINE * (line + place) + half, to_float32(coordinates[place]))
        inside &= less_equal(to_float64(load(leaf_boxes, place % 3)), coordinates[place])
        inside &= less_equal(coordinates[place], to_float64(load(leaf_boxes, HIGH_ROW + place % 3)))
    return inside == ALL_LANES
