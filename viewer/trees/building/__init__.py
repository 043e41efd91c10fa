"""What the top-down builders share."""
