"""A coarse grid or octree whose cells hold BSPs and BVHs."""
