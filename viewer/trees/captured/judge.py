"""Decides which of a tracer's hits are wrong, beyond what float32 rounding explains.

A reported hit is right if the ray might meet that triangle there, and surely meets no triangle before it. A reported
miss is right if the ray surely meets none at all. `error_bounds` says what "might" and "surely" mean.

The truth comes from a BVH that is built here, and never from the tree being debugged. Its watertight float64 traversal
gives the hits of brute force.
"""

from typing import NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.trees.captured.causes import Cause
from viewer.trees.captured.error_bounds import TriangleTests, error_of_position, intersect_with_error, lengths
from viewer.trees.captured.rays import CapturedRays
from viewer.trees.hits import Hits
from viewer.trees.records import NO_TRIANGLE
from viewer.trees.tree import Tree

#: A t that is this close to the true one, relatively, needs no closer look.
SAME_T = 2.0**-21
#: A ray that grazes more triangles than this, one after another, is given the benefit of the doubt.
MOST_GRAZES = 32
#: A search goes on from this much beyond a hit, relatively, so that it does not find the same one again.
STEP_PAST = 1e-9


class Judgement(NamedTuple):
    """One entry a ray."""

    cause: Array
    lost_triangle: Array  # a triangle that the tracer should have hit, or NO_TRIANGLE


def judge(rays: CapturedRays, reported: Array | None, reference: Tree, truth: Hits) -> Judgement:
    """`reported` is the tracer's triangles, numbered as the reference tree's. `diagnose` says why hits were lost."""
    judgement = Judgement(np.zeros(len(rays), np.int8), np.full(len(rays), NO_TRIANGLE, np.int32))
    reported_hit = rays.reported_hit
    if reported_hit is None:
        return judgement
    suspect = ~_plainly_right(rays, reported_hit, reported, truth)

    # The t up to which the tracer claims that the ray is clear. An any-hit ray that hits claims nothing of the kind.
    clear_to = rays.t_max.copy()
    if reported is None:
        unnamed = np.flatnonzero(suspect & reported_hit)
    else:
        named = np.flatnonzero(suspect & reported_hit & ~rays.any_hit)
        judgement.cause[named], clear_to[named] = _judge_named_hits(rays, named, reported[named], reference)
        unnamed = np.flatnonzero(suspect & reported_hit & rays.any_hit)
        # A shadow ray's triangle may be a mere flag, so it can excuse the hit, and otherwise only names the cause.
        causes, _ = _judge_named_hits(rays, unnamed, reported[unnamed], reference)
        judgement.cause[unnamed] = causes
        unnamed = unnamed[causes == Cause.FALSE_HIT]
    judgement.cause[unnamed], clear_to[unnamed] = _judge_unnamed_hits(rays, unnamed, reference)

    claims_clear = suspect & (judgement.cause == Cause.NONE) & ~(reported_hit & rays.any_hit)
    rows = np.flatnonzero(claims_clear)
    lost = _first_sure_hits(rays, rows, clear_to[rows], reference, truth)
    judgement.lost_triangle[rows] = lost
    rows = rows[lost >= 0]
    judgement.cause[rows] = np.where(reported_hit[rows], Cause.FARTHER_HIT, Cause.MISSED_HIT)
    return judgement


def tests_of(rays: CapturedRays, rows: Array, triangles: Array, tree: Tree) -> TriangleTests:
    """Test each of some rays against one of a tree's triangles."""
    return intersect_with_error(rays, rows, tree.soup.triangles[triangles] + tree.soup.origin)


def _plainly_right(rays: CapturedRays, reported_hit: Array, reported: Array | None, truth: Hits) -> Array:
    """Nearly all rays of a correct tracer pass this quick test."""
    true_hit = truth.triangle >= 0
    same_hit = reported_hit & true_hit
    if reported is not None:
        same_hit &= (reported == truth.triangle) | rays.any_hit
    if rays.t is not None:
        same_hit &= (np.abs(rays.t - truth.t) <= SAME_T * truth.t) | rays.any_hit
    is_right: Array = same_hit | ~(reported_hit | true_hit)
    return is_right


