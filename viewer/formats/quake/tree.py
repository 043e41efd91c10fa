"""A level's own tree. It has a module of its own because its base class imports Numba."""

from viewer.trees.io.imported_planes import ImportedPlaneTree


class QuakeTree(ImportedPlaneTree):
    """It is traced, validated and saved as any imported BSP is."""

    @property
    def title(self) -> str:
        return "Quake's BSP"
