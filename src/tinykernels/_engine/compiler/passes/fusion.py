"""Makes one step of several."""

from __future__ import annotations

import math

import numpy as np

from ...graph import FLOAT32, DType
from ...program.builder import Step
from ...program.maps import Chain, Map, applied, joined
from ...program.memory import Kind, Value
from .flow import Flow
from .pointwise import map_before, map_of, steps_for

_LONGEST_CHAIN = 8  # of maps on wider numbers, between two on bytes
_FLOAT_CLAMPS = {"relu_f32": (0.0, math.inf), "relu6_f32": (0.0, 6.0)}
# The last thing that these kernels do is to clamp their output from `low` to `high`.
_CLAMPING = (
    *("product_", "staged_depthwise_", "conv_", "depthwise_conv_", "fully_connected_"),
    *("winograd", "sliding_depthwise", "direct_depthwise", "add_", "sub_", "mul_"),
)
_TAKES_RESIDUAL = {"add_i8": ("product_i8",), "add_f32": ("product_f32", "product_fused_f32")}


def fuse_tables(flow: Flow) -> None:
    # A chain of maps from bytes to bytes becomes one table; one that changes nothing, nothing.
    for step in flow.steps():
        if step.kernel.is_pointwise and step.fields["output"].dtype.itemsize <= 2:
            _shorten(flow, flow.current(step))


def _shorten(flow: Flow, step: Step) -> None:
    chain, x = _chain_ending_in(flow, step)
    shorter = joined((), chain)
    if len(shorter) >= len(chain):
        return
    y = step.operand("output")
    if shorter or flow.producer(y) is None or not flow.is_settled(x.home, step):
        flow.replace(step, *steps_for(flow.builder, shorter, x, y.bytes(), step.origin))
    else:
        flow.redirect(y, x)


def _chain_ending_in(flow: Flow, step: Step) -> tuple[Chain, Value]:
    """Returns the maps back to an input that is as narrow as the step's output, and that input."""
    isa, x = flow.builder.settings.isa, step.operand("input").bytes()
    last = map_of(step, isa)
    if last is None:
        return (), x
    chain: Chain = (last,)
    best = chain, x
    for _ in range(_LONGEST_CHAIN):
        if (earlier := map_before(flow, x, chain[0].source.itemsize)) is None:
            break
        chain, x = (earlier[0], *chain), earlier[1]
        if chain[0].source.itemsize == last.target.itemsize:
            best = chain, x
            if last.target.itemsize > 1:
                break
    return best


def fuse_clamps(flow: Flow) -> None:
    # A map that only clamps joins the step before it, which clamps anyway.
    for step in flow.steps():
        if not step.kernel.is_pointwise:
            continue
        first = flow.feeder(step, "input")
        if first is None or not first.kernel.name.startswith(_CLAMPING):
            continue
        map_, y = map_of(step, flow.builder.settings.isa), step.operand("output")
        if map_ is None or "low" not in first.fields or len(flow.writers(y.buffer)) != 1:
            continue
        given = first.fields["output"]
        if y.buffer.kind is Kind.STATE or map_.target.itemsize != given.dtype.itemsize:
            continue
        if bounds := _narrowed(first.fields["low"], first.fields["high"], given.dtype, map_):
            output = y.bytes().view((y.extent // given.dtype.itemsize,), given.dtype)
            changed = flow.builder.changed(first, output=output, low=bounds[0], high=bounds[1])
            flow.replace(first, changed)
            flow.remove(step)


def _narrowed(low: float, high: float, dtype: DType, map_: Map) -> tuple[float, float] | None:
    """Returns the bounds that do the work of these and of the map after them, if there are such."""
    if dtype == FLOAT32 and map_.kernel in _FLOAT_CLAMPS:
        least, most = _FLOAT_CLAMPS[map_.kernel]
        return (max(least, low), min(most, high)) if low <= most and least <= high else None
    if dtype.kind != "i" or not low <= high:
        return None
    if map_.kernel not in ("lookup", "requantize_i16_i16"):
        return None
    inputs = np.arange(int(low), int(high) + 1).astype(dtype)
    outputs = applied((map_,), inputs).view(dtype)
    least, most = int(outputs[0]), int(outputs[-1])
    if not low <= least <= most <= high:
        return None
    is_clamp = outputs.tobytes() == np.minimum(np.maximum(inputs, least), most).tobytes()
    return (least, most) if is_clamp else None


def fuse_residuals(flow: Flow) -> None:
    # An ADD of two whole tensors joins the product that gives the later one.
    for step in flow.steps():
        if step.kernel.name not in _TAKES_RESIDUAL:
            continue
        if len({operand.extent for operand in step.operands}) > 1:
            continue
        if flow.producer(step.operand("output")) is not step:
            continue
        if not _join_product(flow, step, "left", "right"):
            _join_product(flow, step, "right", "left")


def _join_product(flow: Flow, add: Step, own: str, other: str) -> bool:
    product = flow.feeder(add, own)
    if product is None or product.kernel.name not in _TAKES_RESIDUAL[add.kernel.name]:
        return False
    if product.fields["groups"] > 1 or product.fields["residual"] is not None:
        return False
    if not flow.is_settled(add.operand(other).buffer, product):
        return False
    joined_step = flow.builder.changed(
        product,
        output=add.fields["output"],
        residual=add.fields[other],
        residual_is_left=other == "left",
        adder=np.frombuffer(add.args, np.uint8),
        adder_bytes=len(add.args),
    )
    if product.takes_block and not joined_step.takes_block:
        return False
    add.operand("output").buffer.is_over_read = True  # the sum is made in place, by whole vectors
    flow.replace(product, joined_step)
    flow.remove(add)
    return True
