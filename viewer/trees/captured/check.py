"""Checks captured rays against the truth, and reports on them. Nothing here imports Numba until a check is run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.trees import registry
from viewer.trees.captured.causes import DESCRIPTIONS, Cause
from viewer.trees.captured.diagnosis import diagnose
from viewer.trees.captured.judge import judge
from viewer.trees.captured.rays import CapturedRays
from viewer.trees.hits import Hits, RayCounts
from viewer.trees.kinds import KINDS
from viewer.trees.placed import PlacedTriangles
from viewer.trees.tree import Tree

#: A report lists this many rays of each cause, and this many of the costliest.
RAYS_REPORTED = 10
COSTLIEST_KEPT = 100


class Group(NamedTuple):
    """The wrong rays that have one likely cause."""

    cause: str  # a lower-case name of a `Cause`
    title: str
    advice: str
    rows: Array


@dataclass(frozen=True, eq=False, repr=False)
class RayCheck:
    """What became of each captured ray. A ray's number is its row in the file, counting from 0."""

    rays: CapturedRays
    tree: Tree
    reported: Array | None  # the tracer's triangles, numbered as the tree's
    truth: Hits
    in_tree: Hits  # what Sapwood's traversal of the tree finds and counts
    cause: Array
    stack_depth: int | None

    def __repr__(self) -> str:
        return f"<RayCheck: {len(self.wrong):,} of {len(self.rays):,} rays are wrong>"

    @cached_property
    def wrong(self) -> Array:
        return np.flatnonzero(self.cause != Cause.NONE)

    @cached_property
    def groups(self) -> list[Group]:
        """The largest comes first."""
        groups = []
        for cause, (title, advice) in DESCRIPTIONS.items():
            rows = self.wrong[self.cause[self.wrong] == cause]
            if cause is Cause.STACK:
                advice += f" Most need {self.stack_depth} entries or more."
            if len(rows):
                groups.append(Group(cause.name.lower(), title, advice, rows))
        return sorted(groups, key=lambda group: -len(group.rows))

    @cached_property
    def work(self) -> Array:
        """The nodes that Sapwood's traversal visits, plus the triangles that it tests."""
        work: Array = self.in_tree.nodes + self.in_tree.tests
        return work

    @property
    def cost(self) -> Array:
        """The tracer's own cost of each ray, or else Sapwood's."""
        return self.work if self.rays.cost is None else self.rays.cost

    @cached_property
    def costliest(self) -> Array:
        kept = min(COSTLIEST_KEPT, len(self.rays))
        rows = np.sort(np.argpartition(-self.cost, kept - 1)[:kept])
        return rows[np.argsort(-self.cost[rows], kind="stable")]

    def report(self) -> dict[str, Any]:
        """Plain data, as `sapwood tree --json` prints it."""
        causes = [
            {
                "cause": group.cause,
                "title": group.title,
                "advice": group.advice,
                "count": len(group.rows),
                "rays": [self.describe(row) for row in group.rows[:RAYS_REPORTED]],
            }
            for group in self.groups
        ]
        return {
            "count": len(self.rays),
            "checked": 0 if self.rays.reported_hit is None else len(self.rays),
            "wrong": len(self.wrong),
            "causes": causes,
            "mean_cost": None if self.rays.cost is None else float(self.rays.cost.mean()),
            "mean_work": float(self.work.mean()),
            "costliest": [self.describe(row) for row in self.costliest[:RAYS_REPORTED]],
        }

    def describe(self, row: int) -> dict[str, Any]:
        """One ray as plain data. What the tracer did not give is left out, and the t of a miss is None."""
        rays = self.rays
        columns = {
            "label": rays.label,
            "pixel": rays.pixel,
            "instance": rays.instance,
            "triangle": rays.triangle,
            "t": rays.t,
            "cost": rays.cost,
            "true_triangle": self.truth.triangle,
            "true_t": self.truth.t,
            "work": self.work,
        }
        ray = {"ray": int(row)} | {name: _plain(each[row]) for name, each in columns.items() if each is not None}

        # A tracer that names instances is given the true hit in the same terms.
        placed = self.tree.soup.triangles
        triangle = ray["true_triangle"]
        if rays.instance is not None and isinstance(placed, PlacedTriangles) and triangle >= 0:
            ray |= {
                "true_instance": int(placed.instance_of(triangle)),
                "true_triangle": int(placed.stored_of(triangle)),
            }
        return ray


def check_rays(rays: CapturedRays, tree: Tree) -> RayCheck:
    """The tree may be broken. It is used for its triangles, for the rays' costs, and to tell causes apart."""
    reported = _in_the_trees_numbers(rays, tree)
    reference = _sound_tree_like(tree)
    with np.errstate(all="ignore"):  # a tracer's rays may hold infinities and NaNs
        truth = reference.intersect(rays.origins, rays.directions, rays.t_max, tmin=rays.t_min, counts=True)
        in_tree = _trace_as_asked(rays, tree)
        judgement = judge(rays, reported, reference, truth)
        cause, stack_depth = diagnose(rays, judgement, tree, in_tree, truth)
    return RayCheck(rays, tree, reported, truth, in_tree, cause, stack_depth)


def _sound_tree_like(tree: Tree) -> Tree:
    """A new tree over the same triangles. Instances stay instances, since there may be too many to flatten."""
    placed = tree.soup.triangles
    if not isinstance(placed, PlacedTriangles):
        return registry.build("bvh", tree.triangles)
    from viewer.trees.tlas.build import build_instanced  # it loads Numba

    return build_instanced(placed.measured_from(-tree.soup.origin), "sah", KINDS["bvh"].defaults)


def _in_the_trees_numbers(rays: CapturedRays, tree: Tree) -> Array | None:
    """A two-level tree numbers each instance's copy of a triangle. One that it lacks gets a number past the end."""
    placed = tree.soup.triangles
    if rays.triangle is None or rays.instance is None:
        return rays.triangle
    if isinstance(placed, PlacedTriangles):
        numbers = placed.number_of(rays.instance, rays.triangle)
        return np.where((numbers < 0) & (rays.triangle >= 0), len(placed), numbers)
    if not (rays.instance > 0).any():
        return rays.triangle
    raise SapwoodError("the rays name instances, so they need the two-level tree that they were traced in")


def _trace_as_asked(rays: CapturedRays, tree: Tree) -> Hits:
    """Each ray is traced for its nearest hit or for any, as the tracer traced it."""
    if not rays.any_hit.any():
        return tree.intersect(rays.origins, rays.directions, rays.t_max, tmin=rays.t_min, counts=True)
    triangle, nodes, boxes, tests = (np.empty(len(rays), np.int32) for _ in range(4))
    t = np.empty(len(rays))
    for any_hit in (True, False):
        rows = np.flatnonzero(rays.any_hit == any_hit)
        if len(rows):
            found = tree.intersect(
                rays.origins[rows], rays.directions[rows], rays.t_max[rows], any_hit, tmin=rays.t_min[rows], counts=True
            )
            triangle[rows] = found.triangle
            t[rows] = found.t
            nodes[rows], boxes[rows], tests[rows] = found.counts
    return Hits(triangle, t, RayCounts(nodes, boxes, tests))


def _plain(entry: Any) -> Any:
    """JSON has no infinity, no NaN and no bytes."""
    value = entry.tolist() if hasattr(entry, "tolist") else str(entry)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if isinstance(value, float) and not np.isfinite(value) else value
