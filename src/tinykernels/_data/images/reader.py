"""Images, upright and with a given number of channels."""

from __future__ import annotations

import functools
import io
import math
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._engine.graph import FLOAT32, UINT8, Array
from ..._engine.limits import MAX_HELD_BYTES, MAX_IMAGE_PIXELS
from ..errors import reason
from ..notes import tell
from .resizing import Interpolation, Size, resized

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_USUAL_FORMATS = ("JPEG", "PNG", "BMP")
_WIDENED = ("I", "PNG"), ("I", "PPM")  # modes and formats in which Pillow holds 16 bits in 32
_HEIC_BRANDS = (b"ftypheic", b"ftypheix")
_ORIENTATION = 0x0112
_START_OF_SCAN = b"\xff\xda"  # the last segment of a JPEG header
_SMALL_PIXELS = 1 << 16
_TOO_LARGE = f"past the limit of {MAX_IMAGE_PIXELS:,} pixels"


@functools.cache
def _pillow() -> Any:
    from PIL import Image

    Image.preinit()
    return Image


def _other_formats() -> list[str]:
    # For EPS, Pillow would start Ghostscript.
    _pillow().init()
    return [name for name in _pillow().ID if name not in ("EPS", *_USUAL_FORMATS)]


def _refusal(error: Exception) -> ValueError:
    # Pillow's decoders raise errors of a dozen types.
    pillow = _pillow()
    if isinstance(error, pillow.DecompressionBombError | pillow.DecompressionBombWarning):
        return ValueError(f"the image is {_TOO_LARGE}")
    if isinstance(error, MemoryError):
        return ValueError(reason(error))
    if isinstance(error, pillow.UnidentifiedImageError):
        return ValueError("cannot be read as an image: it is damaged, or in an unknown format")
    return ValueError(f"cannot be read as an image: {str(error) or type(error).__name__}")


class _Header(NamedTuple):
    """Of a JPEG file, and what Pillow made of it."""

    data: bytes
    mode: str
    size: Size
    arguments: Any  # of the decoder


class Opener:
    """Small JPEG files of a data set share their header, which takes longer to parse than they do
    to decode. So the last one is remembered."""

    def __init__(self) -> None:
        self._last: _Header | None = None

    def open(self, source: IO[bytes] | bytes) -> Picture:
        """Judges the size by the header alone. A file must stay open for `pixels`."""
        last = self._last
        if last and isinstance(source, bytes) and source.startswith(last.data):
            try:
                return Picture(
                    _pillow().frombytes(last.mode, last.size, source, "jpeg", last.arguments)
                )
            except (OSError, ValueError):
                pass  # the long way names the damage
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        image = _opened(file)
        is_plain = image.format == "JPEG" and not {"exif", "xmp"} & image.info.keys()
        if not is_plain:
            _turn_upright(image)
        elif isinstance(source, bytes) and math.prod(image.size) <= _SMALL_PIXELS:
            header = _Header(source[: file.tell()], image.mode, image.size, image.tile[0][3])
            self._last = header if _START_OF_SCAN in header.data[-16:] else None
        return Picture(image)


def _opened(file: IO[bytes]) -> ImageFile:
    if file.seek(0, io.SEEK_END) > MAX_HELD_BYTES:  # some decoders read all before the header
        raise ValueError(f"the image's file is past the limit of {MAX_HELD_BYTES:,} bytes")
    file.seek(0)
    pillow = _pillow()
    try:
        try:
            image: ImageFile = pillow.open(file, formats=_USUAL_FORMATS)
        except pillow.UnidentifiedImageError:
            image = pillow.open(file, formats=_other_formats())
    except Exception as error:
        file.seek(0)
        if file.read(12)[4:] in _HEIC_BRANDS:
            raise ValueError("it is a HEIC photo, which cannot be read; save it as JPEG") from None
        raise _refusal(error) from None
    if image.format == "JPEG" and not image.tile:
        raise ValueError("the image is truncated: it ends before its pixels")
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise ValueError(f"the image is {image.width} x {image.height}, {_TOO_LARGE}")
    return image


def _turn_upright(image: Image) -> None:
    from PIL import ImageOps

    try:
        if getattr(image, "is_animated", False):
            tell("it has several frames, of which the first is used")
        if image.getexif().get(_ORIENTATION, 1) in range(2, 9):
            ImageOps.exif_transpose(image, in_place=True)
            tell("turned upright, as its EXIF orientation says")
    except Exception as error:
        raise _refusal(error) from None


class Picture:
    def __init__(self, image: Image) -> None:
        self._image = image
        self.size: Size = image.size

    def pixels(self, channels: int, size: Size, crops: bool, interpolation: Interpolation) -> Array:
        """Returns [height, width, channels] from 0 to 255: uint8, or float32 if not whole."""
        try:
            image = _with_channels(self._image, channels)
            if image.size != size:
                pixels = resized(image, size, crops, interpolation)
            else:
                dtype = FLOAT32 if image.mode == "F" else UINT8
                pixels = np.frombuffer(image.tobytes(), dtype).reshape(size[1], size[0], -1)
        except Exception as error:
            raise _refusal(error) from None
        if image.mode != "F":
            return pixels
        alpha = [np.full_like(pixels, 255)] * (channels == 4)
        return np.dstack([pixels] * min(channels, 3) + alpha)


def _with_channels(image: Image, channels: int) -> Image:
    if image.mode == _MODES[channels]:
        return image
    if image.mode == "F" or image.mode.startswith("I"):
        return _from_16_bits(image)
    if image.has_transparency_data and channels < 4:
        image = image.convert("RGBA")
        if np.asarray(image.getchannel("A")).min() < 255:
            tell("its transparency is ignored")
    if channels == 1 and image.mode not in ("1", "L"):
        image = image.convert("RGB")
        if len({band.tobytes() for band in image.split()}) > 1:
            tell("turned grey, as 0.299 R + 0.587 G + 0.114 B")
    return image.convert(_MODES[channels])


def _from_16_bits(image: Image) -> Image:
    # Pillow's own conversion would turn all above 255 white.
    if image.mode in ("F", "I") and (image.mode, image.format) not in _WIDENED:
        raise ValueError("its pixels are signed or have 32 bits, in no known range; save as .npy")
    tell("its 16 bits are scaled so that 65535 is white")
    grey: Image = _pillow().fromarray((np.asarray(image) / 257).astype(FLOAT32))
    return grey
