"""The pooling functions and the 3D ops, against a NumPy model and against TFLM."""

import math

import numpy as np
import pytest

import tinykernels as tk
from cases.pooling import pool
from support import (
    VALID,
    Rng,
    assert_both_refuse,
    assert_same,
    f32,
    i8,
    i16,
    like,
    one_op,
    oracle,
    tensor,
    to_bytes,
    u8,
)
from tinykernels._engine import settings

FUNCTIONS = {"average": tk.average_pool, "max": tk.max_pool, "l2": tk.l2_pool}
KINDS = [(kind, dtype) for kind in ("average", "max") for dtype in (f32, i8, i16)] + [("l2", f32)]
ACTIVATIONS = [None, "relu", "relu_n1_to_1", "relu6", "tanh", "sign_bit", "sigmoid"]
ARM_NN_NAMES = ["None", "Relu", "ReluN1To1", "Relu6", "Tanh", "SignBit", "Sigmoid"]
REAL_FUNCTIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "relu_n1_to_1": lambda x: np.clip(x, -1, 1),
    "relu6": lambda x: np.clip(x, 0, 6),
    "tanh": np.tanh,
    "sign_bit": lambda x: np.signbit(x) * 1.0,
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
}


def reduced(kind, cells):
    if kind == "max":
        return cells.max(axis=1)
    count = cells.shape[1]
    if cells.dtype.kind == "i":
        total = cells.sum(axis=1, dtype=np.int64)
        return np.sign(total) * ((2 * np.abs(total) + count) // (2 * count))
    mean = np.cumsum(cells * cells if kind == "l2" else cells, axis=1)[:, -1] / f32(count)
    # NumPy only estimates a float32 root on 32-bit ARM. That of a float64 rounds to the right one.
    return np.sqrt(mean, dtype=np.float64).astype(f32) if kind == "l2" else mean


def expected_pool(kind, x, sizes, strides, padding):
    windows = []
    for length, size, stride in zip(x.shape[1:-1], sizes, strides, strict=True):
        count = math.ceil((length if padding == "same" else length - size + 1) / stride)
        before = max((count - 1) * stride + size - length, 0) // 2
        starts = range(-before, count * stride - before, stride)
        windows.append([slice(max(start, 0), start + size) for start in starts])
    y = np.empty((len(x), *map(len, windows), x.shape[-1]), x.dtype)
    for index in np.ndindex(y.shape[1:-1]):
        cells = x[:, *(axis[i] for axis, i in zip(windows, index, strict=True))]
        y[:, *index] = reduced(kind, cells.reshape(len(x), -1, x.shape[-1]))
    return y


def custom_op(name, x, output_shape, **options):
    defaults = {
        "data_format": "NDHWC",
        "padding": "VALID",
        "ksize": [1, 2, 2, 2, 1],
        "strides": [1, 1, 1, 1, 1],
    }
    return to_bytes(one_op(name, x, like(x, output_shape), **defaults | options))


@pytest.mark.parametrize("isa", tk.available_isas())
@pytest.mark.parametrize(("kind", "dtype"), KINDS)
def test_functions_equal_the_model(isa, kind, dtype):
    rng = Rng(kind)
    for _ in range(10):
        axes, padding = rng.choice([2, 3, 3]), rng.choice(["same", "valid"])
        sizes, strides = rng.shape(axes, 1, 4), rng.shape(axes, 1, 3)
        lengths = [(size if padding == "valid" else 1) + rng.integer(0, 5) for size in sizes]
        x = rng.array((rng.integer(1, 2), *lengths, rng.choice([1, 3, 16, 37, 70])), dtype)
        with settings.override(isa=isa):
            y = FUNCTIONS[kind](x, sizes, strides, padding)
        assert_same(y, expected_pool(kind, x, sizes, strides, padding))


@pytest.mark.skipif(not oracle.is_live(), reason="TFLM has no wheel for this platform")
@pytest.mark.parametrize(("kind", "dtype"), KINDS)
@pytest.mark.parametrize("code", range(4))
def test_functions_equal_tflm_in_2d_and_at_depth_one(kind, dtype, code):
    rng = Rng(code)
    options = {"strides": (2, 1), "padding": 0, "fused_activation_function": code}
    model = pool(rng, f"{kind.upper()}_POOL_2D", dtype, (3, 2), **options)
    (port,) = model.graphs[0].inputs
    x = rng.array(port.shape, dtype, specials=True)
    ((expected,),) = oracle.run(model, [x]).outputs
    quantization = None if dtype is f32 else (port.scale, port.zero_point)
    given = {"padding": "same", "activation": ACTIVATIONS[code], "quantization": quantization}
    assert_same(FUNCTIONS[kind](x, (3, 2), (2, 1), **given), expected)
    assert_same(FUNCTIONS[kind](x[:, None], (1, 3, 2), (1, 2, 1), **given)[:, 0], expected)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_float_activations(activation):
    x = Rng().array((1, 4, 4, 4, 9), f32, -20, 20)
    pooled = expected_pool("average", x, (2, 2, 2), (2, 2, 2), "valid")
    expected = REAL_FUNCTIONS[activation](pooled.astype(np.float64))
    y = tk.average_pool(x, 2, activation=activation)
    if activation in ("tanh", "sigmoid"):  # these follow the platform's libm
        np.testing.assert_array_max_ulp(y, expected.astype(f32), 4)
    else:
        assert_same(y, expected.astype(f32))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("dtype", "quantization"),
    [(i8, (1 / 16, -20)), (i8, (1 / 256, 100)), (i16, (1 / 32, 0)), (i8, None)],
)
def test_quantized_activations(activation, dtype, quantization):
    scale, zero_point = quantization or (1, 0)
    x = np.arange(-128, 128).astype(dtype).reshape(1, 16, 16, 1)
    steps = REAL_FUNCTIONS[activation]((x.astype(np.float64) - zero_point) * scale) / scale
    expected = np.trunc(steps + np.copysign(0.5, steps)) + zero_point
    expected = np.clip(expected, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    assert_same(tk.max_pool(x, 1, activation=activation, quantization=quantization), expected)


@pytest.mark.parametrize(("kind", "dtype"), KINDS[:-1])
def test_custom_ops(kind, dtype):
    rng = Rng(kind)
    for activation, name in zip(ACTIVATIONS, ARM_NN_NAMES, strict=True):
        padding, quantization = rng.choice(["same", "valid"]), rng.quantization(dtype)
        x = rng.array((3, 2, 4, 5, 6, 7), dtype)
        pooled = expected_pool(kind, x.reshape(6, *x.shape[2:]), (2, 3, 4), (2, 1, 3), padding)
        given = {"activation": activation, "quantization": None if dtype is f32 else quantization}
        expected = tk.max_pool(pooled, 1, **given).reshape(3, 2, *pooled.shape[1:])
        model = custom_op(
            f"{kind.title()}Pool3D",
            tensor(x.shape[1:], dtype, *quantization),
            expected.shape[1:],
            ksize=[1, 2, 3, 4, 1],
            strides=[1, 2, 1, 3, 1],
            padding=padding.upper(),
            activation=f"kTfLiteAct{name}",
        )
        assert_same(tk.Model(model).run(x), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_format": "NCDHW"}, "data_format must be 'NDHWC'"),
        ({"padding": "FULL"}, "padding must be 'SAME' or 'VALID'"),
        ({"ksize": [2, 2, 2]}, "ksize must be"),
        ({"ksize": 2}, "ksize must be"),
        ({"strides": [2, 1, 1, 1, 1]}, "strides must be"),
        ({"strides": [1, 1, 0, 1, 1]}, "stride must be at least 1"),
        ({"ksize": [1, 1, 1, 1, 1]}, "give shape"),
    ],
)
def test_custom_ops_refuse_bad_options(options, message):
    model = custom_op("MaxPool3D", tensor((1, 3, 3, 3, 2), f32), (1, 2, 2, 2, 2), **options)
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(model)


