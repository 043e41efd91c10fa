"""Finds the nearest hits in a sound binary BVH, as fast as possible, when nobody has asked for the counts.

The counting traversals must visit the very nodes that the reference visits. These need only reach the same hits, so
they use an 8-wide copy of the tree and test triangles in float32. That test only picks candidates: every hit is settled
by the float64 test in `trace.intersect`, so the results are the same to the last bit.
"""
