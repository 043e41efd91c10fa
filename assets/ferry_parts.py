"""The demo's models. Each is a list of shapes with the names of their materials. The bow points along +X."""

import numpy as np
from shapes import Shape, ball, block, drum, lathe, ring, sheet, surface, tube

from viewer.base.arrays import Array

Model = list[tuple[str, Shape]]

DECK, STERN, BOW, HALF_BEAM = 1.25, -7.0, 7.6, 2.5
SEA_RADIUS = 10.2
CABIN_LENGTH, CABIN_WIDTH, CABIN_HEIGHT = 5.6, 3.5, 1.65


def deck_edge(count: int = 48) -> Array:
    """The starboard outline of the deck from the middle of the stern to the bow, (count, 3)."""
    angle = np.linspace(np.pi, 0, count)
    along = np.sign(np.cos(angle)) * np.abs(np.cos(angle)) ** np.where(np.cos(angle) < 0, 0.35, 0.8)
    x = (STERN + BOW) / 2 + along * (BOW - STERN) / 2
    breadth = np.where(along < 0, np.sin(angle).clip(0) ** 0.35, (1 - along.clip(0) ** 3.2) ** 0.72)
    return np.stack([x, np.full(count, DECK), HALF_BEAM * breadth], axis=1)


def _both_sides(material: str, shape: Shape) -> Model:
    return [(material, shape), (material, shape.placed(scale=(1, 1, -1)))]


def _outline(count: int) -> Array:
    """`deck_edge` with its points evenly spaced."""
    fine = deck_edge(2000)
    run = np.r_[0, np.cumsum(np.linalg.norm(np.diff(fine, axis=0), axis=1))]
    return np.stack([np.interp(np.linspace(0, run[-1], count), run, column) for column in fine.T], axis=1)


def hull() -> Model:
    edge, model = _outline(64), []
    for material, low, high, rows in (("red", -0.6, 0.22, 5), ("white", 0.22, 0.34, 2), ("navy", 0.34, DECK, 6)):
        y = np.linspace(low, high, rows)
        tuck = ((DECK - y) / (DECK + 0.6)) ** 2
        grid = edge[:, None] * np.stack([1 - 0.13 * tuck, 0 * y, 1 - 0.3 * tuck], axis=1)
        grid[..., 1] = y
        model += _both_sides(material, surface(grid))
    model += _both_sides("white", tube(edge, 0.1, 8))
    model += _both_sides("deck", surface(edge[:, None] * np.stack([[1] * 14, [1] * 14, np.linspace(1, 0, 14)], axis=1)))
    for x in np.arange(-5.2, 4.5, 1.15):
        porthole = ring(0.15, 0.035, 14).placed((x, 0.78, np.interp(x, edge[:, 0], edge[:, 2]) - 0.03), (90, 0, 0))
        model += _both_sides("brass", porthole)
        model += _both_sides("lamp", ball(0.14, 10).placed(porthole.points.mean(axis=0), scale=(1, 1, 0.15)))
    return model


def railings() -> Model:
    edge = _outline(61)[4:] * (0.985, 1, 0.95)
    model = _both_sides("teak", tube(edge + (0, 0.62, 0), 0.04)) + _both_sides(
        "white", tube(edge + (0, 0.33, 0), 0.018)
    )
    for foot in edge[::2]:
        model += _both_sides("white", tube([foot, foot + (0, 0.62, 0)], 0.024))
    for foot in edge[[12, 34]]:
        for quarter in range(8):
            arc = ring(0.24, 0.07, 3, (45 * quarter, 45 * quarter + 45)).placed(foot + (0, 0.4, 0.09), (90, 0, 0))
            model += _both_sides("white" if quarter % 2 else "orange", arc)
    return model


def cabin() -> Model:
    """Two rooms under one roof, with a doorway between them."""
    length, width, height = CABIN_LENGTH, CABIN_WIDTH, CABIN_HEIGHT
    model = [("white", block((length + 0.5, 0.14, width + 0.5), (0, height + 0.07, 0), 0.06, 0.25))]
    model += [("teak", block((length + 0.1, 0.03, width + 0.1), (0, height + 0.15, 0), 0.01, 0.2))]
    model += _both_sides("white", block((length, 0.55, 0.1), (0, 0.275, width / 2), step=0.28))
    for x in np.linspace(-length / 2, length / 2, 6):
        model += _both_sides("white", block((0.16, height, 0.14), (x, height / 2, width / 2)))
    model += [("white", block((0.1, 0.55, width), (length / 2, 0.275, 0)))]
    for x in (-length / 2, 0.56):
        model += _both_sides("white", block((0.1, height, 1.3), (x, height / 2, width / 2 - 0.65), step=0.3))
    return model


