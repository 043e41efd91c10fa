"""One file for each panel. Each has `draw(bench)`."""
