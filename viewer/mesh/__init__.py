"""Algorithms on indexed meshes: arrays in, arrays out."""
