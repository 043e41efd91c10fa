"""Two-level trees: a top tree (TLAS) over instances, and a bottom tree (BLAS) for each mesh.

After Wald, Benthin and Slusallek, "Distributed Interactive Ray Tracing of Dynamic Scenes" (2003).
Start with `tree.py`, and then read `traverse.py`.
"""