@pytest.mark.parametrize(
    ("op", "x", "y", "message"),
    [
        ("MAX_POOL_2D", (u8, 1.0), (u8, 1.0), "found uint8"),
        ("L2_POOL_2D", (i8, 1.0), (i8, 1.0), "expected float32"),
        ("AVERAGE_POOL_2D", (i8, 1.0), (i8, 2.0), "the output must too"),
        ("MAX_POOL_2D", (i8, 1.0, 3), (i8, 1.0, 4), "the output must too"),
    ],
)
def test_builtins_refuse_what_tflm_refuses(op, x, y, message):
    options = {"filter_height": 1, "filter_width": 1, "stride_h": 1, "stride_w": 1}
    assert_both_refuse(
        one_op(op, tensor((1, 2, 2, 1), *x), tensor((1, 2, 2, 1), *y), **options), message
    )


def test_arguments_in_their_other_forms():
    x = Rng().array((1, 6, 6, 3), i16)
    expected = expected_pool("max", x, (2, 2), (2, 2), "valid")
    assert_same(tk.max_pool(x, np.int64(2)), expected)
    assert_same(tk.max_pool(memoryview(x), np.array([2, 2]), [2, 2], "VALID"), expected)
    assert_same(tk.max_pool(np.asfortranarray(x).astype(">i2"), 2), expected)
    out = np.empty_like(expected)
    assert tk.max_pool(x, 2, out=out) is out
    assert_same(out, expected)


