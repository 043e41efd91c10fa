"""Heatmaps and the ray inspector."""
