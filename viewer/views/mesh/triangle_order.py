"""The triangles in the order that the buffers have them: cache misses, the cache's contents, and strips."""

import math

import numpy as np

from viewer.base.arrays import Array
from viewer.mesh.cache_model import simulate
from viewer.rendering.debug_draw import line_shapes, polygon_shapes, rgba
from viewer.rendering.frame import FaceColors, FrameInputs
from viewer.rendering.geometry.batches import Batches
from viewer.rendering.hud import colormaps
from viewer.rendering.hud.legend import draw_legend, ramp
from viewer.scene.material import Image
from viewer.scene.pose import Pose
from viewer.settings.mesh import ORDER_NAMES, MeshSettings
from viewer.settings.view_state import ViewState
from viewer.views.mesh.lesson import BLUE, GREY, MARGIN, ORANGE, WHITE, Fact, Focus, Lesson, Picture, Style, ink
from viewer.views.mesh.merged_mesh import as_drawn

#: For a triangle with 0, 1, 2 or 3 misses.
MISS_COLORS = ("4f86c6", "b9d3dc", "ffb43c", "f0443c")
#: In a mesh with more triangles than `SEEN_WHOLE`, the camera frames only the `FOLLOWED` that were drawn last.
SEEN_WHOLE = 600
FOLLOWED = 24
# The card that shows the cache's slots.
SLOTS_IN_A_ROW = 8
SLOTS_SHOWN = 64
SLOT_WIDTH = 52.0
SLOT_HEIGHT = 26.0


