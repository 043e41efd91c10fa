"""One file for each pass of a frame."""
