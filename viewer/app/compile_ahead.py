"""Compiles every kernel that the window can need, likeliest first, so that no feature has to wait for the compiler."""

import os
from collections.abc import Sequence

from viewer.app.figure_kernels import FIGURE_KERNELS
from viewer.base.threads import CORES
from viewer.jobs.precompile import Batch, KernelGroup, compile_ahead
from viewer.jobs.scheduler import Jobs
from viewer.settings.view_state import ViewState
from viewer.trees.kinds import KINDS
from viewer.views.mesh.kernels import BUFFER_KERNELS, TILE_KERNELS, TOPOLOGY_KERNELS, TRIANGLE_ORDER_KERNELS
from viewer.views.painter.view import PAINTER_KERNELS
from viewer.views.sketch.view import PAD_TREES
from viewer.views.transparency.kernels import BSP_ORDER_KERNELS, MOVING_ORDER_KERNELS, QUANTISED_ORDER_KERNELS
from viewer.views.tree.captured.view import CHECK_RAYS
from viewer.views.tree.kernels import (
    FOLLOW_RAY,
    MEASURE,
    SELECT,
    SHOW,
    TRACE,
    Builder,
    TreeJob,
    TreeKernels,
    sketch_kernels,
)
from viewer.views.walk import WALK_KERNELS

#: With this environment variable set to 0, a kernel is compiled only when it is first needed.
SWITCH = "SAPWOOD_COMPILE_AHEAD"
#: More children would be no faster, because the longest batch is about a quarter of the work.
MAX_CHILDREN = 4
#: A child takes up to about this much memory.
BYTES_PER_CHILD = 600 << 20

#: All that the window does to a tree, in the order in which people come to it.
SHOWING_JOBS = (SHOW, SELECT)
TRACING_JOBS = (TRACE, MEASURE, FOLLOW_RAY, CHECK_RAYS)
ALL_JOBS = SHOWING_JOBS + TRACING_JOBS


class AheadCompiler:
    """It works in the background from `start` until all is compiled, or until `close`."""

    def __init__(self) -> None:
        self._jobs = Jobs()
        self._is_due = os.environ.get(SWITCH) != "0"

    def start(self, state: ViewState) -> None:
        """Only the first call does anything. The kind of tree that the state names is compiled first."""
        if self._is_due:
            self._is_due = False
            self._jobs.request("all", None, lambda: compile_ahead(all_batches(state.trees.tree), _child_count()))
            self._jobs.dispatch()

    def close(self) -> None:
        self._jobs.cancel_all()


def all_batches(likeliest_kind: str) -> list[Batch]:
    """Every group of kernels, likeliest first. A new kind of tree, or a new method, is found in the table of kinds.

    Builders share helpers with each other, and so do traversals. So the other kinds are batched by job.
    """
    kinds = sorted(KINDS, key=lambda kind: kind != likeliest_kind)
    first_kind, *other_kinds = (Builder.default_of(kind) for kind in kinds)
    other_methods = [Builder(kind, method) for kind in kinds for method in KINDS[kind].methods[1:]]
    ordering = [BSP_ORDER_KERNELS, MOVING_ORDER_KERNELS, PAINTER_KERNELS, WALK_KERNELS, QUANTISED_ORDER_KERNELS]
    return [
        Batch(f"first-{first_kind.kind}", _tree_groups([first_kind], ALL_JOBS)),
        Batch("ordering", ordering),
        Batch("building", _tree_groups(other_kinds, SHOWING_JOBS)),
        Batch("tracing", _tree_groups(other_kinds, TRACING_JOBS)),
        Batch("meshes", [BUFFER_KERNELS, TOPOLOGY_KERNELS, TRIANGLE_ORDER_KERNELS, TILE_KERNELS]),
        Batch("figures", [FIGURE_KERNELS]),
        Batch("methods", _tree_groups(other_methods, ALL_JOBS)),
        Batch("imported", _tree_groups([None], ALL_JOBS)),
        Batch("sketches", [sketch_kernels(kind, method) for kind in PAD_TREES for method in KINDS[kind].methods]),
    ]


def _tree_groups(builders: Sequence[Builder | None], jobs: Sequence[TreeJob]) -> list[KernelGroup]:
    return [TreeKernels(job, builder) for job in jobs for builder in builders]


def _child_count() -> int:
    """A core is left for the window if there are more than two, and so is half of the free memory."""
    import psutil

    cores = CORES - 1 if CORES > 2 else CORES
    with_memory: int = psutil.virtual_memory().available // (2 * BYTES_PER_CHILD)
    return max(min(cores, with_memory, MAX_CHILDREN), 1)
