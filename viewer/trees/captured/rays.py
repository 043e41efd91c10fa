"""Rays that were captured from another tracer, with the hits and costs that it reported. Nothing here imports Numba."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.trees.records import NO_TRIANGLE

MAX_RAYS = 50_000_000
#: Pixel coordinates must be below this.
MAX_PIXEL = 8192
#: Tracers write a miss as a huge t, such as 1e30 or FLT_MAX, as often as they write infinity.
HUGE_T = 0.99e30
#: -1 as an unsigned 32-bit number, which is how Embree and most C code mark a miss.
UNSIGNED_MISS = 2**32 - 1
KEYS = ("origins", "directions", "tmin", "tmax", "any_hit", "pixel", "label", "triangle", "instance", "t", "cost")


class Rounding(NamedTuple):
    """How far the numbers may be from those that the tracer used, because they were printed with too few digits."""

    relative: float = 0.0
    absolute: float = 0.0


EXACT = Rounding()


class RayQuery(NamedTuple):
    """One ray, and what is asked of it."""

    origin: tuple[float, ...]
    direction: tuple[float, ...]
    t_min: float = 0.0
    t_max: float = math.inf
    any_hit: bool = False


@dataclass(frozen=True, eq=False)
class CapturedRays:
    """Each array has an entry for each ray. Those that the tracer did not give are None."""

    origins: Array
    directions: Array
    t_min: Array
    t_max: Array
    any_hit: Array
    pixel: Array | None  # x and y, from the top left
    label: Array | None
    triangle: Array | None  # NO_TRIANGLE for a miss
    instance: Array | None
    t: Array | None  # infinity for a miss
    cost: Array | None
    rounding: Rounding = EXACT

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def reported_hit(self) -> Array | None:
        """Whether the tracer hit anything with each ray, or None if it did not say."""
        if self.triangle is not None:
            return self.triangle >= 0
        return None if self.t is None else np.isfinite(self.t)

    def query(self, row: int) -> RayQuery:
        return RayQuery(
            origin=tuple(self.origins[row].tolist()),
            direction=tuple(self.directions[row].tolist()),
            t_min=float(self.t_min[row]),
            t_max=float(self.t_max[row]),
            any_hit=bool(self.any_hit[row]),
        )

    @classmethod
    def of(cls, tables: Mapping[str, Any], rounding: Rounding = EXACT) -> "CapturedRays":
        """Check the arrays under the names in `KEYS`. The rays may have any shape, such as that of a picture."""
        origins, directions, shape = _origins_and_directions(tables)

        def column(key: str, *tail: int) -> Array | None:
            return _per_ray(key, _numbers(key, tables[key]), shape, tail) if key in tables else None

        t_min = _per_ray("tmin", _numbers("tmin", tables.get("tmin", 0.0)), shape)
        t_max = _per_ray("tmax", _numbers("tmax", tables.get("tmax", np.inf)), shape)
        any_hit = _per_ray("any_hit", _numbers("any_hit", tables.get("any_hit", 0)), shape) != 0
        _require("tmin", t_min, (t_min >= 0) & (t_min < np.inf), "zero or more")
        _require("tmax", t_max, ~np.isnan(t_max), "a number")
        t_max = np.maximum(t_max, 0)

        triangle = _indices("triangle", column("triangle"))
        t = column("t")
        if t is not None:
            # Without a triangle to tell them apart, a t that is negative or has stayed at tmax is a miss.
            is_miss = triangle < 0 if triangle is not None else (t < 0) | (t >= np.minimum(t_max, HUGE_T))
            t = np.where(is_miss, np.inf, t)

        cost = column("cost")
        if cost is not None:
            _require("cost", cost, (cost >= 0) & (cost < np.inf), "zero or more")
        pixel = column("pixel", 2)
        if pixel is not None:
            in_range = (pixel.min(axis=1) >= 0) & (pixel.max(axis=1) < MAX_PIXEL)
            _require("pixel", pixel, in_range, f"from 0 to {MAX_PIXEL - 1}")
            pixel = pixel.astype(np.int32)
        label = _per_ray("label", np.asarray(tables["label"]), shape) if "label" in tables else None
        instance = _indices("instance", column("instance"))
        return cls(origins, directions, t_min, t_max, any_hit, pixel, label, triangle, instance, t, cost, rounding)


def _origins_and_directions(tables: Mapping[str, Any]) -> tuple[Array, Array, tuple[int, ...]]:
    """Both as (n, 3), and the shape that the rays came in. Either may be a single vector that all rays share."""
    vectors = {}
    for key in ("origins", "directions"):
        if key not in tables:
            raise SapwoodError(f"rays need `{key}`, and there is only: {', '.join(list(tables)[:12]) or 'nothing'}")
        vectors[key] = _numbers(key, tables[key])
        if vectors[key].shape[-1:] != (3,):
            raise SapwoodError(f"`{key}` must have the shape (n, 3), not {vectors[key].shape}")
    shape = max(vectors.values(), key=lambda each: (each.size != 3, each.ndim)).shape[:-1]
    if not 0 < math.prod(shape) <= MAX_RAYS:
        raise SapwoodError(f"there must be from 1 to {MAX_RAYS:,} rays, not {math.prod(shape):,}")
    origins, directions = (_per_ray(key, values, shape, (3,)) for key, values in vectors.items())
    return origins, directions, shape


def _numbers(key: str, given: Any) -> Array:
    try:
        if np.iscomplexobj(given):
            raise TypeError("complex numbers")
        with np.errstate(invalid="ignore"):  # memory that was never written may hold signalling NaNs
            return np.asarray(given, float)
    except (TypeError, ValueError):
        raise SapwoodError(f"`{key}` must hold numbers") from None


def _per_ray(key: str, values: Array, shape: tuple[int, ...], tail: tuple[int, ...] = ()) -> Array:
    """An entry of the shape `tail` for each ray, from one for each or from one for all."""
    count = math.prod(shape)
    entry_size = math.prod(tail)
    has_entries = not tail or values.shape[-1:] == tail
    if not has_entries or values.size not in (entry_size, count * entry_size):
        raise SapwoodError(f"`{key}` must have the shape {(*shape, *tail)}, to match the rays, not {values.shape}")
    return np.ascontiguousarray(np.broadcast_to(values.reshape(-1, *tail), (count, *tail)))


def _indices(key: str, values: Array | None) -> Array | None:
    if values is None:
        return None
    _require(key, values, np.isfinite(values) & (values == np.floor(values)), "a whole number")
    return np.where((values < 0) | (values >= UNSIGNED_MISS), NO_TRIANGLE, values).astype(np.int64)


def _require(key: str, values: Array, is_sound: Array, wanted: str) -> None:
    if not is_sound.all():
        row = int(np.argmin(is_sound))
        raise SapwoodError(f"`{key}` must be {wanted}, and ray {row} has {values[row].tolist()}")
