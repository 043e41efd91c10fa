"""A ray in words, from what `RayCheck.describe` gives. The window and the command line share these."""

from typing import Any


def reported_hit(ray: dict[str, Any]) -> str:
    if "triangle" not in ray and "t" not in ray:
        return "not given"
    words = _hit(ray.get("triangle"), ray.get("t"))
    return f"instance {ray['instance']}, {words}" if ray.get("instance", -1) >= 0 and words != "no hit" else words


def true_hit(ray: dict[str, Any]) -> str:
    words = _hit(ray["true_triangle"], ray["true_t"])
    return f"instance {ray['true_instance']}, {words}" if "true_instance" in ray else words


def hits_in_words(ray: dict[str, Any]) -> str:
    return f"yours is {reported_hit(ray)}; the true one is {true_hit(ray)}"


def cost_in_words(ray: dict[str, Any]) -> str:
    work = f"{ray['work']:,} nodes and triangles"
    return f"cost {ray['cost']:,.10g}; in Sapwood, {work}" if "cost" in ray else work


def _hit(triangle: int | None, t: float | None) -> str:
    if triangle is None:
        return "no hit" if t is None else f"t = {t:.6g}"
    if triangle < 0:
        return "no hit"
    return f"triangle {triangle}" if t is None else f"triangle {triangle} at t = {t:.6g}"
