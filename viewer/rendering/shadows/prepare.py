"""The passes that come before shading when shadows or ambient occlusion are on."""

from collections.abc import Generator
from dataclasses import replace

from viewer.rendering.frame import Frame
from viewer.rendering.gpu.device import Device
from viewer.rendering.gpu.framebuffers import Targets
from viewer.rendering.lighting.shadowing import Shadowing
from viewer.rendering.shadows.ambient_occlusion import draw_ambient_occlusion
from viewer.rendering.shadows.ground import ground_shadow
from viewer.rendering.shadows.shadow_maps import draw_shadow_maps


def with_shadowing(device: Device, frame: Frame, targets: Targets) -> Generator[None, None, Frame]:
    """The frame with its `shadowing` filled in. It yields between passes, so that the window can give the frame up."""
    shadowing = Shadowing()
    if frame.state.shadows:
        shadowing += yield from draw_shadow_maps(device, frame)
        ground_shadow(device).update(frame)
    if frame.state.ambient_occlusion:
        shadowing += yield from draw_ambient_occlusion(device, frame, targets)
    return replace(frame, shadowing=shadowing)
