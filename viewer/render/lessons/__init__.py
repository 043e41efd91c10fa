"""Pictures of how meshes and the scene graph are stored and drawn. Most import Numba, so only jobs import them."""
