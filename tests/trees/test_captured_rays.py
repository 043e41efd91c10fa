"""A float32 tracer is written here in NumPy, with and without bugs, and its rays are checked."""

import numpy as np
import pytest

import viewer

F = np.float32


def terrain(side=12, offset=0.0):
    """Two bumpy sheets, one above the other, whose triangles share edges."""
    rng = np.random.default_rng(1)
    sheets = []
    for level in (0, 2):
        x, z = np.meshgrid(np.arange(side + 1), np.arange(side + 1))
        grid = np.stack([x, level + 0.5 * rng.random(x.shape), z], axis=-1)
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        sheets += [np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))]
    return (np.concatenate(sheets) * 0.37 + offset).astype(F)


def distances(triangles, origins, directions, cull=False):
    """Möller and Trumbore's test in float32, of every ray against every triangle. A miss is NaN."""
    edge1 = triangles[:, 1] - triangles[:, 0]
    edge2 = triangles[:, 2] - triangles[:, 0]
    with np.errstate(all="ignore"):
        p = np.cross(directions[:, None], edge2)
        inverse = F(1) / (edge1 * p).sum(axis=-1)
        s = origins[:, None] - triangles[:, 0]
        q = np.cross(s, edge1)
        u = (s * p).sum(axis=-1) * inverse
        v = (directions[:, None] * q).sum(axis=-1) * inverse
        inside = (u >= 0) & (v >= 0) & (u + v <= 1) & ((inverse > 0) | (not cull))
        return np.where(inside, (edge2 * q).sum(axis=-1) * inverse, F(np.nan))


def trace(triangles, origins, directions, tmin=0.0, tmax=np.inf, cull=False):
    ts = distances(triangles, origins, directions, cull)
    ts = np.where((ts > tmin) & (ts < tmax), ts, F(np.inf))
    t = ts.min(axis=1)
    triangle = np.where(t < np.inf, ts.argmin(axis=1), -1)
    return {"origins": origins, "directions": directions, "tmin": tmin, "tmax": tmax, "triangle": triangle, "t": t}


def aimed_at(triangles, weights, count=1500):
    """Rays from above the scene, each through a point of a triangle."""
    rng = np.random.default_rng(2)
    targets = np.einsum("k,nkj->nj", np.array(weights, F), triangles[rng.integers(len(triangles), size=count)])
    origins = (targets + rng.normal(size=(count, 3)) * (1, 0, 1) + (0, 3, 0)).astype(F)
    return origins, targets - origins


def bounced(triangles):
    """Rays that start on the surface, with no offset."""
    origins, directions = aimed_at(triangles, (0.3, 0.3, 0.4))
    points = origins + directions * trace(triangles, origins, directions)["t"][:, None]
    return points, np.random.default_rng(3).normal(size=points.shape).astype(F)


def causes(what, rays):
    return {group.cause: len(group.rows) for group in viewer.check_rays(what, rays).groups}


@pytest.mark.parametrize("offset", [0.0, 300.0])
@pytest.mark.parametrize("weights", [(0.5, 0.5, 0), (1, 0, 0)], ids=["edges", "vertices"])
@pytest.mark.parametrize("left_out", ["", "t", "triangle"])
def test_grazing_hits_are_not_disagreements(weights, offset, left_out):
    triangles = terrain(offset=offset)
    rays = trace(triangles, *aimed_at(triangles, weights))
    found = rays["triangle"]
    rays.pop(left_out, None)
    check = viewer.check_rays(triangles, rays)
    assert (found != check.truth.triangle).sum() > 20
    assert len(check.wrong) == 0


@pytest.mark.parametrize("weights", [(0.3, 0.3, 0.4), (0.5, 0.5, 0)])
def test_shadow_rays_that_end_on_a_surface_may_go_either_way(weights):
    triangles = terrain()
    rays = trace(triangles, *aimed_at(triangles, weights), tmax=1.0)
    flags = np.where(rays.pop("t") < np.inf, 0, -1)
    assert causes(triangles, rays | {"any_hit": True, "triangle": flags}) == {}


def test_a_shadow_ray_is_wrong_if_it_is_blocked_by_nothing_or_passes_through():
    rays = {"origins": [[2, 5, 2.1]] * 2, "directions": [[0, 1, 0], [0, -1, 0]], "any_hit": True, "triangle": [0, -1]}
    assert causes(terrain(), rays) == {"false_hit": 1, "missed_hit": 1}


def test_self_hits_are_found_unless_tmin_prevents_them():
    triangles = terrain()
    origins, directions = bounced(triangles)
    careless = trace(triangles, origins, directions)
    assert set(causes(triangles, careless)) == {"self_hit"}
    assert causes(triangles, trace(triangles, origins, directions, tmin=1e-3)) == {}
    ignored = causes(triangles, careless | {"tmin": 1e-3})
    assert set(ignored) == {"self_hit"} and ignored["self_hit"] >= 0.97 * (careless["t"] < 1e-3).sum()


def test_each_bug_in_a_traversal_has_its_cause():
    triangles = terrain()
    origins, directions = aimed_at(triangles, (0.3, 0.3, 0.4))
    right = trace(triangles, origins, directions)
    count = len(origins)
    assert causes(triangles, right) == {}
    assert causes(triangles, right | {"t": right["t"] * 1.01}) == {"wrong_distance": count}
    assert causes(triangles, right | {"triangle": right["triangle"] + 10**6}) == {"false_hit": count}
    assert causes(triangles, right | {"tmax": right["t"] * 0.9}) == {"outside_interval": count}
    assert causes(triangles, right | {"triangle": 2**32 - 1}) == {"missed_hit": count}

    ts = np.nan_to_num(distances(triangles, origins, directions), nan=-1)
    farthest = right | {"triangle": ts.argmax(axis=1), "t": ts.max(axis=1)}
    assert causes(triangles, farthest) == {"farther_hit": (farthest["triangle"] != right["triangle"]).sum()}

    mixed = triangles.copy()
    mixed[::2] = mixed[::2, ::-1]
    assert set(causes(mixed, trace(mixed, origins, directions, cull=True))) == {"back_face"}


