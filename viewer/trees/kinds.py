"""The table of the kinds of tree. To add a builder, write its folder and add a row to `KINDS`.

A builder that needs a parameter of its own also declares it, in `parameters.Parameters`.

Other code asks for a kind's traits and never tests its name. A row names its module and does not import it, because
every builder imports Numba, which the first frame must not wait for.
"""

from enum import Enum, auto
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from viewer.base.errors import SettingError
from viewer.trees.parameters import Parameters


class Source(Enum):
    """Where a tree was made."""

    BUILT = auto()  # by one of Sapwood's builders, even if it has since been saved and loaded
    IMPORTED = auto()  # by another program, so it may be broken
    DOOM = auto()  # by the node builder of a Doom map


class Method(NamedTuple):
    """One way to build a kind of tree."""

    title: str
    parameters: tuple[str, ...]  # the names of those that it reads


class Kind(NamedTuple):
    """A kind of tree, and its traits."""

    title: str
    #: The module with `build(soup, method, parameters)` and `restore(soup, tables)`, which each return a `Tree`.
    module: str
    #: Its methods by name, with the default first.
    about: dict[str, Method]
    defaults: Parameters = Parameters()
    source: Source = Source.BUILT
    #: Whether the builder wants to be told how the triangles group into objects.
    uses_objects: bool = False
    #: Whether its module also has `build_instanced(placed, method, parameters)`, which takes meshes and transforms.
    uses_instances: bool = False
    #: Whether `Tree.refitted` can move the tree along with its triangles.
    can_refit: bool = False
    #: Whether the build can be shown split by split.
    can_replay: bool = True
    #: Whether this is the tree that orders transparent surfaces, and so follows the settings for those.
    orders_transparency: bool = False
    #: Whether a node's two children are known as its back and its front.
    has_back_and_front: bool = False
    #: Whether it is saved as the arrays of `Tree.from_arrays`, so that a damaged file still opens as an imported tree.
    saves_plain_arrays: bool = False
    #: Colours, as RRGGBB, that its levels take in turn. Without any, they follow the usual scale of depths.
    level_colors: tuple[str, ...] = ()

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(self.about)

    def load_module(self) -> ModuleType:
        return import_module(self.module)


_LIMITS = ("leaf_size", "max_depth")
_SAH = (*_LIMITS, "bins", "node_cost")
_BSP = ("leaf_size", "sliver")
_HYBRID = ("cells", *_BSP, "bins", "node_cost")
_BVH_METHODS = {
    "sah": Method("Binned SAH", _SAH),
    "median": Method("Object median", _LIMITS),
    "midpoint": Method("Spatial midpoint", _LIMITS),
    "morton": Method("Morton codes (LBVH)", _LIMITS),
    "sbvh": Method("Spatial splits (SBVH)", (*_SAH, "overlap")),
    "reinsertion": Method("SAH, then reinsertion", ("leaf_size", "bins", "node_cost")),
}

KINDS = {
    "bvh": Kind(
        "BVH",
        "viewer.trees.bvh.build",
        _BVH_METHODS,
        can_refit=True,
        saves_plain_arrays=True,
    ),
    "bvh4": Kind("4-wide BVH", "viewer.trees.wide_bvh.four", _BVH_METHODS, can_replay=False, saves_plain_arrays=True),
    "bvh8": Kind("8-wide BVH", "viewer.trees.wide_bvh.eight", _BVH_METHODS, can_replay=False, saves_plain_arrays=True),
    "tlas": Kind(
        "Two-level BVH",
        "viewer.trees.tlas.build",
        {name: _BVH_METHODS[name] for name in ("sah", "median", "midpoint", "morton")},
        uses_instances=True,
        can_refit=True,
        can_replay=False,
    ),
    "kd": Kind(
        "kd-tree",
        "viewer.trees.kd.build",
        {"sah": Method("SAH", _SAH), "median": Method("Cycling median", _LIMITS)},
        Parameters(node_cost=2.0),
    ),
    "bsp": Kind(
        "BSP",
        "viewer.trees.bsp.build",
        {
            "cost": Method("Balance and cuts", _BSP),
            "axis": Method("Axis planes", _BSP),
            "random": Method("Best of random orders", (*_BSP, "tries")),
            "input": Method("Input order", _BSP),
        },
        Parameters(leaf_size=8),
        orders_transparency=True,
        has_back_and_front=True,
    ),
    "grid": Kind("Grid", "viewer.trees.grid.build", {"uniform": Method("Uniform", ("density",))}),
    "octree": Kind(
        "Octree",
        "viewer.trees.octree.build",
        {"middle": Method("Cubes", _LIMITS)},
        Parameters(leaf_size=16),
    ),
    "hybrid": Kind(
        "Hybrid",
        "viewer.trees.hybrid.build",
        {"grid": Method("Coarse grid", _HYBRID), "octree": Method("Coarse octree", _HYBRID)},
        Parameters(leaf_size=8),
        uses_objects=True,
    ),
    "solid": Kind(
        "Solid BSP",
        "viewer.trees.solid_bsp.build",
        {"edges": Method("Nearest box edge", _LIMITS)},
        Parameters(leaf_size=1024),
        uses_objects=True,
        level_colors=("3d7bff", "c58bff", "fff07a", "3fd0b0", "ff8a4c"),  # as in its textbook figure
    ),
}

#: A tree that another program made has this for its kind, and its method says which sort it is.
FILE_KIND = "file"
IMPORTED = Kind("Imported tree", "viewer.trees.io.importing", {}, source=Source.IMPORTED, can_replay=False)
DOOM = Kind("Doom's BSP", KINDS["bsp"].module, {}, source=Source.DOOM, has_back_and_front=True)
_FILE_METHODS = {"imported": IMPORTED, "doom": DOOM}

#: The traits of a tree that has not been labelled, such as one inside a hybrid.
UNLABELLED = Kind("Tree", "", {})


def kind_of(kind: str, method: str) -> Kind:
    """The row for a tree with these names, or UNLABELLED if there is none."""
    if kind == FILE_KIND:
        return _FILE_METHODS.get(method, UNLABELLED)
    if kind in KINDS and method in KINDS[kind].about:
        return KINDS[kind]
    return UNLABELLED


def choose_method(kind: str, method: str | None) -> str:
    """Check the names that a user gave. Returns the method, or the kind's default if none was given."""
    if kind not in KINDS:
        raise SettingError(f"there is no tree {kind!r}; choose from {', '.join(KINDS)}")
    methods = KINDS[kind].methods
    if method is not None and method not in methods:
        raise SettingError(f"the {KINDS[kind].title} has no method {method!r}; choose from {', '.join(methods)}")
    return method or methods[0]