def cabin_windows() -> Model:
    x, z, top = CABIN_LENGTH / 2, CABIN_WIDTH / 2, CABIN_HEIGHT
    side = sheet((-x, 0.55, z), (x, 0.55, z), (x, top, z), (-x, top, z))
    return [*_both_sides("window", side), ("window", sheet((x, 0.55, z), (x, 0.55, -z), (x, top, -z), (x, top, z)))]


def saloon() -> Model:
    model: Model = [("carpet", block((3.1, 0.03, 3.2), (0, 0.015, 0), 0.01))]
    for x in (-1.1, 0, 1.1):
        model += _both_sides("orange", block((0.5, 0.16, 1.0), (x, 0.4, 1.05), 0.07))
        model += _both_sides("orange", block((0.13, 0.55, 1.0), (x - 0.24, 0.66, 1.05), 0.06))
        model += _both_sides("steel", drum(0.06, 0.35, 8).placed((x, 0, 1.05)))
    return model


def cafe() -> Model:
    table = lathe([(0, 0), (0.22, 0), (0.2, 0.04), (0.04, 0.08), (0.04, 0.62), (0.4, 0.66), (0.4, 0.7), (0, 0.7)], 18)
    model = _both_sides("teak", table.placed((0, 0, 0.95)))
    model += _both_sides("lamp", ball(0.1, 10).placed((0, 0.82, 0.95)))
    for x in (-0.65, 0.65):
        model += _both_sides("teal", drum(0.18, 0.42, 12).placed((x, 0, 0.95)))
    return model


def wheelhouse() -> Model:
    wall = [(1.0, 0), (1.05, 0.02), (1.05, 0.25), (1.05, 0.5), (0.97, 0.52), (0.97, 0)]
    roof = [(0, 1.2), (1.15, 1.2), (1.3, 1.22), (1.32, 1.3), (1.2, 1.36), (0.7, 1.46), (0, 1.5)]
    model = [("white", lathe(wall, 28)), ("navy", lathe(roof, 28)), ("window", lathe([(1.01, 0.5), (1.12, 1.2)], 8))]
    for angle in np.radians(np.arange(0, 360, 45)):
        way = np.array([np.sin(angle), 0, np.cos(angle)])
        model += [("white", tube([way * 1.01 + (0, 0.5, 0), way * 1.12 + (0, 1.22, 0)], 0.045))]
    model += [
        ("teak", ring(0.24, 0.03, 16).placed((0.4, 0.7, 0), (0, 0, 90))),
        ("brass", drum(0.07, 0.7, 8).placed((0.5, 0, 0))),
    ]
    model += [
        ("white", tube([(0, 1.45, 0), (0, 2.7, 0)], 0.04)),
        ("white", tube([(0, 2.25, -0.5), (0, 2.25, 0.5)], 0.025)),
    ]
    return [*model, ("lamp", ball(0.09, 10).placed((0, 2.75, 0)))]


def funnel() -> Model:
    bands = [("red", 0, 0.5), ("red", 0.5, 1.0), ("white", 1.0, 1.3), ("red", 1.3, 1.45), ("tyre", 1.45, 1.75)]
    parts = [(name, lathe([(0.62 - 0.06 * y, y) for y in (low, high)], 28)) for name, low, high in bands]
    parts += [("tyre", lathe([(0.515, 1.75), (0.42, 1.76), (0.4, 1.4), (0, 1.4)], 28)), ("brass", ring(0.62, 0.05, 28))]
    model = []
    for name, shape in parts:
        points = shape.points * (1.25, 1, 0.95)
        points[:, 0] -= 0.16 * points[:, 1]  # raked towards the stern
        model.append((name, shape._replace(points=points)))
    return model


def car(paint: str) -> Model:
    model = [
        (paint, block((2.3, 0.5, 1.1), (0, 0.47, 0), 0.21)),
        ("white", block((1.2, 0.09, 0.98), (-0.2, 1.12, 0), 0.04)),
    ]
    foot, head = np.array([(-0.92, 0.68, 0.46), (0.58, 0.68, 0.46)]), np.array([(-0.74, 1.1, 0.43), (0.3, 1.1, 0.43)])
    across = np.array((1, 1, -1))
    model += _both_sides("window", sheet(foot[0], foot[1], head[1], head[0]))
    for low, high, winding in zip(foot, head, (-1, 1), strict=True):
        model += [
            *_both_sides(paint, tube([low, high], 0.035)),
            ("window", sheet(*(low, low * across, high * across, high)[::winding])),
        ]
    for x in (-1.17, 1.17):
        model += [("steel", block((0.1, 0.1, 1.06), (x, 0.3, 0), 0.045))]
    model += _both_sides("lamp", ball(0.1, 10).placed((1.08, 0.55, 0.33)))
    model += _both_sides("red", ball(0.07, 8).placed((-1.11, 0.55, 0.36)))
    return model + _both_sides("teak", block((0.12, 0.34, 0.32), (-0.2, 0.8, 0.21), 0.05))


