"""How arrays become a model's steps."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ..._engine.graph import Array, Shape, Tensor
from ..._engine.runtime.windows import fills_in_order
from ..notes import tell
from ..reading import Reading
from ..samples import Channels, LogWatcher, caution_about_hop, in_step, long_axes, slid, watched
from ..spelling import given
from ..values import is_quantized, stored
from .reader import Block, StoredArray, rows_per_block

_BLOCK_VALUES = 1 << 17


def array_steps(
    arrays: Sequence[StoredArray],
    ports: Sequence[Tensor],
    reading: Reading,
    watch: LogWatcher | None,
) -> Iterator[Block]:
    hop, normalization = reading.hop, reading.normalize
    if len(arrays) != len(ports):
        raise ValueError(
            f"the model has {len(ports)} inputs; give an .npz file with input_0, input_1 and so on"
        )
    pairs = list(zip(arrays, ports, strict=True))
    widths = [_row_width(array.shape, port) if hop else None for array, port in pairs]
    if hop and not any(widths):
        caution_about_hop()
    for array, port in pairs:
        _check_type(array, port, normalization is not None)
    steps = [_count(a, port, width, hop) for (a, port), width in zip(pairs, widths, strict=True)]
    if len(set(steps)) > 1:
        raise ValueError(f"the inputs must have equally many steps, found {steps}")

    def steps_of(array: StoredArray, port: Tensor, width: int | None) -> Iterator[Array]:
        if width is None:
            blocks, shapes = array.blocks(port.shape, rows_per_block(ports)), _samples(array, port)
        else:
            channels = Channels(list(map(str, range(width))), port.size // width, hop or 1)
            blocks = array.blocks((width,), max(_BLOCK_VALUES // width, 1))
            blocks, shapes = watched(blocks, channels, watch), [(width,)]
        if normalization:
            blocks = stored(normalization.applied(blocks, shapes), port)
        else:
            blocks = _typed(blocks, array, port)
        return blocks if width is None else slid(blocks, channels.length, hop, port.shape)

    return in_step(*map(zip, map(steps_of, arrays, ports, widths)))


def _row_width(shape: Shape, port: Tensor) -> int | None:
    """Returns the row's width for an array that is a run of samples.

    None if it holds whole steps, or does not fit.
    """
    axes, wanted = long_axes(shape), long_axes(port.shape)
    width = math.prod(axes[1:] if axes[1:] else wanted[1:])
    is_unswapped = len(axes) < 3 or len(wanted) < 2 or axes[1:] == wanted[1 - len(axes) :]
    fits = (
        0 < width < port.size and fills_in_order(width, port.shape) and not math.prod(axes) % width
    )
    return width if fits and is_unswapped else None


def _samples(array: StoredArray, port: Tensor) -> list[Shape]:
    """Returns the shape of a step in the array, if it has axes for one, and in the model."""
    tails = (array.shape[start:] for start in reversed(range(len(array.shape))))
    return [*(tail for tail in tails if math.prod(tail) == port.size), port.shape]


def _check_type(array: StoredArray, port: Tensor, is_normalized: bool) -> None:
    takes_reals = is_quantized(port) or port.dtype.kind == "f"
    if is_normalized or (takes_reals and array.dtype.kind == "f"):
        return
    try:
        array.check_dtype(port)
    except ValueError as error:
        advice = f"; if they are real values, pass {given('normalize', '0/1')} or their own units"
        raise ValueError(f"{error}{advice if takes_reals else ''}") from None


def _count(array: StoredArray, port: Tensor, width: int | None, hop: int | None) -> int:
    if width and hop:
        return (math.prod(array.shape) - port.size) // (width * hop) + 1
    try:
        return array.count_steps(port)
    except ValueError as error:
        is_longer = math.prod(array.shape) > port.size and _row_width(array.shape, port)
        advice = f"; pass {given('hop')} to slide over it" if is_longer else ""
        raise ValueError(f"{error}{advice}") from None


def _typed(blocks: Iterator[Array], array: StoredArray, port: Tensor) -> Iterator[Array]:
    if array.dtype.name == port.dtype.name:
        return blocks
    if port.dtype.kind == "f":
        tell(f"converted from {array.dtype.name} to {port.dtype}")
    return stored(blocks, port)
