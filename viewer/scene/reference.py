"""The textbook walk of a scene graph with a matrix stack. This is the code that a talk shows.

`Traversal` takes the same steps without recursion, and tests hold its steps and matrices equal to these.
"""

from collections.abc import Iterator

from viewer.base.arrays import Array
from viewer.scene.graph import Graph


def traverse(graph: Graph, local: Array, node: int, stack: list[Array]) -> Iterator[tuple[int, bool]]:
    """Yields a node and True after each push, and the node and False after each pop. Matrices are for row vectors."""
    # Apply the node's own matrix, then its parent's.
    composite = local[node] @ stack[-1]
    stack.append(composite)
    yield node, True

    for child in graph.children[node]:
        yield from traverse(graph, local, child, stack)

    # Leave the stack as the parent had it.
    stack.pop()
    yield node, False
