"""The panels of the Mesh workspace. `workspace.py` lists them, with their layout and their keys."""