class DrawingOrder(Lesson):
    """`settings` are those that the batches and the simulation were made for."""

    def __init__(self, batches: Batches, parts: Array, pose: Pose, settings: MeshSettings) -> None:
        self.settings = settings
        self.merged, starts_run = as_drawn(batches, parts, pose)
        self.cache = simulate(self.merged.faces, settings.cache_size, settings.cache_model)
        self._misses = self.cache.missed.sum(axis=1)
        self._runs = np.cumsum(starts_run)  # the number of each triangle's strip or fan, from 1
        if settings.explain == "strips":
            colors = colormaps.as_rgba(colormaps.distinct(np.arange(starts_run.sum() + 1)))[self._runs]
        elif settings.explain == "order":
            colors = colormaps.as_rgba(colormaps.sample(colormaps.DEPTH, np.linspace(0, 1, len(starts_run))))
        else:
            colors = np.array([(*ink(code), 255) for code in MISS_COLORS], np.uint8)[self._misses]
        self._colors = FaceColors(colors)

    def last_step(self, settings: MeshSettings) -> int:
        return len(self.merged.faces)

    def step(self, state: ViewState) -> int:
        return self.scrubbed(state.mesh, FOLLOWED if self.settings.explain == "cache" else len(self.merged.faces))

    def focus(self, pose: Pose, state: ViewState) -> Focus | None:
        return self._latest_triangles(pose, state) or self.merged.whole(pose)

    def picture(self, inputs: FrameInputs) -> Picture:
        style = Style.of(inputs)
        drawn = self.step(inputs.state)
        colors = self.merged.plain(style.surface("7c8799")) if self.settings.explain == "cache" else self._colors
        picture = self.merged.painted(inputs.pose, colors, drawn, self._latest_triangles(inputs.pose, inputs.state))
        if self.settings.explain == "cache":
            self._show_contents(picture, self.merged.points(inputs.pose), drawn, style)
        elif self.settings.explain == "strips":
            picture.cards.append(self._run_card(drawn, style))
        elif self.settings.explain == "order":
            scale = ramp(colormaps.DEPTH, 64)
            title = f"{ORDER_NAMES[self.settings.triangle_order]}: ACMR {self.cache.acmr:.2f}, simulated"
            picture.cards.append(draw_legend(title, scale, ((0, "drawn first"), (1, "last")), style.scale))
        else:
            picture.cards.append(self._miss_card(drawn, style))
        return picture

    def _latest_triangles(self, pose: Pose, state: ViewState) -> Focus | None:
        if self.settings.explain != "cache" or len(self.merged.faces) <= SEEN_WHOLE:
            return None
        end = max(self.step(state), FOLLOWED)
        return self.merged.close_up(pose, np.arange(end - FOLLOWED, end), 2.2)

    def _miss_card(self, drawn: int, style: Style) -> Image:
        shares = np.bincount(self._misses[:drawn], minlength=4) / max(drawn, 1)
        names = ("No miss", "1 miss", "2 misses", "3 misses")
        facts = [
            Fact(name, f"{share:.0%}", color) for name, share, color in zip(names, shares, MISS_COLORS, strict=True)
        ]
        title = f"{ORDER_NAMES[self.settings.triangle_order]}: ACMR {self.cache.acmr:.2f}, ATVR {self.cache.atvr:.2f}"
        return style.facts(title, facts, f"Simulated: {self.cache.model.upper()} cache of {self.cache.size:,}")

    def _run_card(self, drawn: int, style: Style) -> Image:
        name = self.settings.primitive
        runs = int(self._runs[drawn - 1]) if drawn else 0
        facts = [Fact("Triangles", drawn), Fact("Indices as a list", 3 * drawn)]
        if name == "triangles":
            return style.facts("A list of separate triangles", facts)
        facts += [Fact(f"Indices as {name}", drawn + 2 * runs), Fact("Restarts", runs)]
        return style.facts(f"{runs:,} {name} of {drawn / max(runs, 1):.1f} triangles", facts)

    def _show_contents(self, picture: Picture, points: Array, drawn: int, style: Style) -> None:
        """Put a dot on each cached vertex. Those of the latest triangle are blue for a hit and orange for a miss."""
        cached = self.cache.contents(drawn)[:SLOTS_SHOWN]
        colors = dict.fromkeys(cached, WHITE)
        latest_corners = []
        if drawn:
            latest_corners = self.cache.faces[drawn - 1].tolist()
            for vertex, missed in zip(latest_corners, self.cache.missed[drawn - 1], strict=True):
                colors[vertex] = ORANGE if missed else BLUE
            picture.shapes.append(polygon_shapes(points[latest_corners], np.array([3]), rgba(WHITE), 3.0, 0.35, 0.6))
        for vertex, color in colors.items():
            dot = points[[vertex]]
            size = 8.0 if color == WHITE else 13.0
            picture.shapes.append(line_shapes(dot, dot, rgba("11141a"), size + 3, 0.6))  # a dark rim
            picture.shapes.append(line_shapes(dot, dot, rgba(color), size, 0.6))
        picture.tags += [(points[vertex], style.tag(str(vertex), colors[vertex])) for vertex in latest_corners]
        picture.cards.append(self._contents_card(cached, colors, drawn, style))

    def _contents_card(self, cached: list[int], colors: dict[int, str], drawn: int, style: Style) -> Image:
        size = self.cache.size
        theme = style.colors
        slots = min(size, SLOTS_SHOWN)
        width = 2 * MARGIN + SLOTS_IN_A_ROW * SLOT_WIDTH
        bottom = 40 + math.ceil(slots / SLOTS_IN_A_ROW) * SLOT_HEIGHT
        which = f"the newest {SLOTS_SHOWN}" if size > SLOTS_SHOWN else "newest first"
        card = style.card((width, bottom + 52), f"Simulated {self.cache.model.upper()} cache of {size:,}, {which}")

        for slot in range(slots):
            row, column = divmod(slot, SLOTS_IN_A_ROW)
            left = MARGIN + column * SLOT_WIDTH
            top = 38 + row * SLOT_HEIGHT
            far_corner = (left + SLOT_WIDTH - 3, top + SLOT_HEIGHT - 3)
            if slot >= len(cached):
                card.box((left, top), far_corner, None, 4, theme.dim)
                continue
            color = colors[cached[slot]]
            card.box((left, top), far_corner, ink(GREY if color == WHITE else color), 4)
            middle = (left + SLOT_WIDTH / 2 - 1.5, top + SLOT_HEIGHT / 2 - 2.2)
            card.text(middle, str(cached[slot]), ink("11141a"), 12, "mm")

        misses = int(self._misses[:drawn].sum())
        card.text((MARGIN, bottom + 13), f"Triangle {drawn:,} of {len(self._misses):,}", theme.ink)
        card.text(
            (MARGIN, bottom + 34), f"{misses:,} misses so far, {misses / max(drawn, 1):.2f} a triangle", theme.dim
        )
        for row, (name, color) in enumerate((("hit", BLUE), ("miss", ORANGE))):
            card.disc((width - 58, bottom + 13 + 21 * row), 6, ink(color))
            card.text((width - 46, bottom + 13 + 21 * row), name, theme.dim)
        return card.image()
