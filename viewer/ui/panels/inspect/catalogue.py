"""What the lists and the inspector share: the scene's textures, their thumbnails, and the eye that hides a row."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.session import Session
from viewer.jobs.scheduler import Memo
from viewer.scene.material import Image, Material
from viewer.scene.model import Scene
from viewer.scene.visibility import Subset
from viewer.ui import theme
from viewer.ui.context import UiContext
from viewer.ui.panels.inspect import actions
from viewer.ui.widgets import controls, images
from viewer.ui.widgets.controls import em
from viewer.views.inspection.textures import Texture, fitted, list_textures

THUMBNAIL_PIXELS = 96
THUMBNAIL_SIDE = 2.6  # in em
EYE_WIDTH = 1.6  # in em


class Catalogue:
    """It is made once for a scene."""

    def __init__(self, materials: list[Material]) -> None:
        self.textures = list_textures(materials)
        self.numbers = {texture.image: number for number, texture in enumerate(self.textures)}
        self.thumbnails: dict[Image, Image] = {}
        self.last_asked = -1  # the frame in which a thumbnail was last asked for
        self.memo = Memo()  # for what the panels work out, which goes when the scene does

    def textures_of(self, material: Material) -> list[Texture]:
        return [self.textures[number] for number in {self.numbers[use.image] for use in material.textures.values()}]


@dataclass
class _Catalogues:
    """They go when their scene does, so that a closed file's images are freed."""

    by_scene: WeakKeyDictionary[Scene, Catalogue] = field(default_factory=WeakKeyDictionary)


def catalogue_of(context: UiContext) -> Catalogue:
    scene = context.session.document.scene
    by_scene = context.memory(_Catalogues).by_scene
    if scene not in by_scene:
        by_scene[scene] = Catalogue(scene.materials)
    return by_scene[scene]


def material_name(scene: Scene, number: int) -> str:
    return scene.materials[number].name or f"material {number}"


def in_words(name: str) -> str:
    """The name of a material's field or texture slot, as a label."""
    return "IOR" if name == "ior" else name.replace("_", " ").replace("color", "colour").capitalize()


def draw_texture_row(context: UiContext, key: object, number: int, title: str, detail: str) -> None:
    """A thumbnail beside two lines of text. A click enlarges the texture over the picture, or puts it away again."""
    session = context.session
    is_enlarged = session.state.inspection.texture == number
    side = em(THUMBNAIL_SIDE)
    corner = imgui.get_cursor_pos()
    if imgui.selectable(f"##texture {key}", is_enlarged, 0, ImVec2(0, side))[0]:
        session.edit(texture=None if is_enlarged else number)
    controls.explain(f"Texture {number}. Click to enlarge it, with the UVs over it.")

    if imgui.is_item_visible() and (thumbnail := _thumbnail(session, catalogue_of(context), number)):
        size = ImVec2(*thumbnail.size) * (side / THUMBNAIL_PIXELS)
        imgui.set_cursor_pos(corner + (ImVec2(side, side) - size) / 2)
        images.show(session, thumbnail, size)
    for line, (text, color) in enumerate([(title, theme.TEXT), (detail, theme.DIM)]):
        imgui.set_cursor_pos(corner + ImVec2(side + em(0.5), em(0.15 + 1.2 * line)))
        controls.plain(text, color)
    imgui.set_cursor_pos(corner)
    imgui.dummy(ImVec2(0, side))  # The next row starts below all of this one.


def draw_eye(session: Session, key: object, subset: Subset, is_shown: bool, row_is_lit: bool) -> None:
    """The button at the right of a row. To keep a list calm, it shows only on a lit or hidden row."""
    imgui.same_line(imgui.get_content_region_avail().x + imgui.get_cursor_pos_x() - em(EYE_WIDTH))
    corner = imgui.get_cursor_screen_pos()
    size = ImVec2(em(EYE_WIDTH), imgui.get_text_line_height())
    if imgui.invisible_button(f"##eye {key}", size):
        (actions.hide if is_shown else actions.show)(session, subset)
    is_hovered = imgui.is_item_hovered()
    controls.explain("Hide this" if is_shown else "Show this")
    if is_hovered or row_is_lit or not is_shown:
        canvas = imgui.get_window_draw_list()
        canvas.add_rect_filled(corner, corner + size, imgui.get_color_u32(imgui.Col_.window_bg), em(0.2))
        icon = icons.ICON_FA_EYE if is_shown else icons.ICON_FA_EYE_SLASH
        left = (size.x - imgui.calc_text_size(icon).x) / 2
        canvas.add_text(corner + ImVec2(left, 0), imgui.get_color_u32(theme.TEXT if is_hovered else theme.DIM), icon)


def _thumbnail(session: Session, catalogue: Catalogue, number: int) -> Image | None:
    """None until it is made. They are made one at a time, since a large image may have to be decoded again."""
    image = catalogue.textures[number].image
    frame = imgui.get_frame_count()
    if image not in catalogue.thumbnails and catalogue.last_asked != frame:

        def work() -> Image:
            return Image(fitted(image, (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS)))

        result = session.ui_jobs.request("thumbnail", image, work)
        if result.value:
            catalogue.thumbnails[image] = result.value
        else:
            catalogue.last_asked = frame
    return catalogue.thumbnails.get(image)
