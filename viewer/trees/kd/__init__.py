"""Trees of planes that follow the axes. Octrees and solid BSPs are grown here too, by rules of their own."""
