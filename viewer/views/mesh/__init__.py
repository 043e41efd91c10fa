"""Lessons on how a mesh and a scene graph are stored and drawn."""
