"""Pictures to an MP4, a GIF or a folder of PNGs. Each appears whole or not at all, and holds few pictures at once."""

import errno
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import GifImagePlugin, Image

from viewer.app.output.screenshot import save_png
from viewer.base.arrays import Array
from viewer.base.errors import SapwoodError
from viewer.base.files import atomic_write

#: H.264 as every player takes it, with the colour space named, so that none has to guess.
_H264 = (
    "-vf scale=out_color_matrix=bt709 -c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv420p -threads 4 "
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -movflags +faststart -bitexact -f mp4"
)
_UNCHANGED = 255  # the GIF's transparent index


def find_ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        raise SapwoodError("an MP4 needs the video extra: pip install imageio-ffmpeg") from None


def write_mp4(pictures: Iterable[Array], path: Path, size: tuple[int, int], fps: float) -> None:
    source = f"-loglevel error -y -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {fps} -i -"
    with atomic_write(path) as file:
        command = [find_ffmpeg(), *source.split(), *_H264.split(), f"file:{file.name}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as encoder:
            assert encoder.stdin
            try:
                with _ignoring_broken_pipe():  # it has failed, and will say why
                    for pixels in pictures:
                        encoder.stdin.write(pixels.tobytes())
                complaint = encoder.communicate()[1].decode(errors="replace").strip()
            finally:
                encoder.kill()
                with _ignoring_broken_pipe():
                    encoder.stdin.close()
        if encoder.returncode:
            raise SapwoodError(f"cannot write {path}: {(complaint or 'ffmpeg stopped').splitlines()[0]}")


@contextmanager
def _ignoring_broken_pipe() -> Iterator[None]:
    """Windows reports a pipe whose reader has gone as EINVAL, where other systems say EPIPE."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise


def write_gif(pictures: Iterable[Array], path: Path, size: tuple[int, int], fps: float) -> None:
    """A frame holds only the pixels that changed, in a palette of its own."""
    with atomic_write(path) as file:
        file.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])
        shown = None
        for pixels, first, end in _held(pictures):
            changed = np.ones(pixels.shape[:2], bool) if shown is None else (pixels != shown).any(axis=2)
            left, top, right, bottom = box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
            patch = Image.fromarray(pixels).crop(box).quantize(_UNCHANGED, Image.Quantize.FASTOCTREE)
            patch.putpalette(bytes(patch.getpalette() or ()).ljust(3 * 256, b"\0"))
            patch.paste(_UNCHANGED, mask=Image.fromarray(~changed[top:bottom, left:right]))
            hundredths = min(round(100 * end / fps) - round(100 * first / fps), 0xFFFF)
            options = {"duration": 10 * hundredths, "transparency": _UNCHANGED, "disposal": 1}
            file.writelines(GifImagePlugin.getdata(patch, (left, top), include_color_table=True, **options))
            shown = pixels
        file.write(b";")


def write_pngs(pictures: Iterable[Array], folder: Path) -> None:
    """The folder must be new or empty, since frames of two films would mix."""
    try:
        if (there := folder.exists()) and any(folder.iterdir()):
            raise SapwoodError(f"cannot write to {folder}: it is not empty")
        with TemporaryDirectory(".part", ".sapwood-", folder if there else folder.parent) as draft:
            for pixels, first, end in _held(pictures):
                save_png(pixels, saved := Path(draft, f"{first + 1:05}.png"))
                for number in range(first + 1, end):
                    shutil.copyfile(saved, Path(draft, f"{number + 1:05}.png"))
            folder.mkdir(exist_ok=True)
            for path in list(Path(draft).iterdir()):
                path.rename(folder / path.name)
    except OSError as error:
        raise SapwoodError(f"cannot write to {folder}: {error.strerror or error}") from None


def _held(pictures: Iterable[Array]) -> Iterator[tuple[Array, int, int]]:
    """Each picture once, with the frame at which it appears and the one at which it goes."""
    held = None
    first = 0
    count = 0
    for pixels in pictures:
        if held is not None and pixels is not held:
            yield held, first, count
            first = count
        held = pixels
        count = count + 1
    if held is not None:
        yield held, first, count
