"""Bounding volume hierarchies: five ways to build one, and refitting."""
