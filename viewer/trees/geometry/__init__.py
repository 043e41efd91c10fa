"""Boxes, polygons and clipping, as the builders need them."""
