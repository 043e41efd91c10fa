"""What is shown of the rays that were captured from another tracer."""
