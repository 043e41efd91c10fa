"""Spatial trees over triangles, as flat arrays behind one interface. Nothing here knows of scenes or OpenGL."""
