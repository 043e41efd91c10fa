"""Reads glTF animations into clips."""

from dataclasses import replace

import numpy as np

from viewer.base.errors import SapwoodError
from viewer.formats.gltf import schema
from viewer.formats.gltf.accessors import Source
from viewer.formats.gltf.pointers import NodeTarget, PropertyTarget, resolve
from viewer.formats.gltf.schema_base import lookup
from viewer.scene.animation import Channel, Clip, PropertyChannel

_CORE_PATHS = ("translation", "rotation", "scale", "weights")
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1, "visible": 1}
_NO_NODE = -1


def read_clips(source: Source) -> list[Clip]:
    clips = []
    for number, animation in enumerate(source.gltf.animations):
        clip = Clip(animation.name or f"clip {number}", [])
        for index, given in enumerate(animation.channels):
            if given:
                with source.faults.costing("animation channel"):
                    _add_channel(clip, source, animation, given, index, f"animations[{number}]")
        clips.append(clip)
    return clips


def _add_channel(
    clip: Clip, source: Source, animation: schema.Animation, channel: schema.Channel, index: int, where: str
) -> None:
    """Nothing is added where the channel changes nothing that is drawn."""
    target = _target(source.gltf, channel.target, f"{where}.channels[{index}].target")
    if target is None:
        return
    sampler = lookup(animation.samplers, channel.sampler, f"{where}.channels[{index}].sampler")
    keys = _keys(source, sampler, target, f"{where}.samplers[{channel.sampler}]")
    if keys is None:
        return
    if isinstance(target, PropertyTarget):
        clip.properties.append(PropertyChannel(target.kind, target.number, target.path, keys))
    elif target.path == "visible":
        # There is nothing between visible and invisible, so the extension allows only steps.
        clip.switches.append(replace(keys, interpolation="STEP") if keys.interpolation == "LINEAR" else keys)
    else:
        clip.channels.append(keys)


def _target(gltf: schema.Gltf, given: schema.Target, where: str) -> NodeTarget | PropertyTarget | None:
    if given.path == "pointer" and given.extensions.pointer:
        target = resolve(gltf, given.extensions.pointer.pointer, where)
        if isinstance(target, NodeTarget):
            lookup(gltf.nodes, target.node, where)
        return target
    if given.node is None or given.path not in _CORE_PATHS:
        return None
    lookup(gltf.nodes, given.node, f"{where}.node")
    return NodeTarget(given.node, given.path)


def _keys(source: Source, sampler: schema.Keyframes, target: NodeTarget | PropertyTarget, where: str) -> Channel | None:
    """None where there are no keys."""
    if isinstance(target, NodeTarget):
        node, path, element = target
        width = _WIDTHS[path]
    else:
        node, path, element = NodeTarget(_NO_NODE, "pointer")
        width = target.width
    times = source.floats(sampler.input, (1,), f"{where}.input")[:, 0]
    values = source.floats(sampler.output, (width,), f"{where}.output")
    if not len(times) or not len(values):
        return None
    shape = (len(times), 3) if sampler.interpolation == "CUBICSPLINE" else (len(times),)
    # A key has one value, except for a node's morph weights, where it has one for each target.
    values_per_key, left_over = divmod(len(values), int(np.prod(shape)))
    sets_all_weights = path == "weights" and element is None
    if left_over or (values_per_key != 1 and not sets_all_weights):
        raise SapwoodError(f"{where}: {len(values):,} output values do not fit {len(times):,} input times")
    if not (np.isfinite(times).all() and np.isfinite(values).all() and (times[1:] >= times[:-1]).all()):
        raise SapwoodError(f"{where}: its keys are out of order or not finite")
    source.budget.spend(values.size * 8, where)
    return Channel(node, path, sampler.interpolation, times.copy(), values.astype(float).reshape(*shape, -1), element)
