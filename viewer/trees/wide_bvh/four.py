"""The builder of the 4-wide BVH."""

from functools import partial

from viewer.trees.wide_bvh.collapse import WideBvh, build_wide

build = partial(build_wide, width=4)
restore = partial(WideBvh.from_tables, width=4)
