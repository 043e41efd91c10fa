"""The node layout whose inner nodes are splitting planes, with its traversals."""
