"""What helps a person to find their way in a scene: the ground grid and the axes gizmo."""
