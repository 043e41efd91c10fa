"""Brings the shadow maps of a frame's lights up to date."""

from collections.abc import Generator

import numpy as np

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device, Unit
from viewer.rendering.lighting.ibl import turning
from viewer.rendering.lighting.key_light import KeyLight, find_key_light
from viewer.rendering.lighting.shadowing import Shadowing
from viewer.rendering.shadows.atlas import ShadowAtlas
from viewer.rendering.shadows.light_views import CUBE_FACE_SLOPE, LightView, views_of_lights

#: The side of a light's map in texels, unless many lights have to share the atlas.
MAP_SIDE = 2048


def key_light_of(device: Device, frame: Frame) -> KeyLight:
    key = device.cached_resource(frame.environment, "key light", lambda: find_key_light(frame.environment))
    return key._replace(direction=key.direction @ turning(frame.state.environment_turn))


def draw_shadow_maps(device: Device, frame: Frame) -> Generator[None, None, Shadowing]:
    key = key_light_of(device, frame)
    views: list[LightView] = []
    cells_of_light = []  # the first and the last
    for its_views in views_of_lights(frame, key.direction):
        cells_of_light.append((len(views), len(views) + len(its_views) - 1))
        views += its_views

    atlas = device.cached_resource(device, "shadow atlas", lambda: ShadowAtlas(device, MAP_SIDE))
    yield from atlas.update(frame, views)

    # Room for two cells a light, so that the shaders stay the same when a finer map comes or goes.
    cells = np.zeros((2 * len(cells_of_light), 3, 4))
    for cell, view in enumerate(views):
        cells[cell] = view.uniforms(frame.camera.eye, atlas.corner(cell), atlas.side)
    return Shadowing(
        defines={
            "SHADOW_CELLS": len(cells),
            "SHADOWED_LIGHTS": len(cells_of_light) - 1,
            "CUBE_FACE_SLOPE": str(CUBE_FACE_SLOPE),
        },
        uniforms={
            "u_shadow_cells": cells,
            "u_cells_of_light": np.array(cells_of_light),
            "u_key_direction": key.direction,
            "u_key_irradiance": key.irradiance,
        },
        textures={Unit.SHADOW_ATLAS: atlas.texture},
    )