def test_the_truth_does_not_come_from_the_broken_tree():
    triangles = terrain()
    tables = viewer.build("bvh", triangles).tables()
    tables = {key: tables[key].copy() for key in ("bounds", "children", "first", "count", "items")}
    tables["bounds"][tables["children"][0, 0], 1, 2] -= 1
    broken = viewer.Tree.from_arrays(triangles=triangles, **tables)
    origins, directions = aimed_at(triangles, (0.3, 0.3, 0.4))
    right = trace(triangles, origins, directions)
    hits = broken.intersect(origins, directions)
    lost = (hits.triangle != right["triangle"]).sum()
    assert lost > 20
    assert causes(broken, right) == {}
    assert causes(broken, right | {"triangle": hits.triangle, "t": hits.t}) == {"box": lost}


def trace_with_stack(tree, origin, direction, capacity):
    """The textbook's loop: take the nearer child, and push the other if there is room."""
    ts = distances(tree.triangles.astype(F), origin[None], direction[None])[0]
    slabs = (tree.boxes + tree.soup.origin - origin) / direction
    enter = np.maximum(slabs.min(axis=1).max(axis=1), 0)
    leave = slabs.max(axis=1).min(axis=1)
    nearest, t = -1, np.inf
    stack = [0]
    while stack:
        node = stack.pop()
        for triangle in tree.items[tree.first[node] :][: tree.count[node]]:
            if 0 < ts[triangle] < t:
                nearest, t = triangle, ts[triangle]
        met = [child for child in tree.children_of(node) if enter[child] <= min(leave[child], t)]
        met.sort(key=lambda child: -enter[child])
        stack += met if len(stack) < capacity else met[-1:]
    return nearest


def trace_unordered(tree, origin, direction, capacity):
    """The simplest loop: push both children if there is room, and test a box when it comes off."""
    ts = distances(tree.triangles.astype(F), origin[None], direction[None])[0]
    slabs = (tree.boxes + tree.soup.origin - origin) / direction
    is_met = slabs.min(axis=1).max(axis=1) <= slabs.max(axis=1).min(axis=1)
    hits = []
    stack = [0]
    while stack:
        node = stack.pop()
        if is_met[node]:
            hits += [each for each in tree.items[tree.first[node] :][: tree.count[node]] if ts[each] > 0]
            stack = (stack + tree.children_of(node))[:capacity]
    return min(hits, key=lambda each: ts[each], default=-1)


@pytest.mark.parametrize(("tracer", "capacity"), [(trace_with_stack, 5), (trace_unordered, 8)])
def test_a_stack_that_overflows_is_told_from_other_lost_hits(tracer, capacity):
    rng = np.random.default_rng(4)
    triangles = (rng.random((1500, 1, 3)) + 0.05 * rng.normal(size=(1500, 3, 3))).astype(F)
    tree = viewer.build("bvh", triangles)
    origins, directions = aimed_at(triangles, (0.3, 0.3, 0.4))
    rays = {"origins": origins, "directions": directions}
    found = [tracer(tree, *ray, capacity) for ray in zip(origins, directions, strict=True)]
    assert set(causes(tree, rays | {"triangle": found})) == {"stack"}

    dropped = trace(triangles, origins, directions)["triangle"]
    dropped[::20] = -1
    assert causes(tree, rays | {"triangle": dropped}) == {"missed_hit": 75}


def test_rays_that_are_not_finite_must_miss():
    rays = {"origins": [[np.nan, 0, 0], [1, 1, 1]] * 2, "directions": [[0, 1, 0], [0, 0, 0]] * 2}
    assert viewer.check_rays(terrain(), rays | {"triangle": [-1, -1, 3, 3]}).wrong.tolist() == [2, 3]


def test_the_costliest_come_first():
    rays = {"origins": np.zeros((4, 3)), "directions": [0, 1, 0], "cost": [3, 9, 1, 5]}
    report = viewer.check_rays(terrain(), rays).report()
    assert [ray["ray"] for ray in report["costliest"]] == [1, 3, 0, 2]
    assert (report["count"], report["checked"], report["wrong"]) == (4, 0, 0)


def test_a_hit_in_a_two_level_tree_names_its_instance():
    mesh = {"triangles": [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]], "bounds": [[0, 0, 0, 1, 1, 0]]}
    leaf = {"children": [[-1, -1]], "first": [0], "count": [1], "items": [0]}
    top = {"top_bounds": [[0, 0, -1, 1, 1, 0]], "top_children": [[-1, -1]], "top_first": [0], "top_count": [2]}
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[0, 2, 3] = -1
    tree = viewer.Tree.from_arrays(
        **mesh, **leaf, **top, top_items=[0, 1], instance_root=[0, 0], instance_matrix=matrices
    )
    rays = {"origins": [[0.2, 0.2, 1]] * 3, "directions": [0, 0, -1], "triangle": 0, "instance": [1, 0, 7]}
    groups = viewer.check_rays(tree, rays).groups
    assert {group.cause: group.rows.tolist() for group in groups} == {"farther_hit": [1], "false_hit": [2]}
    ray = viewer.check_rays(tree, rays).describe(1)
    assert (ray["true_instance"], ray["true_triangle"], ray["true_t"]) == (1, 0, 1.0)
