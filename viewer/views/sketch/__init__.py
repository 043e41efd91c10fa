"""The sketch pad: a plan of walls, with its tree, the diagram of that tree, and what the eye sees."""