def _judge_named_hits(rays: CapturedRays, rows: Array, triangles: Array, reference: Tree) -> tuple[Array, Array]:
    """Whether each ray might hit the triangle that the tracer names. Returns causes, and the least t of each hit."""
    exists = (triangles >= 0) & (triangles < len(reference.soup.triangles))
    if not exists.any():
        return np.full(len(rows), Cause.FALSE_HIT), rays.t_min[rows]
    tests = tests_of(rays, rows, np.where(exists, triangles, 0), reference)
    t_min = rays.t_min[rows]
    t_max = rays.t_max[rows]
    reported_t = tests.t if rays.t is None else np.where(rays.any_hit[rows], tests.t, rays.t[rows])

    # The comparisons are written so that a NaN, from a ray in the triangle's plane, counts in the tracer's favour.
    outside = (tests.t + tests.t_error < t_min) | (tests.t - tests.t_error > t_max)
    wrong_t = np.abs(reported_t - tests.t) > tests.t_error
    if rays.t is not None:
        wrong_t |= ~np.isfinite(rays.t[rows]) & ~rays.any_hit[rows]

    # Rounding is the very cause of a self-hit, so it is no excuse for one, unless tmin was meant to prevent it.
    speed = lengths(rays.directions[rows])
    at_origin = np.maximum(np.abs(tests.t), np.abs(reported_t)) * speed <= tests.position_error
    ignores_t_min = t_min == 0 if rays.t is None else (t_min == 0) | (rays.t[rows] < t_min * (1 - SAME_T))
    self_hit = at_origin & (tests.t <= t_min) & ignores_t_min
    self_hit |= outside & (np.abs(tests.t) <= tests.t_error)

    # The first of these that applies is the cause.
    conditions = [~(exists & tests.maybe_inside), self_hit, outside, wrong_t]
    causes = [Cause.FALSE_HIT, Cause.SELF_HIT, Cause.OUTSIDE_INTERVAL, Cause.WRONG_DISTANCE]
    return np.select(conditions, causes, Cause.NONE), tests.t - tests.t_error


def _judge_unnamed_hits(rays: CapturedRays, rows: Array, reference: Tree) -> tuple[Array, Array]:
    """As `_judge_named_hits`, where the tracer gives only a t, or only says that something is in the way.

    The triangle that it hit is looked for with copies of the ray, each moved a rounding error to one side.
    """
    causes = np.full(len(rows), Cause.FALSE_HIT)
    clear_to = rays.t_min[rows]
    scene_size = np.linalg.norm(np.abs(reference.soup.box + reference.soup.origin).max(axis=0))
    speed = lengths(rays.directions[rows])
    error = np.nan_to_num(error_of_position(rays, lengths(rays.origins[rows]) + scene_size, speed), posinf=0)
    start = rays.t_min[rows]
    if rays.t is not None:
        start = np.where(rays.any_hit[rows], start, np.fmax(rays.t[rows], start))
    start = np.nan_to_num(np.maximum(start - 4 * error / speed, 0), posinf=0)

    small_nudges = np.vstack([np.eye(3), -np.eye(3)]) / 8
    for nudge in (np.zeros(3), *small_nudges, *8 * small_nudges):
        open_cases = np.flatnonzero(causes == Cause.FALSE_HIT)
        open_rows = rows[open_cases]
        origins = rays.origins[open_rows] + nudge * error[open_cases, None]
        for t_min in (rays.t_min[open_rows], start[open_cases]):
            if not len(open_rows):
                break
            found = reference.intersect(origins, rays.directions[open_rows], tmin=t_min, counts=True).triangle
            found_causes, found_t = _judge_named_hits(rays, open_rows, found, reference)
            explains = (found_causes == Cause.NONE) | (found_causes == Cause.SELF_HIT)
            explains &= causes[open_cases] != Cause.NONE
            causes[open_cases[explains]] = found_causes[explains]
            clear_to[open_cases[explains]] = found_t[explains]
    return causes, clear_to


def _first_sure_hits(rays: CapturedRays, rows: Array, clear_to: Array, reference: Tree, truth: Hits) -> Array:
    """For each ray, the first triangle that it surely hits before `clear_to`. Grazing hits are passed over."""
    lost = np.full(len(rows), NO_TRIANGLE, np.int32)
    searching = np.arange(len(rows))
    triangle = truth.triangle[rows]
    t = truth.t[rows]
    for _ in range(MOST_GRAZES):
        in_front = t < clear_to[searching]
        searching = searching[in_front]
        triangle = triangle[in_front]
        t = t[in_front]

        tests = tests_of(rays, rows[searching], triangle, reference)
        is_sure = tests.surely_inside & (t - tests.t_error > rays.t_min[rows[searching]])
        is_sure &= t + tests.t_error < clear_to[searching]
        lost[searching[is_sure]] = triangle[is_sure]

        searching = searching[~is_sure]
        if not len(searching):
            break
        t_past = t[~is_sure] * (1 + STEP_PAST) + tests.position_error[~is_sure] * STEP_PAST
        which = rows[searching]
        hits = reference.intersect(rays.origins[which], rays.directions[which], tmin=t_past, counts=True)
        triangle = hits.triangle
        t = hits.t
    return lost
