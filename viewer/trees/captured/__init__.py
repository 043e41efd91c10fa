"""Rays that were captured from another ray tracer, and the check of what it found for them."""
