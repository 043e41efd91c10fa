"""Exact transparency with no tree: the fragments at each pixel are sorted on the GPU. Start at sorter.py."""
