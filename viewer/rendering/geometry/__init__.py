"""A scene's geometry, laid out as the buffers that the GPU draws."""
