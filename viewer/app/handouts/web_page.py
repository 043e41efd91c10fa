"""A tour as one HTML file that needs no network.

Each moment of a step is a stack of SVG layers: the picture, and over it the legends, diagrams and text. A layer is
stored once, however many moments share it. The script that plays them is in `page.html`.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from viewer.app.figures.figure import flat_layers, picture_below_flat_layers
from viewer.app.figures.svg import SvgWriter
from viewer.app.output import headless
from viewer.app.tours.tour import Step
from viewer.app.tours.video import Film
from viewer.base.files import atomic_write
from viewer.base.threads import pool

TEMPLATE = Path(__file__).with_name("page.html")
MAX_MOMENTS = 120  # of one step


def write_html(film: Film, path: Path, fps: float, with_notes: bool, report_progress: Callable[[float], None]) -> None:
    writer = SvgWriter(lossy=True)
    layer_numbers: dict[str, int] = {}  # by the layer's SVG

    steps: list[dict[str, object]] = []
    for number in film.numbers:
        step = film.tour.steps[number]
        clocks = _clocks(step, fps)
        moments: list[list[int]] = []
        with film.tour.blaming(number):
            for layers in _layers(film, step, clocks, writer):
                moments.append([layer_numbers.setdefault(layer, len(layer_numbers)) for layer in layers])
                report_progress((len(steps) + len(moments) / len(clocks)) / len(film.numbers))
        still = round(step.still * (len(moments) - 1))
        seconds = step.clock_at(1) - step.clock_at(0)
        steps.append(
            {"moments": moments, "still": still, "seconds": seconds, "notes": step.notes if with_notes else ""}
        )

    page = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(path.stem),
        width=film.size[0],
        height=film.size[1],
        fonts=writer.font_faces(),
        layers="\n".join(f"<svg>{layer}</svg>" for layer in layer_numbers),
        steps=json.dumps(steps).replace("<", "\\u003c"),  # so that no text can end the script element
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def _layers(film: Film, step: Step, clocks: Iterable[float], writer: SvgWriter) -> Iterator[list[str]]:
    """The SVG of each layer at each moment. A picture is encoded on another thread while the next one is drawn."""
    waiting = []
    for clock in clocks:
        frame = film.frame_at(step, clock)
        with headless.headless_renderer() as renderer:
            picture = pool.submit(writer.element, picture_below_flat_layers(renderer, frame))
        waiting.append((picture, [writer.element(layer) for layer in flat_layers(frame)]))
        if len(waiting) > 1:
            picture, flat = waiting.pop(0)
            yield [picture.result(), *flat]
    for picture, flat in waiting:
        yield [picture.result(), *flat]


def _clocks(step: Step, fps: float) -> list[float]:
    """Evenly spaced through the step's sweeps."""
    if not step.moves:
        return [step.still_clock]
    count = round((step.clock_at(1) - step.clock_at(0)) * fps) + 1
    if step.stops and not (step.orbit or step.play):
        count = step.stops
    return [step.clock_at(share) for share in np.linspace(0, 1, min(max(count, 2), MAX_MOMENTS)).tolist()]
