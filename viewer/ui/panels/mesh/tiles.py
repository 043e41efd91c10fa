"""The size of a tile, and what tiling gains on this machine."""

from dataclasses import dataclass

from imgui_bundle import ImVec2, imgui

from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls
from viewer.views.mesh.kernels import TILE_KERNELS


@dataclass
class _Trial:
    attempt: object = None


def draw(context: UiContext) -> None:
    session = context.session
    trial = context.memory(_Trial)
    tile = session.state.mesh.tile
    dimensions = 3 if session.state.mesh.explain == "bricks" else 2
    scrubber.draw(session, "cell")
    controls.label("Tile")
    controls.buttons(session, "tile", {1: "Rows", 2: "2", 4: "4", 8: "8"})
    imgui.separator()
    if imgui.button("Measure against row-major", ImVec2(-1, 0)):
        trial.attempt = object()
    controls.explain("Time reads from a tiled array against the same reads from one that is stored row by row.")
    if not trial.attempt:
        return

    def measure() -> dict[str, tuple[float, float]]:
        from viewer.base.locality import compare_with_row_major

        return compare_with_row_major(dimensions, tile)

    key = (trial.attempt, dimensions, tile)
    if times := session.ui_jobs.request("tiles", key, measure, "Measuring", kernels=TILE_KERNELS).value:
        rows = [
            (walk, f"{plain:.1f}", f"{tiled:.1f}", f"{plain / tiled:.1f}×") for walk, (plain, tiled) in times.items()
        ]
        controls.table("times", [("", "Rows", "Tiled", "Gain"), *rows])
        controls.note(
            f"Nanoseconds a cell, along lines through 64 MB in {dimensions}D. Chained reads wait for each other."
        )
