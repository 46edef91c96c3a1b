"""Lays out weights as the tuned product of csrc/nn/packed_product.h reads them."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ....graph import FLOAT32, INT8, INT16, INT32, UINT8, Array, DType, Network
from ....lowering import Op, Value, typed
from ....program.declarations import compute
from .._finish import Clamp, Dequantize, Finish, Rescale
from .._window import Window

_LEAST_STREAMED = 16 << 10  # bytes; fewer stay in the L1 cache
_MOST_STREAMED = 4 << 20  # bytes, beyond which a second copy costs more than it saves
_NEON_LANES = 4


class ProductLayout(NamedTuple):
    """A tk_product_layout."""

    lanes: int
    step_taps: int
    group_steps: int
    tap_bytes: int
    header_bytes: int
    converts: int
    pairs_bytes: int


class Product(NamedTuple):
    """A convolution of `batches` images, whose pixels have `groups` times the weights' depth."""

    weights: Any  # [channels, height, width, depth]: an array, or a Value that each call must pack
    bias: Any  # likewise, or None
    finish: Finish | Dequantize  # with arrays for multipliers and shifts
    window: Window
    batches: int
    groups: int = 1
    source: Value | None = None  # of the weights, if other layers may have them too

    @property
    def is_fed(self) -> bool:
        return isinstance(self.weights, Value) or isinstance(self.bias, Value)

    @property
    def weight_zero_point(self) -> int:
        return self.finish.weight_zero_point if isinstance(self.finish, Rescale) else 0


@functools.cache
def layout_of(isa: str, dtype: DType) -> ProductLayout:
    words = np.zeros(len(ProductLayout._fields), INT32)
    compute(typed("product_layout", dtype), isa, layout=words)
    return ProductLayout(*words.tolist())


class _TapRuns(NamedTuple):
    """A window as runs of neighbouring inputs."""

    runs_down: int
    runs_across: int
    run_taps: int


def _runs_of(product: Product) -> _TapRuns:
    _, height, width, depth = product.weights.shape
    rows, columns = product.window
    if product.groups > 1 or columns.dilation > 1:
        return _TapRuns(height, width, depth)
    if rows.dilation > 1 or width != columns.padded_size:
        return _TapRuns(height, 1, width * depth)
    return _TapRuns(1, 1, height * width * depth)


def _packed_weights(_: Network) -> dict[Hashable, Value]:
    # One copy serves all the layers that share weights, as those of an unrolled RNN do.
    return {}


