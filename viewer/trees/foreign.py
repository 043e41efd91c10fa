"""A box tree that was built elsewhere."""

from numpy.typing import ArrayLike

from viewer.trees.box_tree import BoxTree


class ForeignTree(BoxTree):
    @classmethod
    def of(cls, **given: ArrayLike) -> "ForeignTree":
        raise NotImplementedError
