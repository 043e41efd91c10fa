"""The order of the triangles, and the cache that is simulated for it."""

from imgui_bundle import imgui

from viewer.settings.mesh import ORDER_NAMES
from viewer.ui.context import UiContext
from viewer.ui.panels.mesh import scrubber
from viewer.ui.widgets import controls
from viewer.ui.widgets.sliders import slider_int


def draw(context: UiContext) -> None:
    session = context.session
    scrubber.draw(session, "triangle")
    controls.dropdown(
        session,
        "Order",
        "triangle_order",
        ORDER_NAMES,
        "The order of the triangles. The best is Tipsify's, or the file's where that misses less.",
    )
    controls.label("Cache")
    controls.buttons(session, "cache_model", {"fifo": "FIFO", "lru": "LRU"})
    changed, size = slider_int(controls.label("Size"), session.state.mesh.cache_size, 3, 64, "%d vertices")
    controls.explain("How many vertices the simulated cache holds. Ctrl-click to type any size.")
    if changed:
        session.edit(cache_size=size)
    if curves := session.view.mesh.curves:
        imgui.separator()
        at = curves.sizes.tolist().index(curves.size)
        rows = [
            (ORDER_NAMES[order], f"{acmr[at]:.3f}", f"{curves.atvr[order][at]:.3f}")
            for order, acmr in curves.acmr.items()
        ]
        controls.table("orders", [("", "ACMR", "ATVR"), *rows])
        controls.note("ACMR is how many vertices are shaded for each triangle. Lower is better.")
        controls.note("ATVR is how many times each vertex is shaded. 1 is perfect.")
    imgui.separator()
    controls.note("The order is the real index buffer's; the cache is simulated. Select a node to see it alone.")
