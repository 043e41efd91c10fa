"""What is selected in the scene: a node, one of its primitives, or all that has one material."""

from viewer.scene.visibility import Subset
from viewer.settings.view_state import ViewState


def selected_subset(state: ViewState) -> Subset:
    """It is empty if nothing is selected."""
    inspection = state.inspection
    if inspection.selected_material is not None:
        return Subset(materials=(inspection.selected_material,))
    if state.selection is None:
        return Subset()
    if inspection.selected_primitive is None:
        return Subset(nodes=(state.selection,))
    return Subset(primitives=((state.selection, inspection.selected_primitive),))
