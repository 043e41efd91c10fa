"""The most that a file may ask for. Each limit is checked before the memory is taken."""

from viewer.base.errors import SapwoodError

FILE_BYTES = 4 << 30
DECODED_BYTES = 8 << 30  # geometry, animation and pixels together
NODES = 2_000_000
PARTS = 5_000_000  # primitives drawn in a scene, counting every instance
ELEMENTS = 250_000_000  # triangles, lines and points drawn in a scene, counting every instance
TRANSPARENT_TRIANGLES = 20_000_000
VERTICES = 150_000_000  # in one accessor
IMAGE_SIDE = 16_384


class PastLimit(SapwoodError):
    """Unlike other faults, this one is never passed over."""


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise PastLimit(f"{what}: {amount:,} is past the limit of {limit:,}")


class Budget:
    """Counts decoded bytes, since a small file can expand without bound."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, size: int, where: str) -> None:
        self._spent += size
        if self._spent > DECODED_BYTES:
            check(self._spent, DECODED_BYTES, f"{where}: decoded bytes")
