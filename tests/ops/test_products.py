"""FULLY_CONNECTED and CONV_2D: directed values, refusals, and which path a layer takes."""

import numpy as np
import pytest

import tinykernels as tk
from cases.folded_padding import OPS, padded_convolution
from support import (
    SAME,
    VALID,
    assert_both_refuse,
    assert_parity,
    constant,
    f32,
    i8,
    i16,
    i32,
    i64,
    one_op,
    tensor,
)
from support.builders import to_bytes, u8
from support.rng import Rng
from tinykernels._engine import settings


def ones(shape, dtype=i8, scale=1, **fields):
    return constant(np.ones(shape, dtype), scale, **fields)


def dense(x=None, weights=None, bias=None, y=None):
    inputs = [x or tensor((1, 2), i8, 1), weights or ones((3, 2)), bias]
    return one_op("FULLY_CONNECTED", inputs, y or tensor((1, 3), inputs[0].dtype, 1))


def conv(x=None, weights=None, bias=None, y=None, **options):
    inputs = [x or tensor((1, 4, 4, 2), i8, 1), weights or ones((3, 2, 2, 2)), bias]
    options = {"padding": VALID, "stride_h": 1, "stride_w": 1} | options
    return one_op("CONV_2D", inputs, y or tensor((1, 3, 3, 3), inputs[0].dtype, 1), **options)


@pytest.fixture(params=tk.available_isas())
def each_isa(request):
    with settings.override(isa=request.param):
        yield


def test_sums_round_twice(each_isa):
    model = tk.Model(to_bytes(dense(tensor((8, 1), i8, 1), ones((1, 1)), y=tensor((8, 1), i8, 4))))
    x = i8([1, 2, 5, 6, -1, -2, -6, 10]).reshape(8, 1)
    assert model(x).ravel().tolist() == [1, 1, 2, 2, 0, -1, -2, 3]


@pytest.mark.parametrize(("legacy", "expected"), [(False, 37), (True, 36)])
def test_legacy_multipliers(each_isa, legacy, expected):
    x, y = tensor((1, 1), i8, 0.149), tensor((1, 1), i8, 0.3)
    model = dense(x, ones((1, 1), scale=0.007), constant(i32([10498]), 0.149 * 0.007), y)
    assert tk.Model(to_bytes(model), legacy_multipliers=legacy)(i8([[0]])).item() == expected


def test_a_filter_larger_than_its_image_gives_nothing(each_isa):
    model = tk.Model(to_bytes(conv(weights=ones((3, 5, 2, 2)), y=tensor((1, 0, 3, 3), i8, 1))))
    assert model(np.zeros((1, 4, 4, 2), i8)).shape == (1, 0, 3, 3)


def test_a_huge_dilation_needs_no_huge_border():
    options = {"padding": SAME, "dilation_h_factor": 20000, "dilation_w_factor": 20000}
    model = conv(weights=ones((3, 3, 3, 2)), y=tensor((1, 4, 4, 3), i8, 2), **options)
    assert_parity(model, [Rng().array((1, 4, 4, 2), i8)])


@pytest.mark.parametrize("dtype", [i8, i16, f32])
@pytest.mark.parametrize("op", OPS)
def test_a_pad_is_folded_unless_rewrites_are_off(op, dtype):
    data = to_bytes(padded_convolution(Rng(), op, dtype, least=(2, 2)))
    assert [each.op for each in tk.Model(data).profile(repeats=1)] == [op]
    with settings.override(rewrites=False):
        assert [each.op for each in tk.Model(data).profile(repeats=1)] == ["PAD", op]


REFUSED_BY_BOTH = {
    "hybrid": (dense(tensor((1, 2), f32)), "hybrid.*full integer quantization"),
    "hybrid conv": (conv(tensor((1, 4, 4, 2), f32)), "hybrid.*full integer quantization"),
    "uint8": (dense(tensor((1, 2), u8, 1), ones((3, 2), u8)), "found uint8"),
    "int16 weights": (dense(tensor((1, 2), i16, 1), ones((3, 2), i16)), "found int16"),
    "int16 with int4": (dense(tensor((1, 2), i16, 1), ones((3, 2), int4=True)), "an int8 input"),
    "int4 per channel": (dense(weights=ones((3, 2), scale=[1, 2, 3], int4=True)), "one scale"),
    "output type": (dense(y=tensor((1, 3), i16, 1)), "expected int8, found int16"),
    "bias scale": (dense(bias=ones(3, i32, 2)), "scale of the bias"),
    "scale count": (conv(weights=ones((3, 2, 2, 2), scale=[1, 2])), "1 or 3 scales"),
    "no scale": (conv(weights=ones((3, 2, 2, 2), scale=None)), "need a quantization scale"),
}


@pytest.mark.parametrize("name", REFUSED_BY_BOTH)
def test_what_tflm_refuses(name):
    assert_both_refuse(*REFUSED_BY_BOTH[name])


# TFLM does not check these, and reads the wrong memory or divides by zero.
CONTRADICTIONS = {
    "depth": (dense(tensor((1, 3), i8, 1)), "no whole number of rows"),
    "rows": (dense(y=tensor((2, 3), i8, 1)), r"give shape \[1, 3\]"),
    "channels": (dense(y=tensor((3, 1), i8, 1)), "give 3 channels"),
    "vector of weights": (dense(weights=ones(6)), "expected weights of shape"),
    "short bias": (dense(bias=ones(2, i32)), "a bias for each of 3"),
    "int64 bias": (dense(bias=ones(3, i64)), "expected int32, found int64"),
    "groups": (conv(tensor((1, 4, 4, 4), i8, 1)), "do not divide"),
    "input depth": (conv(tensor((1, 4, 4, 3), i8, 1)), "do not divide"),
    "rank": (conv(tensor((4, 4, 2), i8, 1)), "expected 4 axes"),
    "stride": (conv(stride_w=0), "stride_w must be at least 1"),
    "dilation": (conv(dilation_h_factor=0), "dilation_h_factor must be at least 1"),
    "output size": (conv(padding=SAME), r"give shape \[1, 4, 4, 3\]"),
}


@pytest.mark.parametrize("name", CONTRADICTIONS)
def test_contradictions_are_refused(name):
    model, message = CONTRADICTIONS[name]
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(to_bytes(model))