def pack_weights(
    op: Op, x: Value, y: Value, product: Product, layout: ProductLayout
) -> dict[str, Any]:
    """Returns the fields of the product that describe what was packed."""
    weights, bias, finish, (rows, columns), _, groups, source = product
    rescale = finish if isinstance(finish, Rescale) else None
    runs = _runs_of(product)
    run_steps = -(-runs.run_taps // layout.step_taps)
    steps = runs.runs_down * runs.runs_across * run_steps
    grouped = run_steps - run_steps % layout.group_steps
    is_float = isinstance(finish, Clamp)
    if is_float and grouped < run_steps < steps:
        grouped = 0  # or the rest of a run would be added after later runs
    panels = -(-weights.shape[0] // groups // layout.lanes)
    panel_bytes = steps * layout.lanes * layout.step_taps * layout.tap_bytes
    pixel_bytes = groups * weights.shape[3] * layout.tap_bytes
    memory = functools.partial(_zeros, op, product.is_fed)
    fields = {
        "tables": memory(groups * panels * layout.header_bytes + INT32.itemsize * steps),
        "output_channels": weights.shape[0],
        "groups": groups,
        "panels": panels,
        "header_bytes": layout.header_bytes,
        "panel_bytes": panel_bytes,
        "steps": steps,
        "input_zero_point": rescale.input_zero_point if rescale else 0,
        "weight_zero_point": product.weight_zero_point,
        "wide": bool(rescale and rescale.wide),
        "rectifies": bool(rescale and y.dtype == INT8 and rescale.rectifies),
    }
    known = op.analysis(_packed_weights) if source and not product.is_fed else {}
    key = source, weights.shape, groups, runs, layout, product.weight_zero_point
    packed = None if key in known else memory(groups * panels * panel_bytes)
    packing: dict[str, Any] = (
        fields
        | runs._asdict()
        | {
            "weights": weights,
            "bias": bias,
            "packed": packed,
            "multipliers": rescale and rescale.multipliers,
            "shifts": rescale and rescale.shifts,
            "bytes_down": rows.dilation * columns.padded_size * pixel_bytes,
            "bytes_across": columns.dilation * pixel_bytes,
            "grouped_run_steps": grouped,
        }
    )
    if isinstance(finish, Dequantize):
        op.compute(
            "pack_product_hybrid", **packing | {"multipliers": finish.channel_scales.view(INT32)}
        )
    elif product.is_fed:
        op.step(typed("pack_product", x.dtype), False, **packing)
    else:
        op.compute(typed("pack_product", x.dtype), **packing)
    needs_ones = product.weight_zero_point and layout.tap_bytes == 1
    ones = _packed_ones(op, packing, layout) if needs_ones else None
    if packed is not None:
        known[key] = packed if isinstance(packed, Value) else Value.constant(packed)
    return fields | {
        "packed": known[key],
        "ones": ones,
        "pixel_bytes": pixel_bytes,
        "grouped_steps": runs.runs_down * runs.runs_across * grouped
        if layout.group_steps > 1
        else 0,
        "row_steps": steps // runs.runs_down if is_float and runs.runs_down > 1 else 0,
    }


def _zeros(op: Op, in_each_call: bool, nbytes: int) -> Value | Array:
    if not in_each_call:
        return op.zeros((nbytes,), UINT8)
    op.copy(None, memory := op.temporary((nbytes,), UINT8))
    return memory


def _packed_ones(op: Op, packing: dict[str, Any], layout: ProductLayout) -> Array:
    ones, zeros = op.zeros((packing["panel_bytes"],), UINT8), np.zeros(layout.lanes, INT32)
    weights = np.ones((layout.lanes, *packing["weights"].shape[1:]), INT8)
    one_panel = {"output_channels": layout.lanes, "groups": 1, "panels": 1, "bias": None}
    operands = {"weights": weights, "multipliers": zeros, "shifts": zeros, "packed": ones}
    tables = {"tables": np.zeros(packing["tables"].size, UINT8)}
    op.compute("pack_product_i8", **packing | one_panel | operands | tables)
    return ones


def streamed_weights(
    op: Op, product: Product, fields: dict[str, Any], layout: ProductLayout
) -> dict[str, Any]:
    """Returns the weights again for a call that is a single row, if they are too many for the L1
    cache.
    """
    packed, streamed = fields["packed"], None
    is_single = product.batches * math.prod(product.window.output_shape) == 1
    are_words = layout.tap_bytes == INT16.itemsize
    can_stream = layout.lanes > _NEON_LANES and not (are_words and product.weight_zero_point)
    most = _MOST_STREAMED * (4 if are_words else 1)
    is_worth_it = layout.tap_bytes < FLOAT32.itemsize and _LEAST_STREAMED <= packed.size <= most
    if is_single and can_stream and is_worth_it and product.groups == 1 and not product.is_fed:
        known, key = op.analysis(_packed_weights), ("streamed", packed)
        if key not in known:
            known[key] = Value.constant(_in_streams(packed.data, fields, are_words))
        streamed = known[key] if known[key].size else None
    return {"streamed": streamed, "streamed_bytes": streamed.size if streamed else 0}


def _in_streams(packed: Array, fields: dict[str, Any], are_words: bool) -> Array:
    panels, fours = fields["panels"], fields["panels"] // 4
    steps = packed.view(INT16).reshape(panels, fields["steps"], -1)
    steps = steps[: 4 * fours, : fields["grouped_steps"]]
    if are_words:
        steps = steps[:, ::2] & 0xFF | steps[:, 1::2] << 8
    return steps.reshape(fours, 4, *steps.shape[1:]).swapaxes(1, 2).ravel().view(UINT8)
