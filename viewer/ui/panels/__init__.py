"""The panels, in a folder for each workspace. A panel is one module with a function `draw(context)`."""
