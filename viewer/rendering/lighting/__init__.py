"""Image-based lighting and punctual lights, prepared for the shaders."""
