"""Metrics and validation, for any kind of tree."""
