"""Seeded damage to files of any format. Each function takes what is sound and a generator of random numbers."""

import io
import re
import zipfile

import numpy as np

ODD_WORDS = [0, 1, 2, 255, 65_536, 2**30, 2**31 - 1, 2**31, 2**32 - 1, 0x7F800000, 0x7FC00000, 0x7F7FFFFF, 0x7F800001]
ODD_NUMBERS = [0, 1, -1, -2, 0.5, 7, 1e9, 2.0**32, 1e19, -1e38, 1e308, 1e-320, np.inf, -np.inf, np.nan]
ODD_TEXTS = [
    b"",
    b"0",
    b"-1",
    b"-99",
    b"1e308",
    b"1e-320",
    b"nan",
    b"inf",
    b"2147483648",
    b"9" * 30,
    b"x",
    b"\0",
    b"\xff",
]
ODD_TEXTS += [b"\n", b"\r", b'"', b"#", b"/", b",", b"\\\n", b"[]", b"true", b"\x1b[2J"]
ODD_TYPES = ["u1", "i1", ">i4", "u8", "f2", ">f8", "c8", "?", "U3", "S3", "m8[s]"]


def pick(choices, random):
    return choices[random.integers(len(choices))]


def damaged_bytes(sound, random):
    """Headers decide the most, so half of the damage falls near the start."""
    data = bytearray(sound)
    for _ in range(random.integers(1, 4)):
        at = random.integers((min(len(data), 200) if random.random() < 0.5 else len(data)) + 1)
        length = random.integers(1, 40)
        match random.integers(10):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at:at] = data[at : at + length]
            case 3 | 4 | 5:
                data[at : at + 1] = random.bytes(1)
            case _:
                at -= at % 4
                data[at : at + 4] = pick(ODD_WORDS, random).to_bytes(4, "little")
    return bytes(data)


def damaged_text(sound, random):
    """Words are replaced by odd ones, or by others from the text."""
    if random.random() < 0.25:
        return damaged_bytes(sound, random)
    pieces = re.split(rb"([-\w.]+)", sound)
    for _ in range(random.integers(1, 4)):
        word = 1 + 2 * random.integers(len(pieces) // 2)
        pieces[word] = pick(ODD_TEXTS if random.random() < 0.7 else pieces, random)
    return b"".join(pieces)


def damaged_arrays(sound, random):
    """An .npz file whose archive is mostly sound, and whose arrays have other values, types or shapes."""
    if random.random() < 0.1:
        return damaged_bytes(sound, random)
    arrays = dict(np.load(io.BytesIO(sound)))
    for name in random.permutation(list(arrays))[: random.integers(1, 3)]:
        array = arrays.pop(name)
        is_numbers = array.dtype.kind in "iuf"
        with np.errstate(all="ignore"):
            match random.integers(10):
                case 0:
                    continue
                case 1:
                    array = pick([array.ravel(), array.T, array[None], array.ravel()[:0]], random)
                case 2 if array.ndim:
                    array = array[: random.integers(len(array) + 1)]
                case 3 if is_numbers:
                    array = array.astype(pick(ODD_TYPES, random))
                case _ if is_numbers:
                    odd = np.array(pick(ODD_NUMBERS, random))
                    array = array.astype(float) if random.random() < 0.3 else array
                    array = np.where(
                        random.random(array.shape) < 2 / max(array.size, 1), odd.astype(array.dtype), array
                    )
                case _:
                    array = np.array(pick(ODD_TEXTS, random).decode("latin-1"))
        arrays[name] = array
    return npz(arrays)


def damaged_archive(sound, random):
    """A zip archive that is damaged itself, or that holds one damaged file."""
    if random.random() < 0.3:
        return damaged_bytes(sound[::-1], random)[::-1] if random.random() < 0.5 else damaged_bytes(sound, random)
    with zipfile.ZipFile(io.BytesIO(sound)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = pick(list(members), random)
    if random.random() < 0.15:
        odd_name = pick([".", "/", name + "/x", name + "/", "x" * 300, "\x1b[2J.toml", name.upper()], random)
        members[odd_name] = members[name]
    else:
        members[name] = (damaged_text if members[name].isascii() else damaged_bytes)(members[name], random)
    return zipped(members)


def npz(arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()