def test_empty_results_and_huge_windows():
    x = Rng().array((1, 3, 3, 2), f32)
    assert tk.average_pool(x, 4).shape == (1, 0, 0, 2)
    assert tk.average_pool(x[:0], 2).shape == (0, 1, 1, 2)
    assert_same(tk.max_pool(x, 10**9, padding="same"), x.max(axis=(1, 2), keepdims=True))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"x": np.zeros((4, 4, 1), f32)}, ValueError, "NHWC or NDHWC"),
        ({"x": np.zeros((1, 4, 4, 1))}, TypeError, "float64"),
        ({"size": 0}, ValueError, "size must be at least 1"),
        ({"size": 2.0}, TypeError, "size must be an integer"),
        ({"size": (2, 2, 2)}, ValueError, "size must be one number or 2"),
        ({"stride": (1, -1)}, ValueError, "stride must be at least 1"),
        ({"padding": "full"}, ValueError, "padding must be"),
        ({"activation": "gelu"}, ValueError, "activation must be one of"),
        ({"quantization": 0.5}, TypeError, "scale, zero_point"),
        ({"quantization": (0.0, 0)}, ValueError, "positive float32"),
        ({"quantization": (1.0, 128)}, ValueError, "a value of int8"),
        ({"x": np.zeros((1, 4, 4, 1), f32), "quantization": (1, 0)}, ValueError, "integer input"),
        ({"out": np.zeros((1, 2, 2, 2), i8)}, ValueError, "out must have shape"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        tk.average_pool(**{"x": np.zeros((1, 4, 4, 1), i8), "size": 2} | arguments)


def test_an_int8_window_too_large_for_the_vector_sums():
    x = np.full((1, 4096, 4096, 1), -7, np.int8)
    x[:, :1024] = 3  # the mean is -4.5, which rounds away from zero
    options = {"filter_height": 4096, "filter_width": 4096, "stride_h": 1, "stride_w": 1}
    ends = (tensor(shape, np.int8, 1.0) for shape in (x.shape, (1, 1, 1, 1)))
    model = tk.Model(to_bytes(one_op("AVERAGE_POOL_2D", *ends, padding=VALID, **options)))
    assert model(x).item() == -5


@pytest.mark.parametrize("isa", tk.available_isas())
@pytest.mark.parametrize(("kind", "dtype"), KINDS)
def test_long_rows_of_narrow_pixels(isa, kind, dtype):
    rng = Rng(kind)
    for channels in 1, 1, 1, 2, 3, 4, 8:
        sizes, strides = rng.shape(2, 1, 4), rng.shape(2, 1, 3)
        x, padding = (
            rng.array((1, 5, rng.integer(70, 200), channels), dtype),
            rng.choice(["same", "valid"]),
        )
        with settings.override(isa=isa):
            y = FUNCTIONS[kind](x, sizes, strides, padding)
        assert_same(y, expected_pool(kind, x, sizes, strides, padding))
