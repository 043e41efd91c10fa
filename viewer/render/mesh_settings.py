"""The settings that show how meshes and the scene graph are stored and drawn."""

from msgspec import Struct


class MeshSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
