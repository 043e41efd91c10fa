"""A tree's overlay, selection, replay and insets."""
