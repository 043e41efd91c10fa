"""What can be shown of a scene, one feature to a folder. A view returns what it draws, and touches no OpenGL."""
