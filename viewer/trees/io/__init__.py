"""Saving, loading, caching and importing trees."""
