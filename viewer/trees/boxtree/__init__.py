"""The node layout whose nodes are axis-aligned bounding boxes (AABBs), with its traversals."""
