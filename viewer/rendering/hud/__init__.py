"""Flat pictures that are laid over the frame: captions, legends and labels."""
