"""The order of the triangles, and the cache that is simulated for it."""

from imgui_bundle import imgui

from viewer.render.mesh_settings import ORDER_NAMES
from viewer.ui import widgets
from viewer.ui.bench import Bench
from viewer.ui.panels.mesh import scrubber


def draw(bench: Bench) -> None:
    session = bench.session
    scrubber.draw(session, "triangle")
    widgets.dropdown(session, "Order", "triangle_order", ORDER_NAMES)
    widgets.explain("The best is Tipsify's, or the file's where that misses less.")
    widgets.label("Cache")
    widgets.buttons(session, "cache_model", {"fifo": "FIFO", "lru": "LRU"})
    changed, size = imgui.slider_int(widgets.label("Size"), session.state.mesh.cache_size, 3, 64, "%d vertices")
    widgets.explain("Ctrl-click to type any size.")
    if changed:
        session.edit(cache_size=size)
    if curves := session.document.geometry.explainer.plotted:
        imgui.separator()
        at = curves.sizes.tolist().index(curves.size)
        rows = [
            (ORDER_NAMES[order], f"{acmr[at]:.3f}", f"{curves.atvr[order][at]:.3f}")
            for order, acmr in curves.acmr.items()
        ]
        widgets.table("orders", [("", "ACMR", "ATVR"), *rows])
    imgui.separator()
    widgets.note("The order is the real index buffer's; the cache is simulated. Select a node to study it alone.")
