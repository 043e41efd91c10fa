"""The ways to hand the same triangles to OpenGL."""

from typing import NamedTuple

from viewer.settings.mesh import MeshSettings


class Submission(NamedTuple):
    submit: str = "elements"
    attributes: str = "interleaved"
    primitive: str = "triangles"

    @classmethod
    def of(cls, settings: MeshSettings) -> "Submission":
        return cls(settings.submit, settings.attributes, settings.primitive)

    @property
    def indexed(self) -> bool:
        return self.submit == "elements"

    @property
    def interleaved(self) -> bool:
        return self.attributes == "interleaved"


def in_units(size: int) -> str:
    """A number of bytes."""
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB" if size >= 1e3 else f"{size} B"
