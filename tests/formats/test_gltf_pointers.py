"""KHR_animation_pointer and KHR_node_visibility. A moment of an animation must look like a file saved that way."""

import numpy as np
import pytest

from tests.support.models import SQUARE, SQUARE_FACES, Model, picture

STRIPES = np.array([[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 128], [255, 255, 255, 40]]], np.uint8)
HIDDEN = {"KHR_node_visibility": {"visible": False}}


def point_at(model, pointer, values, interpolation="LINEAR", dtype="float32"):
    sampler = {"input": model.accessor([0.0, 1.0]), "output": model.accessor(values, dtype)}
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    channels = [{"sampler": 0, "target": target}]
    model.add("animations", samplers=[sampler | {"interpolation": interpolation}], channels=channels)


def colored(model, value):
    model.square(model.material(value))


def blended(model, value):
    model.square(model.paint(*value))
    model.square(model.paint(0, 0, 1, 0.5), {"translation": [0, 0, -0.5]})


def rough(model, value):
    model.square(model.material(pbr={"roughnessFactor": value, "metallicFactor": 1}))


def glowing(model, value):
    strength = {"emissiveStrength": value}
    model.square(model.material((0, 0, 0), emissiveFactor=[0.1, 0.2, 0], KHR_materials_emissive_strength=strength))


def glass(model, value):
    model.square(model.material(pbr={"roughnessFactor": 0}, KHR_materials_transmission={"transmissionFactor": value}))
    model.square(model.paint(1, 0, 0), {"translation": [0, 0, -0.5]})


def masked(model, value):
    pbr = {"baseColorTexture": model.texture(STRIPES)}
    model.square(model.material(pbr=pbr, unlit=True, alphaMode="MASK", alphaCutoff=value))


def scrolled(model, value):
    texture = model.texture(STRIPES) | {"extensions": {"KHR_texture_transform": {"offset": value}}}
    model.square(model.material(pbr={"baseColorTexture": texture}, unlit=True))


def moved(model, value):
    model.square(model.paint(1, 0, 0), {"translation": value})


def morphed(model, value):
    targets = [{"POSITION": model.accessor(np.tile(shift, (4, 1)))} for shift in ([0, 1.0, 0], [2.0, 0, 0])]
    model.node(
        mesh=model.mesh(SQUARE, SQUARE_FACES, material=model.paint(1, 0, 0), targets=targets), weights=[0.5, value]
    )


def filmed(model, value):
    model.square(model.paint(1, 0, 0))
    camera = model.add("cameras", type="perspective", perspective={"yfov": value, "znear": 0.1})
    model.node(camera=camera, translation=[0, 0, 3])


def lit(model, value, **node):
    model.square(model.material((0.5, 0.5, 0.5)))
    lights = [{"type": "directional", "intensity": value}]
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    model.node(extensions={"KHR_lights_punctual": {"light": 0}} | node)


BASE = "/materials/0/pbrMetallicRoughness"
CASES = [
    (colored, f"{BASE}/baseColorFactor", [1, 0, 0, 1], [0, 0, 1, 1]),
    (blended, f"{BASE}/baseColorFactor", [1, 0, 0, 1], [0, 1, 0, 0]),
    (rough, f"{BASE}/roughnessFactor", 0, 1),
    (glowing, "/materials/0/extensions/KHR_materials_emissive_strength/emissiveStrength", 0, 4),
    (glass, "/materials/0/extensions/KHR_materials_transmission/transmissionFactor", 0, 1),
    (masked, "/materials/0/alphaCutoff", 0.25, 1),
    (scrolled, f"{BASE}/baseColorTexture/extensions/KHR_texture_transform/offset", [0, 0], [0.5, 0]),
    (moved, "/nodes/0/translation", [0, 0, 0], [2, 0, 0]),
    (morphed, "/nodes/0/weights/1", 0, 1),
    (filmed, "/cameras/0/perspective/yfov", 0.5, 2),
    (lit, "/extensions/KHR_lights_punctual/lights/0/intensity", 0, 2),
]


@pytest.mark.parametrize(("build", "pointer", "start", "end"), CASES, ids=[case[0].__name__ for case in CASES])
def test_half_way_looks_like_a_file_saved_with_the_middle_value(tmp_path, build, pointer, start, end):
    view = {"camera": 0} if build is filmed else {}
    saved = Model(tmp_path)
    build(saved, np.mean([start, end], axis=0).tolist())
    expected = saved.picture(**view)

    animated = Model(tmp_path)
    build(animated, start)
    point_at(animated, pointer, [start, end])
    scene = animated.load()
    assert (scene.notes, scene.clip().duration) == ([], 1)
    assert np.abs(picture(scene, time=0.5, **view) - expected).max() <= 1
    assert np.abs(picture(scene, time=0, **view) - expected).max() > 5


def test_the_exposure_does_not_undo_the_dimming_of_a_bright_light(tmp_path):
    model = Model(tmp_path)
    lit(model, 1000)
    point_at(model, "/extensions/KHR_lights_punctual/lights/0/intensity", [1000, 100])
    assert model.middle(time=1)[0] < model.middle(time=0)[0] - 30


@pytest.mark.parametrize(
    "pointer", ["/materials/7/alphaCutoff", "/materials/0/name", "/extras/x", "/nodes/9/scale", ""]
)
def test_a_pointer_to_nothing_costs_only_its_channel(tmp_path, pointer):
    model = Model(tmp_path)
    model.square(model.paint(1, 0, 0))
    point_at(model, pointer, [0, 1])
    (note,) = model.load().notes
    assert note.startswith("animation channel left out: animations[0].channels[0].target")
    assert model.middle(time=0.5) == [255, 0, 0]


def test_an_invisible_node_hides_all_below_it_until_it_is_switched_on(tmp_path):
    model = Model(tmp_path)
    model.square(model.paint(0, 0, 1), {"translation": [0, 0, -0.5]})
    child = model.add("nodes", mesh=model.mesh(SQUARE, SQUARE_FACES, material=model.paint(1, 0, 0)))
    parent = model.node(children=[child], extensions=HIDDEN)
    point_at(model, f"/nodes/{parent}/extensions/KHR_node_visibility/visible", [0, 7], "STEP", "uint8")
    model.json["extensionsRequired"] = ["KHR_node_visibility", "KHR_animation_pointer"]
    assert model.middle() == model.middle(time=0.9) == [0, 0, 255]
    assert model.middle(time=1) == model.middle(unhide=parent) == [255, 0, 0]
    scene = model.load()
    assert (len(scene.triangles()), len(scene.triangles(time=1)), scene.notes) == (2, 4, [])


def test_an_invisible_light_gives_none(tmp_path):
    model = Model(tmp_path)
    lit(model, 2, **HIDDEN)
    assert model.middle() == model.middle(lights=False) != model.middle(unhide=1)
