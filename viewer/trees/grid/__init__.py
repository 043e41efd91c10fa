"""A uniform grid."""
