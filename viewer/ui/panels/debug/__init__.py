"""The panels of the Debug workspace. `workspace.py` lists them, with their layout and their keys."""
