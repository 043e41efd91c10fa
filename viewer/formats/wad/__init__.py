"""Levels from Doom's WAD files."""
