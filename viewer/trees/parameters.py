"""The parameters that steer the builders.

Each is declared once, with its type, range, help and default. Its view setting, flag and slider follow from that.
"""

from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

import numpy as np

from viewer.base.errors import SettingError


class About(NamedTuple):
    """The range of a parameter, and how it is presented."""

    low: float
    high: float
    help: str
    form: str = "N"  # stands for the value in the command line's help
    is_tree_setting: bool = True  # whether `TreeSettings` has it, as well as `viewer.build`


class Parameters(NamedTuple):
    """Each method reads only some of these. `kinds.KINDS` says which, and gives a kind its own defaults."""

    leaf_size: Annotated[int, About(1, 4096, "Triangles to a leaf.")] = 4
    # Zero leaves the depth to the builder.
    max_depth: Annotated[int, About(0, 128, "Where splitting stops.")] = 0
    bins: Annotated[int, About(2, 256, "Candidate planes on each axis.")] = 32
    node_cost: Annotated[float, About(0.0, 100.0, "A step's cost, where a triangle test's is 1.", "NUMBER")] = 1.0
    # This is a share of the root's surface area.
    overlap: Annotated[
        float, About(1e-8, 1.0, "An SBVH splits space where children share this much of the root.", "SHARE")
    ] = 1e-5
    density: Annotated[float, About(0.001, 64.0, "A grid's cells for each triangle.", "NUMBER")] = 2.0
    cells: Annotated[int, About(1, 32, "A hybrid's coarse cells along its longest side.")] = 4
    # A BSP spares less than this near fine detail. The setting is among those for transparency.
    sliver: Annotated[
        float,
        About(
            1e-9,
            1e-2,
            "Spare what crosses a plane by less than this share of the scene, or less near fine detail.",
            "SHARE",
            is_tree_setting=False,
        ),
    ] = 1e-6
    tries: Annotated[int, About(1, 100, "Random orders to take the best of.", is_tree_setting=False)] = 5
    # Sheets that all cross each other need a cubic number of fragments, so there has to be a limit.
    max_fragments: Annotated[int, About(1, 100_000_000, "Where a BSP gives up.", is_tree_setting=False)] = 40_000_000

    def changed(self, **values: Any) -> "Parameters":
        """A copy with some new values, which are checked."""
        checked = {name: _checked(name, value) for name, value in values.items()}
        return self._replace(**checked)


_HINTS = get_type_hints(Parameters, include_extras=True)
PARAMETER_TYPES: dict[str, type] = {name: get_args(hint)[0] for name, hint in _HINTS.items()}
ABOUT_PARAMETERS: dict[str, About] = {name: get_args(hint)[1] for name, hint in _HINTS.items()}
PARAMETER_RANGES = {name: (about.low, about.high) for name, about in ABOUT_PARAMETERS.items()}


def _checked(name: str, value: Any) -> Any:
    if name not in PARAMETER_RANGES:
        raise SettingError(f"there is no tree parameter {name!r}; choose from {', '.join(PARAMETER_RANGES)}")
    low, high = PARAMETER_RANGES[name]
    if not isinstance(value, int | float | np.number) or not low <= value <= high:
        raise SettingError(f"{name} must lie between {low} and {high}")
    # A kernel is compiled again for each new type of argument, so a parameter always has its declared type.
    return PARAMETER_TYPES[name](value)
