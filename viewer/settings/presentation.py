"""The settings that prepare a picture for an audience: captions, labels, and lines that show on a projector."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from viewer.base.errors import SettingError
from viewer.base.text import check_characters, check_font
from viewer.settings.fields import Natural, always, doc
from viewer.settings.pins import parse_pins

#: A theme is short for a background. Legends, captions and lines follow how light that is.
THEMES = {"dark": "272c35", "light": "f7f8fa"}
SLIDE = (1600, 900)  # in points
MAGNIFICATION = 2.0

Text = Annotated[str, Meta(max_length=2000, pattern="^[^\x00\ud800-\udfff]*$")]


class PresentationSettings(Struct, frozen=True, forbid_unknown_fields=True):
    present: Annotated[bool, doc("Thick lines and large legends, in proportion to the picture.")] = False
    title: Annotated[Text, doc("The heading of the caption.", "TEXT", per_file=True)] = ""
    caption: Annotated[Text, doc("Text across the foot of the picture.", "TEXT", per_file=True)] = ""
    font: Annotated[str | None, doc("A TrueType or OpenType font for the caption.", "FILE", names_file=always)] = None
    labels: Annotated[Text, doc("Write the names of these nodes on them.", "NAME,NAME", per_file=True)] = ""
    alpha: Annotated[bool, doc("Leave the background of a saved picture transparent.")] = False

    # The side panel, and what is pinned to the scene
    code: Annotated[bool, doc("Show the code of the algorithm that is being stepped through, beside the scene.")] = (
        False
    )
    listing: Annotated[Text, doc("Code of your own, to show beside the scene.", "TEXT", per_file=True)] = ""
    language: Annotated[Text, doc("The language of the listing, such as c, glsl or text.", "NAME")] = "python"
    listing_lines: Annotated[
        tuple[Natural, Natural] | None,
        doc("Light these lines of the listing, counting from 1.", "A:B", per_file=True),
    ] = None
    formula: Annotated[Text, doc("LaTeX formulas to show beside the scene, one a line.", "LATEX", per_file=True)] = ""
    pins: Annotated[
        Text,
        doc("Labels and arrows in the scene, one a line: `PLACE: label` or `PLACE -> PLACE`.", "TEXT", per_file=True),
    ] = ""
    node_numbers: Annotated[bool, doc("Write the numbers of the tree's nodes on them.")] = False

    def __post_init__(self) -> None:
        parse_pins(self.pins)
        if self.font is not None:
            check_font(self.font)

    @property
    def has_side_panel(self) -> bool:
        return self.code or bool(self.listing.strip() or self.formula.strip())

    @property
    def magnification(self) -> float:
        """How much larger than usual lines and legends are drawn."""
        return MAGNIFICATION if self.present else 1.0

    def check_text(self) -> None:
        """Raise an error if any of the text has a character that cannot be drawn."""
        check_characters("title", self.title, self.font)
        check_characters("caption", self.caption, self.font)
        check_characters("listing", self.listing, None)
        check_characters("pins", self.pins, None)

    def scale(self, size: tuple[int, int], otherwise: float) -> float:
        """Pixels to a point. A presented picture looks the same at any size."""
        return slide_scale(size) if self.present else otherwise


def slide_scale(size: tuple[int, int]) -> float:
    """Pixels to a point, for the largest slide that fits in a picture."""
    return min(size[0] / SLIDE[0], size[1] / SLIDE[1])


def without_theme(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings with a `theme` spelled out as a background, unless they have one."""
    rest = dict(settings)
    if (theme := rest.pop("theme", None)) is not None:
        if not isinstance(theme, str) or theme not in THEMES:
            raise SettingError(f"theme cannot be {theme!r}: choose from {', '.join(THEMES)}")
        rest.setdefault("background", THEMES[theme])
    return rest
