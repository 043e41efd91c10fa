"""Small WADs, written byte by byte. The palette's entry n is the colour (n, 255 - n, 0)."""

import struct
from pathlib import Path

import numpy as np

UPPER_UNPEGGED, LOWER_UNPEGGED = 8, 16
CLEAR = -1
#: Each texel is twice its row, or twice its column.
ROWS, COLUMNS = 2 * np.mgrid[:128, :128]


def named(name):
    return name.encode().ljust(8, b"\0")


def rows_of(form, rows):
    return b"".join(
        struct.pack(form, *(named(each) if isinstance(each, str) else each for each in row)) for row in rows
    )


def patch(texels):
    """A post for each texel that is not clear."""
    height, width = texels.shape
    columns = [
        b"".join(bytes([top, 1, 0, texel, 0]) for top, texel in enumerate(column) if texel != CLEAR) + b"\xff"
        for column in texels.T.tolist()
    ]
    starts = 8 + 4 * width + np.cumsum([0, *map(len, columns[:-1])])
    return struct.pack(f"<4h{width}I", width, height, 0, 0, *starts) + b"".join(columns)


def graphics():
    holes = np.where(COLUMNS[:32] < 128, ROWS[:32], CLEAR)
    patches = {"PROWS": ROWS, "PCOLUMNS": COLUMNS, "PHOLES": holes, "PSHORT": ROWS[:72]}
    textures = {  # width, height, and where which patches go
        "ROWS": (128, 128, [(0, 0, 0)]),
        "SHORT": (128, 72, [(0, 0, 3)]),
        "COLUMNS": (128, 128, [(0, 0, 1)]),
        "GRATE": (128, 32, [(0, 0, 2)]),
        "LAYERED": (128, 128, [(0, 0, 1), (-32, 50, 2)]),
        "SHIFTED": (128, 128, [(0, -8, 0), (96, 50, 2)]),
        "SKY1": (256, 128, [(0, 0, 1), (128, 0, 0)]),
    }
    entries = [
        struct.pack("<8s4xhh4xh", named(name), width, height, len(placed)) + rows_of("<hhh4x", placed)
        for name, (width, height, placed) in textures.items()
    ]
    starts = 4 + 4 * len(entries) + np.cumsum([0, *map(len, entries[:-1])])
    return [
        ("PLAYPAL", bytes(part for n in range(256) for part in (n, 255 - n, 0))),
        ("PNAMES", struct.pack("<I", len(patches)) + b"".join(named(name.lower()) for name in patches)),
        ("TEXTURE1", struct.pack(f"<{len(entries) + 1}I", len(entries), *starts) + b"".join(entries)),
        *((name, patch(texels)) for name, texels in patches.items()),
        ("F_START", b""),
        ("ROWS", ROWS[:64, :64].astype(np.uint8).tobytes()),
        ("COLUMNS", COLUMNS[:64, :64].astype(np.uint8).tobytes()),
        ("F_END", b""),
    ]


def two_rooms(
    wall="SHORT", step="SHORT", grate="-", flags=0, shift=(0, 0), light=255, ceilings=("ROWS", "ROWS"), flat="ROWS"
):
    """Squares of 256 that share the line y = 256. The south one is 160 high, and the north one runs from 24 to 100.

    The player starts in the middle of the south one, looking north.
    """
    vertices = [(0, 0), (0, 256), (256, 256), (256, 0), (0, 512), (256, 512)]
    ends = [(0, 1), (2, 3), (3, 0), (1, 2), (1, 4), (4, 5), (5, 2)]
    sides = [(0, 0xFFFF)] * 3 + [(2, 3)] + [(1, 0xFFFF)] * 3
    sidedefs = [(*shift, "-", "-", wall, sector) for sector in (0, 1)]
    sidedefs += [(*shift, step, step, grate, sector) for sector in (0, 1)]
    segs = [(*pair, 0, line, 0, 0) for line, pair in enumerate(ends)] + [(2, 1, 0, 3, 1, 0)]
    return {
        "THINGS": rows_of("<5h", [(128, 128, 90, 1, 7)]),
        "LINEDEFS": rows_of("<7H", [(*pair, flags, 0, 0, *both) for pair, both in zip(ends, sides, strict=True)]),
        "SIDEDEFS": rows_of("<hh8s8s8sH", sidedefs),
        "VERTEXES": rows_of("<hh", vertices),
        "SEGS": rows_of("<6H", segs),
        "SSECTORS": rows_of("<HH", [(4, 0), (4, 4)]),
        "NODES": struct.pack("<4h16x2H", 0, 256, 256, 0, 0x8000, 0x8001),
        "SECTORS": rows_of("<hh8s8sH4x", [(0, 160, flat, ceilings[0], light), (24, 100, flat, ceilings[1], light)]),
    }


def write(maps, others=None, path="level.wad"):
    lumps = [lump for name, own in maps.items() for lump in ((name, b""), *own.items())]
    lumps += graphics() if others is None else others
    starts = np.cumsum([12, *(len(data) for _, data in lumps)])
    directory = rows_of("<II8s", [(start, len(data), name) for start, (name, data) in zip(starts, lumps, strict=False)])
    header = b"PWAD" + struct.pack("<II", len(lumps), starts[-1])
    Path(path).write_bytes(header + b"".join(data for _, data in lumps) + directory)
    return path
