"""A scene in which each object is costly for a reason of its own."""

import numpy as np

from support import truth


def costly_scene(model):
    """The objects stand side by side along x. Returns the file's path."""
    random = np.random.default_rng(2)
    ends = random.uniform(-1, 1, (300, 3))
    straws = np.stack([ends, -ends, 0.001 - ends], axis=1)
    shapes = {"straws": straws, "gravel": truth.soup(random, 1500, 0.02), "sign": truth.pane()}
    for place, (name, triangles) in enumerate(shapes.items()):
        mesh = model.mesh(triangles.reshape(-1, 3), material=model.material(name=f"{name} paint"))
        model.node(name=name, mesh=mesh, translation=[3 * place, 0, 0])
    bush = model.mesh(truth.soup(random, 40, 0.2).reshape(-1, 3))
    for copy in range(4):
        model.node(name=f"bush {copy}", mesh=bush, translation=[9, 0.02 * copy, 0])
    return model.glb()
