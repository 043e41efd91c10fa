"""Generates the scenes of the built-in tours, in assets/tours.

python assets/make_tours.py
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from glb_writer import GlbWriter
from shapes import Shape, Triple, ball, join, lathe, sheet, surface

from viewer.base.arrays import BOX_FACES, Array, box_corners, unit
from viewer.base.srgb import to_linear
from viewer.rendering.hud.colormaps import from_hex

#: After Okabe and Ito, whose colours stay apart for colour-blind eyes.
ORANGE, SKY, GREEN, YELLOW, BLUE, RED, PINK = "f0a000", "56b4e9", "10b084", "f0e442", "2080e0", "e8501a", "dd88b5"
GOLD, CLAY = "f7cf2a", "d8d2c6"


class Props(GlbWriter):
    def put(
        self, name: str, shape: Shape, code: str, alpha: float = 1.0, smooth: bool = False, lit: bool = True
    ) -> None:
        pbr = {
            "baseColorFactor": [*to_linear(from_hex(code)).round(4), alpha],
            "metallicFactor": 0,
            "roughnessFactor": 0.7,
        }
        kind = ({"alphaMode": "BLEND"} if alpha < 1 else {}) | (
            {} if lit else {"extensions": {"KHR_materials_unlit": {}}}
        )
        if not lit:
            self.json["extensionsUsed"] = ["KHR_materials_unlit"]
        material = self.add("materials", name=name, pbrMetallicRoughness=pbr, doubleSided=True, **kind)
        attributes = {"POSITION": self.accessor(shape.points)} | (
            {"NORMAL": self.accessor(shape.normals)} if smooth else {}
        )
        indices = self.accessor(shape.faces.ravel(), "uint16")
        primitive = {"attributes": attributes, "indices": indices, "material": material}
        self.node(name=name, mesh=self.add("meshes", name=name, primitives=[primitive]))

    def rule_floor(self, low: tuple[float, float], high: tuple[float, float], cells: tuple[int, int]) -> None:
        """A grid of lines, which no tree holds."""
        xs, zs = map(np.linspace, low, high, np.add(cells, 1))
        ends = [(x, 0, z) for x in xs for z in zs[[0, -1]]] + [(x, 0, z) for z in zs for x in xs[[0, -1]]]
        material = self.add("materials", name="Floor", pbrMetallicRoughness={"baseColorFactor": [0.12, 0.13, 0.16, 1]})
        lines = {"attributes": {"POSITION": self.accessor(ends)}, "mode": 1, "material": material}
        self.node(name="Floor", mesh=self.add("meshes", name="Floor", primitives=[lines]))


def box(low: Triple, high: Triple) -> Shape:
    return join([sheet(*corners) for corners in box_corners(np.array([low, high], float))[BOX_FACES]])


def welded(shape: Shape) -> Shape:
    """With one vertex at each place, numbered in the order of first use."""
    _, first, same = np.unique(shape.points.round(5) + 0.0, axis=0, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return Shape(shape.points[first[order]], shape.normals[first[order]], np.argsort(order)[same.ravel()][shape.faces])


PANE_COLORS = {"Red": RED, "Gold": GOLD, "Blue": BLUE}


def slats() -> dict[str, Shape]:
    """Three slats round a triangle. Each rises along its length, so it lies under one neighbour and over the other."""
    slat = sheet((-2.9, -1.42, -0.75), (2.9, -1.42, 0.75), (2.9, -0.48, 0.75), (-2.9, -0.48, -0.75))
    return {name: slat.placed(turn=(0, 0, 120 * number)) for number, name in enumerate(PANE_COLORS)}


def panes() -> Props:
    file = Props()
    for name, slat in slats().items():
        file.put(name, slat, PANE_COLORS[name], alpha=0.88, lit=False)
    return file


def clipped(polygon: Shape, point: Array, normal: Array) -> Shape:
    """The part of a convex polygon that is in front of a plane."""
    corners = []
    for start, end in zip(polygon.points, np.roll(polygon.points, -1, axis=0), strict=True):
        start_distance = (start - point) @ normal
        end_distance = (end - point) @ normal
        if start_distance > 0:
            corners.append(start)
        if start_distance * end_distance < 0:
            corners.append(start + (end - start) * start_distance / (start_distance - end_distance))
    return sheet(*corners)


def pieces() -> Props:
    """The panes after the red one's plane has cut the others. Each piece is a node, so that it can be pulled away."""
    file = Props()
    others = slats()
    red = others.pop("Red")
    file.put("Red", red, RED, alpha=0.88, lit=False)
    for name, slat in others.items():
        for side, sign in (("behind", -1), ("in front", 1)):
            piece = clipped(slat, red.points[0], sign * red.normals[0])
            file.put(f"{name} {side}", piece, PANE_COLORS[name], alpha=0.88, lit=False)
    return file


