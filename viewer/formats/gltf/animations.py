"""Reads glTF animations into clips."""

import numpy as np

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.animation import Channel, Clip

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


def read_clips(source: Source) -> list[Clip]:
    clips = []
    for number, animation in enumerate(source.gltf.animations):
        channels = []
        for index, given in enumerate(animation.channels):
            with source.faults.costing("animation channel"):
                if given and (channel := _channel(source, animation, given, index, f"animations[{number}]")):
                    channels.append(channel)
        clips.append(Clip(animation.name or f"clip {number}", channels))
    return clips


def _channel(
    source: Source, animation: schema.Animation, channel: schema.Channel, index: int, where: str
) -> Channel | None:
    """None where it moves nothing that is drawn."""
    node = channel.target.node
    path = channel.target.path
    if node is None or path not in _WIDTHS:
        return None
    lookup(source.gltf.nodes, node, f"{where}.channels[{index}].target.node")
    sampler = lookup(animation.samplers, channel.sampler, f"{where}.channels[{index}].sampler")
    where = f"{where}.samplers[{channel.sampler}]"
    times = source.floats(sampler.input, (1,), f"{where}.input")[:, 0]
    values = source.floats(sampler.output, (_WIDTHS[path],), f"{where}.output")
    if not len(times) or not len(values):
        return None
    shape = (len(times), 3) if sampler.interpolation == "CUBICSPLINE" else (len(times),)
    # A key has one value, except for morph weights, where it has one for each target.
    values_per_key, left_over = divmod(len(values), int(np.prod(shape)))
    if left_over or (values_per_key != 1 and path != "weights"):
        raise SapwoodError(f"{where}: {len(values):,} output values do not fit {len(times):,} input times")
    if not (np.isfinite(times).all() and np.isfinite(values).all() and (times[1:] >= times[:-1]).all()):
        raise SapwoodError(f"{where}: its keys are out of order or not finite")
    source.budget.spend(values.size * 8, where)
    return Channel(node, path, sampler.interpolation, times.copy(), values.astype(float).reshape(*shape, -1))
