"""Binary space partitioning by planes that cut polygons, so that an exact order exists from every viewpoint."""
