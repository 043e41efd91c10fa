"""Finds what is wrong with a tree."""

from typing import NamedTuple

from viewer.trees.tree import Tree


class Fault(NamedTuple):
    kind: str


def find_faults(tree: Tree) -> list[Fault]:
    raise NotImplementedError
