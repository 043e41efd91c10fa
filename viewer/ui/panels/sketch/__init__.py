"""The sketch pad in the window: its toolbar, its commands, and what the mouse does on the plan."""
