"""Bounding volume hierarchies: five ways to build one, and refitting.

To follow the default build, read `top_down` for the loop and then `binned_sah` for the choice of a split. The last few
levels are built by `small_subtree`.
"""
