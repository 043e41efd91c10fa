"""Slow work that runs in the background, and the compiling of its kernels."""
