"""OBJ, PLY and STL models. Their triangles keep the order of the file, since trees refer to them by number."""
