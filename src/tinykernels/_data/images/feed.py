"""How an image becomes a model's input."""

from __future__ import annotations

import functools
import math
from typing import IO, NamedTuple

import numpy as np

from ..._engine.graph import FLOAT32, INT8, UINT8, Array, Graph, Tensor
from ..._engine.runtime import affine
from ..audio.feed import Watcher
from ..notes import caution, tell
from ..reading import Reading
from ..spelling import given, named
from ..values import count_saturated, held_range, is_quantized
from .pixels import Pixels, infer_pixels
from .reader import Opener
from .resizing import ORIGINS, Size

_SHADES = np.arange(256).reshape(256, 1)
_MOST_SATURATED = 0.05  # of the shades


class ImageLayout(NamedTuple):
    size: Size
    channels: int
    is_planar: bool = False  # NCHW

    def __str__(self) -> str:
        colours = {1: "grey", 3: "RGB", 4: "RGBA"}[self.channels]
        order = ", channels first" if self.is_planar else ""
        return f"{self.size[0]} x {self.size[1]} {colours}{order}"


def _layout(port: Tensor, found: Size | None) -> ImageLayout | None:
    # A flat input takes any image of as many values, and otherwise wants a square one.
    axes = list(port.shape)
    if len(axes) == 4 and axes[0] == 1:
        del axes[0]
    if sum(size > 1 for size in axes) > 1:
        match axes:
            case [1, height, width] | [height, width]:
                return ImageLayout((width, height), 1)
            case [height, width, 1 | 3 | 4 as channels]:
                return ImageLayout((width, height), channels)
            case [3 | 4 as channels, height, width]:
                return ImageLayout((width, height), channels, is_planar=True)
        return None
    squares = [(math.isqrt(port.size // channels),) * 2 for channels in (1, 3)]
    for width, height in [found, *squares] if found else squares:
        if port.size > 1 and port.size in (width * height, 3 * width * height):
            return ImageLayout((width, height), port.size // (width * height))
    return None


class _PixelMap(NamedTuple):
    """All that is the same for every image of one size."""

    layout: ImageLayout
    table: Array  # the stored values [channels, 256], or [1, 256] if all are alike
    offset: Array | None  # if the table only adds this to each byte
    choice: str
    doubt: str | None


class ImageFeed:
    def __init__(self, graph: Graph, reading: Reading) -> None:
        self._graph, self._reading, self._port = graph, reading, graph.inputs[0]
        self._opener = Opener()
        self._last: tuple[Size, _PixelMap] | None = None

    @functools.cached_property
    def pixels(self) -> Pixels:
        return self._reading.pixels or infer_pixels(self._graph)

    @functools.cached_property
    def problem(self) -> str | None:
        """Returns why no image can be read."""
        is_flat = sum(size > 1 for size in self._port.shape) == 1
        if len(self._graph.inputs) > 1 or not (is_flat or _layout(self._port, None)):
            return f"an image does not fit {', '.join(map(str, self._graph.inputs))}"
        try:
            _ = self.pixels
        except ValueError as error:
            return str(error)
        return None

    def step(self, source: IO[bytes] | bytes, watch: Watcher | None) -> Array:
        """Returns the image as one step, [1, *shape]. `watch` is shown the pixels."""
        picture = self._opener.open(source)
        layout, _, _, choice, doubt = self._map_for(picture.size)
        tell(choice)
        if doubt:
            caution(doubt)
        pixels = picture.pixels(
            layout.channels, layout.size, self._reading.crop, self._reading.interpolation
        )
        if watch:
            watch(pixels)
        return self.step_of(pixels, picture.size)

    def _map_for(self, size: Size) -> _PixelMap:
        last = self._last
        if last is None or last[0] != size:
            self._last = last = size, self._conversion(size)
        return last[1]

    def step_of(self, pixels: Array, found: Size | None = None) -> Array:
        """Takes pixels that fit the input already. `found` is the size that the image had."""
        layout, table, offset, _, _ = self._map_for(found or (pixels.shape[1], pixels.shape[0]))
        if pixels.dtype != UINT8:
            values = self._stored(pixels)
        elif offset is not None:
            values = (pixels + offset).view(table.dtype)
        elif len(table) == 1:
            values = table.take(pixels)
        else:
            values = table.take(pixels + 256 * np.arange(len(table)))
        return (values.transpose(2, 0, 1) if layout.is_planar else values).reshape(
            1, *self._port.shape
        )

    def _conversion(self, found: Size) -> _PixelMap:
        if self.problem:
            raise ValueError(self.problem)
        port, reading, pixels = self._port, self._reading, self.pixels
        if (layout := _layout(port, found)) is None:
            raise ValueError(f"the image is {found[0]} x {found[1]}, but the model takes {port}")
        if layout.size != found and not reading.resize:
            raise ValueError(
                f"the image is {found[0]} x {found[1]}, but the model takes {layout}; "
                f"pass {given('resize', True)}, or {given('crop', True)} to keep its proportions"
            )
        if any(len(part) not in (1, layout.channels) for part in (pixels.mean, pixels.deviation)):
            raise ValueError(
                f"{named('pixels')} must have one value for each channel of {layout}, or one"
            )
        choice = f"read as an image of {layout}, pixels {pixels.name}"
        if not reading.pixels:
            choice += " (inferred from the input's quantization)"
        if self._takes_bytes:
            choice += ", fed as pixel - 128" if port.dtype == INT8 else ", fed as they are"
        if layout.size != found:
            choice += ", cropped to its middle and resized" if reading.crop else ", resized"
            choice += f" ({reading.interpolation}, {ORIGINS[reading.interpolation]})"

        real, doubt = pixels.real(_SHADES), None
        if is_quantized(port) and count_saturated(real, port) > _MOST_SATURATED * real.size:
            low, high = held_range(port)
            doubt = f"pixels {pixels.name} saturate, since the input holds {low:.4g} to {high:.4g}"
        table = np.ascontiguousarray(self._stored(_SHADES).T)
        if len(set(table[0].tolist())) < 16:
            doubt = doubt or f"the input tells few shades apart with pixels {pixels.name}"
        only_adds = table.itemsize == 1 and np.array_equal(table, _SHADES.T + int(table[0, 0]))
        return _PixelMap(
            layout, table, table.view(UINT8)[0, 0] if only_adds else None, choice, doubt
        )

    @functools.cached_property
    def _takes_bytes(self) -> bool:
        # Firmware gives an 8-bit input the camera's bytes, whatever range they stand for.
        return self._reading.pixels is None and self._port.dtype in (INT8, UINT8)

    def _stored(self, pixels: Array) -> Array:
        port = self._port
        if self._takes_bytes:
            return affine.quantize(pixels.astype(FLOAT32), port.dtype, 1, np.iinfo(port.dtype).min)
        return affine.quantize(self.pixels.real(pixels), port.dtype, port.scale, port.zero_point)
