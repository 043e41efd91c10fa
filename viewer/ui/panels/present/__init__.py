"""The panels of the Present workspace. `workspace.py` lists them, with their layout and their keys."""
