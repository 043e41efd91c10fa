"""The settings that dress a picture for an audience."""

from msgspec import Struct


class TalkSettings(Struct, frozen=True, forbid_unknown_fields=True):
    @property
    def magnification(self) -> float:
        """Of lines and legends."""
        return 1.0
