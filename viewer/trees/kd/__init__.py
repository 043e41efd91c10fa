"""The kd-tree. The octree and the solid BSP use its top-down loop too, with rules of their own for choosing planes.

To follow the default build, read `top_down` for the loop and then `sah` for the choice of a plane.
"""
