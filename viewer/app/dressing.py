"""What a frame gets for an audience."""

from viewer.render.frame import Frame


def dress(frame: Frame) -> None:
    """The last touch to a frame, once all that it shows is in it."""
