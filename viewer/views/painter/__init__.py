"""The painter's algorithm at work, and the frozen eye."""
