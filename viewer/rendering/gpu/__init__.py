"""The OpenGL context, and the GPU's copies of buffers, materials and framebuffers."""
