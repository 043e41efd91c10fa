"""Shadow maps, the shadow on the ground, and ambient occlusion."""
