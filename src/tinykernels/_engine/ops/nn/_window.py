"""The geometry of sliding windows. Follows tensorflow/lite/kernels/padding.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import PastLimit, Refusal
from ...graph import Tensor
from ...lowering import Op

SAME, VALID = range(2)
BORDER = "tk.border"  # an option of our own: the padding before and after each axis
_MAX_REACH = 1 << 30  # so that positions and their differences fit int32


class Axis(NamedTuple):
    """How a window slides along one axis of an image."""

    size: int  # of the input
    outputs: int
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0  # cells of padding

    @property
    def reach(self) -> int:
        """Returns the cells from the first tap of the first window to the last tap of the last."""
        return (self.outputs - 1) * self.stride + (self.taps - 1) * self.dilation + 1

    @property
    def padded_size(self) -> int:
        return max(self.before + self.size, self.reach)

    @property
    def is_padded(self) -> bool:
        return self.padded_size > self.size


def slide(
    size: int,
    taps: int,
    stride: int,
    padding: int,
    dilation: int = 1,
    border: Sequence[int] = (0, 0),
) -> Axis:
    if border[0] or border[1]:
        whole = slide(size + border[0] + border[1], taps, stride, padding, dilation)
        return whole._replace(size=size, before=border[0])
    # SAME padding puts an odd cell at the end.
    if padding not in (SAME, VALID):
        raise Refusal(f"padding must be SAME (0) or VALID (1), found {padding}")
    if taps < 1 or stride < 1 or dilation < 1:
        name = "window size" if taps < 1 else "stride" if stride < 1 else "dilation"
        raise Refusal(f"the {name} must be at least 1, found {min(taps, stride, dilation)}")
    extent = (taps - 1) * dilation + 1
    outputs = max((size - (1 if padding == SAME else extent)) // stride + 1, 0)
    reach = (outputs - 1) * stride + extent
    if max(reach, extent) > _MAX_REACH:
        raise PastLimit(f"a window of {extent} cells is past the limit of {_MAX_REACH}")
    before = max(reach - size, 0) // 2 if outputs else 0
    # A stride or dilation that is never taken counts as 1, which opens faster paths.
    return Axis(
        size, outputs, taps, stride if outputs > 1 else 1, dilation if taps > 1 else 1, before
    )


class Window(NamedTuple):
    rows: Axis
    columns: Axis

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.rows.outputs, self.columns.outputs

    def fields(self) -> dict[str, int]:
        """Returns TK_WINDOW_FIELDS of csrc/nn/window.h."""
        rows, columns = self
        return {
            "input_height": rows.size,
            "input_width": columns.size,
            "output_height": rows.outputs,
            "output_width": columns.outputs,
            "filter_height": rows.taps,
            "filter_width": columns.taps,
            "stride_height": rows.stride,
            "stride_width": columns.stride,
            "dilation_height": rows.dilation,
            "dilation_width": columns.dilation,
            "pad_top": rows.before,
            "pad_left": columns.before,
        }


def window_of(op: Op, image: Tensor, height: int, width: int) -> Window:
    """Returns the window that a builtin's options slide over an NHWC image."""
    op.check_rank(image, 4)
    padding = op.option("padding")

    def axis(size: int, taps: int, letter: str, border: Sequence[int]) -> Axis:
        stride = op.option(f"stride_{letter}", low=1)
        dilation = op.option(f"dilation_{letter}_factor", 1, low=1)
        return slide(size, taps, stride, padding, dilation, border)

    rows, columns = op.node.options.get(BORDER, ((0, 0), (0, 0)))
    return Window(
        axis(image.shape[1], height, "h", rows), axis(image.shape[2], width, "w", columns)
    )
