"""Scenes as plain data: the node graph, meshes, materials, animation and cameras."""
