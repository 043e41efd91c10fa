"""The kernels of vector figures: they clip convex polygons, sample them, and flatten their transparency."""
