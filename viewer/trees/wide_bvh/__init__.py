"""BVHs with four or eight children to a node, as tracers that use SIMD or run on a GPU have."""
