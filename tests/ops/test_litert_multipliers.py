"""LiteRT derives multipliers in float64. Scales such as 0.03 put many results next to a tie."""

import itertools

import numpy as np
import pytest

import tinykernels as tk
from support import (
    VALID,
    Rng,
    assert_same,
    constant,
    i8,
    i16,
    i32,
    node,
    oracle,
    tensor,
    to_bytes,
    u8,
)

SEEDS = 2000
BYTES = np.arange(256, dtype=u8)


def port(rng, shape, dtype=u8, tenths=(1, 10)):
    scale = rng.choice([0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.6, 0.7, 0.9]) / rng.choice(
        tenths
    )
    return tensor(
        shape, dtype, scale, {u8: rng.integer(60, 190), i8: rng.integer(-60, 60), i16: 0}[dtype]
    )


def unary(rng, op, dtype=u8, **options):
    values = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)
    return node(op, port(rng, values.size, dtype), port(rng, values.size, dtype), **options), (
        values,
    )


def binary(rng, op):
    left, right, y = (port(rng, (256, 256)) for _ in range(3))
    a, b = np.meshgrid(BYTES, BYTES)
    b = np.where(b == right.zero_point, b + 1, b).astype(u8)
    return node(op, [left, right], y, fused_activation_function=0), (a, b)


def reduction(rng, op):
    x = port(rng, (1, 3, 1, 2000))
    return node(op, [x, constant([1, 2])], port(rng, (1, 2000)), keep_dims=False), (
        rng.array(x.shape, u8),
    )


def layer(rng, op):
    """Every byte times every weight."""
    x, y = port(rng, (1, 16, 16, 1)), port(rng, (1, 16, 16, 256))
    shape, options = (256, 1, 1, 1), {"padding": VALID, "stride_h": 1, "stride_w": 1}
    if op == "DEPTHWISE_CONV_2D":
        shape, options = (1, 1, 1, 256), options | {"depth_multiplier": 256}
    elif op == "FULLY_CONNECTED":
        shape, options = (256, 1), {"keep_num_dims": True}
    weights = constant(BYTES.reshape(shape), port(rng, (), tenths=[100]).scale, 128)
    operands = [x, weights, constant(BYTES.astype(i32), x.scale * weights.scale)]
    if op == "TRANSPOSE_CONV":
        operands = [constant(list(y.shape)), weights, x, operands[2]]
    return node(op, operands, y, **options), (BYTES.reshape(x.shape),)


# For these, `legacy_multipliers` rounds to float32, and so shows the scales on which that matters.
PARTING = [
    *((layer, op, {}) for op in ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")),
    *((binary, op, {}) for op in ("SUB", "DIV")),
    *((unary, op, {}) for op in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")),
    (unary, "RELU_N1_TO_1", {"dtype": i8}),
    (unary, "RELU6", {"dtype": i16}),
    (unary, "LEAKY_RELU", {"alpha": 0.3}),
]
OTHERS = [
    (unary, "QUANTIZE", {}),
    (layer, "FULLY_CONNECTED", {}),
    *((binary, op, {}) for op in ("ADD", "MUL")),
    *((reduction, op, {}) for op in ("MEAN", "SUM")),
    (unary, "HARD_SWISH", {}),
]


def drawn(make, op, options):
    for seed in range(SEEDS):
        model, inputs = make(Rng(seed), op, **options)
        content = to_bytes(model)
        yield content, inputs, tk.Model(content, target="litert")(*inputs)


def assert_is_literts(content, inputs, ours):
    assert_same(ours, oracle.run(content, [inputs], target="litert").outputs[0][0])


@pytest.mark.parametrize(("make", "op", "options"), PARTING)
def test_scales_on_which_float32_and_float64_part(make, op, options):
    for content, inputs, ours in drawn(make, op, options):
        older = tk.Model(content, target="litert", legacy_multipliers=True)(*inputs)
        if not np.array_equal(older, ours):
            return assert_is_literts(content, inputs, ours)
    pytest.fail("no scales tell the two apart")


@pytest.mark.parametrize(("make", "op", "options"), OTHERS)
def test_the_other_ops_near_ties(make, op, options):
    for case in itertools.islice(drawn(make, op, options), 25):
        assert_is_literts(*case)
