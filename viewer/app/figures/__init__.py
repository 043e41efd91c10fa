"""Vector figures: a frame as a display list, and that list as SVG or PDF. `figure` is the place to start."""
