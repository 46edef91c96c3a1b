"""The signal ops with state."""

from __future__ import annotations

from ..._engine.graph import BOOL, INT16, UINT32, Node, Shape, Tensor
from ..._engine.runtime.arguments import as_bounded, as_integer, as_real
from ..audio import nodes
from ..kernels.base import StreamKernel, result


class Framer(StreamKernel):
    """Cuts int16 or float32 [..., samples] into overlapping [..., frames, frame_size].

    A chunk is a whole number of steps, and gives one frame for each. A call returns the frames and
    whether all of them are complete; those that are not are zeros. With `prefill` the stream
    starts with frame_size - frame_step zeros, so that every frame is complete.
    """

    def __init__(self, frame_size: int, frame_step: int, prefill: bool = False) -> None:
        size, step = as_integer(frame_size, "frame_size"), as_integer(frame_step, "frame_step")
        example = Tensor((max(step, 1),), INT16)
        super().__init__(example, frame_size=size, frame_step=step, prefill=bool(prefill))

    def _node(self, x: Tensor) -> Node:
        return nodes.signal_op("Framer", [x], [result(x.dtype), result(BOOL)], **self._given)

    def _stream_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self._given["frame_step"])


class OverlapAdd(StreamKernel):
    """Sums int16 or float32 [..., frames, frame_size] into [..., frames * frame_step].

    int16 sums saturate. A chunk may hold any number of frames.
    """

    def __init__(self, frame_step: int) -> None:
        step = as_integer(frame_step, "frame_step")
        super().__init__(Tensor((1, max(step, 1)), INT16), frame_step=step)

    def _node(self, x: Tensor) -> Node:
        code = nodes.type_code(x.dtype)
        return nodes.signal_op("OverlapAdd", [x], [result(x.dtype)], T=code, **self._given)

    def _stream_shape(self, shape: Shape) -> Shape:
        return (*shape[:-2], 1, *shape[-1:])


class FilterBankSpectralSubtraction(StreamKernel):
    """Subtracts a running estimate of the noise from one frame of uint32 [..., num_channels].

    A call returns the channels and the estimate; `run` takes many frames. Odd channels use
    `alternate_smoothing`, unless it is 0.
    """

    def __init__(
        self,
        num_channels: int,
        smoothing: float,
        alternate_smoothing: float,
        smoothing_bits: int,
        min_signal_remaining: float,
        clamping: bool,
        spectral_subtraction_bits: int = 14,
    ) -> None:
        channels = as_integer(num_channels, "num_channels")
        bits = as_bounded(spectral_subtraction_bits, "spectral_subtraction_bits", 0, 31)
        super().__init__(
            Tensor((max(channels, 1),), UINT32),
            num_channels=channels,
            smoothing=as_real(smoothing, "smoothing", 0, 1),
            alternate_smoothing=as_real(alternate_smoothing, "alternate_smoothing", 0, 1),
            smoothing_bits=as_integer(smoothing_bits, "smoothing_bits"),
            min_signal_remaining=as_real(min_signal_remaining, "min_signal_remaining", 0, 1),
            clamping=bool(clamping),
            spectral_subtraction_bits=bits,
        )

    def _node(self, x: Tensor) -> Node:
        alternate = self._given["alternate_smoothing"] or self._given["smoothing"]
        node = nodes.spectral_subtraction(x, **self._given | {"alternate_smoothing": alternate})
        node.op, node.is_custom = "tk.BatchedSpectralSubtraction", False
        return node