def wheel() -> Model:
    """Its axle runs along Z, with the hub cap towards +Z."""
    model = [("tyre", ring(0.18, 0.085, 20)), ("steel", ball(0.13, 12).placed((0, 0.03, 0), scale=(1, 0.5, 1)))]
    model += [
        ("white", tube([(-0.17, 0.08, 0), (0.17, 0.08, 0)], 0.016).placed(turn=(0, turn, 0))) for turn in (0, 60, 120)
    ]
    return [(name, shape.placed(turn=(90, 0, 0))) for name, shape in model]


def sail(number: int) -> Model:
    """One of three panes that pass through each other. No order of whole panes draws them rightly."""
    corners = np.array([(-1.55, 0.15, 0.3), (1.5, 0.55, 0.3), (1.15, 3.0, -0.3), (-0.75, 3.5, -0.3)])
    corners[:, 2] = 0.34 - 0.2 * corners[:, 1]
    model = [(("ruby", "amber", "azure")[number], sheet(*corners))]
    return model + [("brass", tube([corners[k - 1], corners[k]], 0.022)) for k in range(4)]


def bubbles() -> Model:
    """Glass smoke, each puff cutting the last."""
    puffs = [("azure", 0.34, (0, 0.25, 0)), ("ruby", 0.48, (-0.42, 0.7, 0.08)), ("amber", 0.62, (-1.1, 1.15, -0.1))]
    return [(name, ball(radius, 28).placed(at)) for name, radius, at in [*puffs, ("jade", 0.44, (-1.9, 1.45, 0.1))]]


def sea() -> Model:
    radius, angle = np.linspace(0, SEA_RADIUS, 56)[:, None], np.linspace(0, 2 * np.pi, 145)
    x, z = radius * np.sin(angle), radius * np.cos(angle)
    swell = 0.07 * np.sin(1.5 * x + 1.3 * np.sin(0.6 * z)) + 0.045 * np.sin(2.1 * z - 0.9 * x)
    water = surface(np.stack([x, swell * (1 - (radius / SEA_RADIUS) ** 8), z], axis=-1))
    rim = [
        (0, -0.9),
        (0.96, -0.9),
        (1.01, -0.85),
        (1.025, -0.6),
        (1.03, -0.1),
        (1.025, 0.06),
        (1.01, 0.1),
        (0.995, 0.0),
    ]
    return [("water", water), ("teak", lathe([(share * SEA_RADIUS, y) for share, y in rim], 96))]


def lighthouse() -> Model:
    rng, model = np.random.default_rng(4), []
    for at, size in [((0, 0, 0), 1.5), ((1.2, -0.1, 0.6), 0.9), ((-0.9, -0.1, 0.9), 0.8), ((0.4, -0.1, 1.5), 0.55)]:
        rock = ball(size, 18)
        lumps = np.sin(rock.points @ rng.normal(size=(3, 5)) * 1.7 / size).sum(axis=1, keepdims=True)
        model.append(("rock", rock._replace(points=rock.points * (1 + 0.06 * lumps)).placed(at, scale=(1, 0.55, 1))))
    for band in range(5):
        heights = np.linspace(0.6 + 0.7 * band, 1.3 + 0.7 * band, 3)
        model.append(("white" if band % 2 == 0 else "red", lathe([(0.85 - 0.085 * y, y) for y in heights], 24)))
    model += [("navy", drum(0.78, 0.12, 24).placed((0, 4.1, 0))), ("white", ring(0.74, 0.02).placed((0, 4.55, 0)))]
    model += [
        ("white", tube([(0.74, 4.2, 0), (0.74, 4.55, 0)], 0.018).placed(turn=(0, turn, 0)))
        for turn in range(0, 360, 30)
    ]
    model += [("amber", lathe([(0.45, 4.2), (0.45, 4.95)], 16)), ("lamp", ball(0.2).placed((0, 4.6, 0)))]
    return [*model, ("red", lathe([(0, 4.93), (0.58, 4.93), (0.56, 5.0), (0.25, 5.3), (0.05, 5.45), (0, 5.7)], 20))]


def buoy() -> Model:
    body = lathe([(0, -0.3), (0.42, -0.1), (0.45, 0.15), (0.3, 0.3), (0.16, 0.5), (0.07, 1.1), (0, 1.1)], 18)
    return [
        ("orange", body),
        ("white", ring(0.43, 0.06, 18).placed((0, 0.15, 0))),
        ("lamp", ball(0.11, 10).placed((0, 1.2, 0))),
    ]
