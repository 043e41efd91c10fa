"""Splitting a convex polygon in the plane. It uses plain floats, which for a few corners are quicker than NumPy."""

Point = tuple[float, float]


def split_polygon(corners: list[Point], distances: list[float], thickness: float) -> tuple[list[Point], list[Point]]:
    """The parts of a convex polygon behind a line and in front of it, by Sutherland-Hodgman clipping.

    `distances` are those of the corners from the line. A corner within `thickness` of it goes to both parts.
    """
    if min(distances, default=0) >= -thickness:
        return [], corners
    if max(distances) <= thickness:
        return corners, []

    behind = []
    in_front = []
    for number, (x, y) in enumerate(corners):
        before = distances[number - 1]
        here = distances[number]
        if before < -thickness < thickness < here or here < -thickness < thickness < before:
            last_x, last_y = corners[number - 1]
            share = before / (before - here)
            crossing = last_x + (x - last_x) * share, last_y + (y - last_y) * share
            behind.append(crossing)
            in_front.append(crossing)
        if here <= thickness:
            behind.append((x, y))
        if here >= -thickness:
            in_front.append((x, y))
    return behind, in_front
