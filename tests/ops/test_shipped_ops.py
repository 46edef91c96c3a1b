"""LiteRT's further ops, where its kernels cannot be the oracle for a whole node."""

import numpy as np
import pytest

import tinykernels as tk
from support import (
    RELU,
    SAME,
    VALID,
    Rng,
    assert_same,
    constant,
    f32,
    i8,
    i16,
    i32,
    like,
    node,
    one_op,
    oracle,
    tensor,
    to_bytes,
)
from support.builders import blockwise


def loaded(model):
    return tk.Model(to_bytes(model), target="litert")


@pytest.mark.parametrize("dtype", [i8, i16])
@pytest.mark.parametrize("adj_y", [False, True])
@pytest.mark.parametrize("stack", [(), (3,)])
def test_each_column_of_a_matmul_has_its_own_scale(dtype, adj_y, stack):
    rng = Rng()
    weights, scales = rng.array((*stack, 12, 5), i8), rng.scales(5, 1e-3, 1e-2)
    x, y = tensor((2, 3, 4, 12), dtype, 0.01), tensor((2, 3, 4, 5), dtype, 0.04)
    values = rng.array(x.shape, dtype)

    def column(k):
        # TFLM's rounding holds for int8, and only LiteRT multiplies int16 by int8.
        right = constant(weights[..., k : k + 1].copy(), scales[k])
        model = one_op("BATCH_MATMUL", [x, right], like(y, (2, 3, 4, 1)), adj_y=False)
        return oracle.run(model, [values], target="tflm" if dtype == i8 else "litert").outputs[0][0]

    stored = weights.swapaxes(-1, -2).copy() if adj_y else weights
    right = constant(stored, scales, axis=len(stack) + (not adj_y))
    model = one_op("BATCH_MATMUL", [x, right], y, adj_y=adj_y)
    expected = np.concatenate(list(map(column, range(5))), -1)
    assert len(np.unique(expected)) > 30
    assert_same(loaded(model)(values), expected)
    assert not tk.check(to_bytes(model)).ok


def pool(x, taps, stride, padding, **options):
    window = {"filter_height": taps, "filter_width": taps, "stride_h": stride, "stride_w": stride}
    outputs = [tensor((), f32), tensor((), f32)]
    return one_op("MaxPoolingWithArgmax2D", x, outputs, padding=padding, **window, **options)


def test_a_pool_numbers_the_first_maximum_of_a_padded_window():
    image = Rng().array((1, 5, 5, 3), i8, -3, 3).astype(f32)
    maxima, places = loaded(
        pool(tensor(image.shape, f32), 3, 2, SAME, fused_activation_function=RELU)
    )(image)
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2]
    windows = windows.reshape(1, 3, 3, 3, 9)
    np.testing.assert_array_equal(maxima, np.maximum(windows.max(-1), 0))
    assert_same(places, windows.argmax(-1).astype(f32) + f32(0.1))


@pytest.mark.parametrize("place", [-1, 4, 1e20, np.nan])
def test_unpooling_refuses_a_place_outside_the_window(place):
    window = {"filter_height": 2, "filter_width": 2, "stride_h": 2, "stride_w": 2}
    x = tensor((1, 1, 1, 1), f32)
    model = loaded(one_op("MaxUnpooling2D", [x, like(x)], tensor((), f32), padding=VALID, **window))
    with pytest.raises(ValueError, match="out of range"):
        model(np.ones(x.shape, f32), np.full(x.shape, place, f32))


@pytest.mark.parametrize("index", [(0, 3), (-1, 0), (2, 0)])
def test_scattering_checks_each_coordinate(index):
    inputs = [tensor((1, 2), i32), tensor(1, f32), constant([2, 3])]
    with pytest.raises(ValueError, match="out of range"):
        loaded(one_op("SCATTER_ND", inputs, tensor((2, 3), f32)))(i32([index]), f32([1]))


@pytest.mark.parametrize("rate", [0, -16000, 4000])
def test_a_sample_rate_must_reach_the_upper_limit(rate):
    options = {
        "upper_frequency_limit": 4000,
        "filterbank_channel_count": 8,
        "dct_coefficient_count": 4,
    }
    inputs = [tensor((1, 1, 129), f32), tensor(1, i32)]
    with pytest.raises(ValueError, match="sample rate must be at least twice"):
        loaded(one_op("Mfcc", inputs, tensor((), f32), **options))(
            np.ones((1, 1, 129), f32), i32([rate])
        )


def test_a_blockwise_layer_has_its_activation_as_under_xnnpack():
    rng = Rng()
    weights = blockwise(rng.array((16, 64), i8, -8, 7), rng.array((16, 2), i8, 1, 9) / 64)
    x, values = tensor((3, 64), f32), rng.array((3, 64), f32)
    model = one_op(
        "FULLY_CONNECTED", [x, weights, None], tensor((3, 16), f32), fused_activation_function=RELU
    )
    theirs = oracle.run(model, [values], target="litert", resolver="AUTO").outputs[0][0]
    np.testing.assert_allclose(loaded(model)(values), theirs, atol=0.05)
    assert theirs.min() == 0 < theirs.max()
    with pytest.raises(tk.ModelError, match=r"BlockwiseQuantization.*--target litert"):
        tk.Model(to_bytes(model))


@pytest.mark.parametrize(
    "model",
    [
        one_op(
            "BATCH_MATMUL", [tensor((2, 2), i8, 1), tensor((2, 2), i16, 1)], tensor((2, 2), i8, 1)
        ),
        one_op(
            "CONV_2D",
            [tensor((1, 1, 1, 1), i8, 1), constant(np.ones((1, 1, 1, 1), f32))],
            tensor((), i8, 1),
        ),
        one_op("CONCATENATION", [tensor(2, f32)], tensor(2, f32), fused_activation_function=RELU),
    ],
)
def test_a_refusal_does_not_blame_tflm(model):
    with pytest.raises(tk.ModelError, match="our LiteRT target") as caught:
        loaded(model)
    assert "TFLM" not in str(caught.value)


def test_a_dynamic_range_depthwise_layer_with_one_scale():
    """LiteRT reads past that scale, so the expected values are the real ones."""
    x, weights = Rng().array((1, 3, 3, 8), f32, -1, 1), Rng("weights").array((1, 3, 3, 8), i8)
    operands = [tensor(x.shape, f32), constant(weights, 1 / 128), constant(np.zeros(8, f32))]
    strides = {"stride_w": 1, "stride_h": 1, "dilation_w_factor": 1, "dilation_h_factor": 1}
    layer = node(
        "DEPTHWISE_CONV_2D",
        operands,
        tensor((1, 1, 1, 8), f32),
        padding=VALID,
        depth_multiplier=1,
        **strides,
    )
    expected = (x * weights / 128).sum(axis=(1, 2), keepdims=True)
    assert tk.Model(to_bytes(layer), target="litert")(x) == pytest.approx(expected, abs=0.02)
