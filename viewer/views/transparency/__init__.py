"""The order in which transparent surfaces are blended."""