def sheets() -> Props:
    """Two scenes: three sheets of glass one behind another, and two that cross."""
    file = Props()
    square = sheet((-1.5, -1.5, 0), (1.5, -1.5, 0), (1.5, 1.5, 0), (-1.5, 1.5, 0))
    for place, (name, code) in enumerate(PANE_COLORS.items()):
        at = (1.1 * (place - 1), 0.5 * (place - 1), 1.5 * (1 - place))
        file.put(name, square.placed(at), code, alpha=0.7, lit=False)
    file.put("Crossing red", square.placed((0, 0.3, 0.02), (0, 35, 0), (1.7, 1, 1)), RED, alpha=0.8, lit=False)
    file.put("Crossing blue", square.placed((0, -0.3, 0), (0, -35, 0), (1.7, 1, 1)), BLUE, alpha=0.8, lit=False)
    file.json["scenes"] = [{"name": "apart", "nodes": [0, 1, 2]}, {"name": "crossing", "nodes": [3, 4]}]
    return file


def lock_of_hair(rng: np.random.Generator) -> Shape:
    """A strip of six cards, which starts near the crown of a unit head, follows it down, and then hangs."""
    along = np.linspace(0, 1, 7)
    bearing = np.radians(rng.uniform(50, 310)) + rng.normal(0, 0.3) * along  # the face is left free
    from_crown = np.minimum(rng.uniform(0.02, 0.6) + 2.6 * along, np.pi / 2)
    radius = rng.uniform(1.06, 1.2) + rng.uniform(0, 0.3) * along**2
    height = radius * np.cos(from_crown) - rng.uniform(2.4, 3.6) * np.maximum(along - 0.5, 0)
    outwards = np.stack([np.sin(bearing), 0 * along, np.cos(bearing)], axis=1)
    spine = outwards * (radius * np.sin(from_crown))[:, None] + height[:, None] * (0, 1, 0)
    across = unit(np.cross(outwards, (0, 1, 0)) + rng.normal(0, 0.5) * outwards)
    half_width = (0.06 - 0.05 * along**2)[:, None]
    return surface(np.stack([spine - across * half_width, spine + across * half_width], axis=1))


def hair() -> Props:
    """A head with 400 translucent locks in four shades, which pass through one another."""
    file = Props()
    rng = np.random.default_rng(1)
    file.put("Head", ball(1.0, 24), CLAY, smooth=True)
    for name, code in {"Dark": "5a2410", "Auburn": "b8481a", "Copper": "f08a2a", "Fair": "ffe09a"}.items():
        locks = join([lock_of_hair(rng) for _ in range(100)])
        file.put(name, locks, code, alpha=0.55, lit=False)
    return file


#: From one end to the other, as (x, z). Seen from above, a wall's front is on its right.
WALLS = {
    "A": ((-1.6, 0), (1.6, 0), ORANGE),
    "B": ((-3.6, 2.2), (-1.2, 2.2), SKY),
    "C": ((0.4, 3.6), (3.6, 1.0), GREEN),
    "D": ((-2.8, -1.0), (-1.2, -3.2), PINK),
    "E": ((0.8, -1.3), (3.4, -2.9), YELLOW),
}


def walls() -> Props:
    file = Props()
    for name, ((x0, z0), (x1, z1), code) in WALLS.items():
        # Each wall has its origin at the middle of its foot, which is where its axes and its name are drawn.
        x, z = (x1 - x0) / 2, (z1 - z0) / 2
        file.put(name, sheet((-x, 0, -z), (x, 0, z), (x, 1.5, z), (-x, 1.5, -z)), code)
        file.json["nodes"][-1]["translation"] = [(x0 + x1) / 2, 0, (z0 + z1) / 2]
    file.rule_floor((-4, -4), (4, 4), (4, 4))
    return file


