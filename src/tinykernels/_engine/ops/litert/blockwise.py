"""Layers whose int4 weights have a scale for each block of a row: see csrc/litert/blockwise.h."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT16, FLOAT32, INT8, INT16, INT32, Array
from ...lowering import Op, Value, litert
from ..elementwise._steps import map_pairs
from ..nn._weights import Operands
from ..nn.fully_connected import dense_output
from ._compose import apply, cast, has_blocks
from .hybrid import dense_range, quantized

_TILE = 64  # equals TK_BLOCKWISE_TILE


def _blocks(op: Op) -> tuple[Array, Array]:
    """Returns the weights as [rows, blocks, block size], and their scales as [rows, blocks]."""
    weights, tensor = op.input(1, INT8, or_int4=True), op.node.inputs[1]
    assert tensor is not None
    assert tensor.blocks is not None
    size, scales, zero_points = tensor.blocks.size, tensor.blocks.scales, tensor.blocks.zero_points
    if weights.data is None or not weights.special_type or weights.rank != 2 or not weights.size:
        op.fail(
            f"weights with BlockwiseQuantization must be a constant int4 matrix, found {weights}"
        )
    rows, depth = weights.shape
    if size < 2 or size % 2 or depth % size:
        op.fail(f"the block size must be even and divide the rows of {weights}, found {size}")
    if scales.data is None or scales.dtype != FLOAT16 or scales.size != weights.size // size:
        op.fail(f"expected a constant float16 scale for each block of {weights}, found {scales}")
    if zero_points and zero_points.data is not None and zero_points.data.any():
        op.fail(f"the blocks of {weights} have zero points, which LiteRT ignores")
    op.reserve(2 * scales.nbytes)
    with np.errstate(invalid="ignore"):
        return weights.data.reshape(rows, -1, size), scales.data.reshape(rows, -1).astype(FLOAT32)


@litert("EMBEDDING_LOOKUP", when=has_blocks)
def look_up(op: Op) -> None:
    op.check_counts(2)
    indices, (table, scales) = op.input(0, INT32), _blocks(op)
    op.check_rank(indices, 1)
    rows = cast(op, apply(op, "GATHER", [table, indices], INT8), FLOAT32)
    own = apply(op, "GATHER", [scales[..., None], indices], FLOAT32)
    y = op.output(0, (indices.size, table[0].size), FLOAT32)
    map_pairs(op, "mul_f32", rows, own, y.view(rows.shape), low=-np.inf, high=np.inf)


@litert("FULLY_CONNECTED", when=has_blocks)
def fully_connected(op: Op) -> None:
    op.check_counts(range(2, 4))
    op.check_type(op.declared(), FLOAT32)
    x, bias, (weights, scales) = op.input(0, FLOAT32), op.optional_input(2, FLOAT32), _blocks(op)
    y, matrix = dense_output(op, Operands(x, op.input(1, INT8, or_int4=True), bias))
    if not y.size:
        return
    channels, depth = matrix.shape
    steps, finish = quantized(op, x.view((x.size // depth, depth)), scales[:, 0])
    sums = _block_sums(op, cast(op, steps, INT16), weights, scales)

    # The sums are of the stored inputs, so the share of each row's zero point is taken out.
    with np.errstate(all="ignore"):
        totals = np.add.accumulate(scales * weights.sum(2, INT32).astype(FLOAT32), axis=1)[:, -1]
    zero_points = cast(op, finish.image_zero_points, FLOAT32).view((steps.shape[0], 1))
    sums = apply(
        op, "SUB", [sums, apply(op, "MUL", [zero_points, totals.copy()], FLOAT32)], FLOAT32
    )
    sums = apply(op, "MUL", [sums, finish.image_scales.view(zero_points.shape)], FLOAT32)
    term = bias.view((channels,)) if bias else Value.constant(np.array(-0.0, FLOAT32))
    low, high = dense_range(op)
    map_pairs(op, "add_f32", sums, term, y.view(sums.shape), low=low, high=high)


def _block_sums(op: Op, x: Value, weights: Array, scales: Array) -> Value:
    (channels, blocks, size), rows = weights.shape, x.shape[0]
    tiles = -(-channels // _TILE)

    def in_tiles(array: Array, last: int) -> Array:
        padded = op.zeros((tiles * _TILE, *array.shape[1:]), array.dtype)
        padded[:channels] = array
        return np.ascontiguousarray(padded.reshape(tiles, _TILE, -1, last).swapaxes(1, 2))

    sums = op.temporary((rows, tiles * _TILE), FLOAT32)
    op.step(
        "blockwise_sums",
        macs=rows * weights.size,
        input=x,
        weights=in_tiles(weights, 2),
        scales=in_tiles(scales, 1),
        output=sums,
        rows=rows,
        tiles=tiles,
        blocks=blocks,
        pairs=size // 2,
    )
    return apply(
        op, "SLICE", [sums, np.zeros(2, INT32), np.array([rows, channels], INT32)], FLOAT32
    )
