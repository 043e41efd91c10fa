"""Levels from Quake 3: .bsp files, and the .pk3 archives that hold them."""