def boxes() -> Props:
    """Rectangles (x low, x high, y low, y high) stood up as blocks. Seen from above, y runs up the picture."""
    file, rectangles = Props(), ((4, 10, 4, 16), (10, 24, 4, 9), (7, 19, 23, 27), (22, 28, 13, 24))
    for name, code, (left, right, low, high) in zip("PQRS", (RED, CLAY, PINK, GREEN), rectangles, strict=True):
        file.put(name, box((left, 0, -high), (right, 3, -low)), code)
    file.rule_floor((4, -27), (28, -4), (1, 1))
    return file


def gem() -> Shape:
    """An icosahedron, from the three golden rectangles."""
    golden = (1 + 5**0.5) / 2
    points = np.array([np.roll((0, a, b * golden), turn) for turn in range(3) for a in (-1, 1) for b in (-1, 1)])
    near = np.isclose(np.linalg.norm(points[:, None] - points, axis=2), 2)
    faces = np.argwhere(near[:, :, None] & near[:, None] & near)
    faces = faces[(faces[:, 0] < faces[:, 1:].min(axis=1)) & (np.linalg.det(points[faces]) > 0)]
    return Shape(unit(points), unit(points), faces)


def still_life() -> Props:
    """A few plain solids with room between them, few enough that a ray's steps can be followed."""
    file, cone = Props(), lathe([(0, 0), (1, 0), (0, 2)], 6)
    cube = box((-1, 0, -1), (1, 2, 1))
    solids = (
        (gem().placed((0, 0.85, 0)), (-4.6, 0, 1.9), 1.0, ORANGE),
        (cube, (-4.2, 0, -2.0), 0.8, SKY),
        (cone, (-1.6, 0, -0.9), 1.1, GREEN),
        (cube, (-1.2, 0, 2.5), 0.55, PINK),
        (gem().placed((0, 0.85, 0)), (1.7, 0, -2.3), 0.9, YELLOW),
        (cone, (1.9, 0, 2.2), 0.9, BLUE),
        (gem().placed((0, 0.85, 0)), (4.5, 0, -0.4), 1.25, RED),
        (cube, (4.9, 0, 2.7), 0.5, CLAY),
    )
    for number, (shape, at, size, code) in enumerate(solids):
        file.put(f"Solid {number + 1}", shape.placed(at, (0, 25 + 40 * number, 0), (size,) * 3), code)
    file.rule_floor((-6, -4), (6, 4), (6, 4))
    return file


def torus(around: int, across: int) -> Shape:
    angle = np.linspace(0, 2 * np.pi, across + 1)
    return welded(lathe(np.stack([2 + 0.85 * np.cos(angle), 0.85 * np.sin(angle)], axis=1), around))


def band(half_twists: int) -> Shape:
    turn, width = np.linspace(0, 2 * np.pi, 41)[:, None], np.linspace(-0.7, 0.7, 4)
    radius, height = 2 + width * np.sin(turn * half_twists / 2), width * np.cos(turn * half_twists / 2)
    return welded(surface(np.stack([radius * np.sin(turn), height, radius * np.cos(turn)], axis=-1)))


def meshes() -> Props:
    """One to each of the file's scenes."""
    file = Props()
    shapes = {"gem": gem().placed(scale=(2, 2, 2)), "torus": torus(24, 12), "ring": band(0), "mobius": band(1)}
    for name, shape in shapes.items():
        file.put(name, shape, CLAY)
    file.json["scenes"] = [{"name": name, "nodes": [number]} for number, name in enumerate(shapes)]
    return file


SCENES = (panes, pieces, walls, boxes, still_life, meshes, sheets, hair)


def file_name(make: Callable[[], Props]) -> str:
    return f"{make.__name__.replace('_', '-')}.glb"


if __name__ == "__main__":
    for make in SCENES:
        make().save(Path(__file__).with_name("tours") / file_name(make))
