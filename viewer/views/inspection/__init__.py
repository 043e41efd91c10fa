"""Inspecting a scene: the selection, its textures with their UVs, and distances."""
