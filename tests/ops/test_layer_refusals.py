"""The LSTM, BATCH_MATMUL and TRANSPOSE_CONV nodes that a model may not hold."""

import pytest

import tinykernels as tk
from cases.lstm import BIASES, CELL, HIDDEN, WEIGHTS, lstm
from cases.transpose_conv import transpose_conv
from support import Rng, assert_both_refuse, f32, i8, i16, i32, like, node, tensor, to_bytes

SIZES = 1, 2, 3, 4


def assert_only_we_refuse(layer, message):
    """For nodes on which TFLM reads memory that is not theirs, or was never written."""
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(to_bytes(layer))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({1: None, 5: None, 12: None}, "without an input gate"),
        ({9: tensor(4, f32)}, "peephole"),
        ({16: tensor((4, 4), f32)}, "projection"),
        ({20: tensor(4, f32)}, "layer normalization"),
        ({6: tensor((4, 3), f32)}, r"expected shape \[4, 4\]"),
        ({14: None}, "input 14 is missing"),
        ({HIDDEN: tensor((1, 4), f32)}, "variable tensor"),
        ({CELL: tensor((2, 4), f32, is_variable=True)}, "of 1 by 4"),
    ],
)
def test_lstm_forms_that_tflm_lacks(changes, message):
    layer = lstm(Rng(), f32, sizes=SIZES)
    layer.inputs = [changes.get(index, operand) for index, operand in enumerate(layer.inputs)]
    assert_both_refuse([layer], message)


@pytest.mark.parametrize(
    ("dtype", "operands", "change", "message"),
    [
        (f32, WEIGHTS, lambda t: tensor(t.shape, i8, 0.1), "hybrid"),
        (i8, WEIGHTS, lambda t: tensor(t.shape, i8, [0.1] * 4), "a scale per channel"),
        (i16, BIASES, lambda t: tensor(t.shape, i32), "expected int64"),
    ],
)
def test_lstm_forms_on_which_tflm_gives_garbage(dtype, operands, change, message):
    layer = lstm(Rng(), dtype, sizes=SIZES)
    layer.inputs[operands] = map(change, layer.inputs[operands])
    assert_only_we_refuse(layer, message)


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (tensor((2, 3), i16, 1), tensor((3, 2), i8, 1), "cannot multiply these types"),
        (tensor((2, 3), f32), tensor((4, 2), f32), "inner lengths"),
        (tensor((2, 2, 3), f32), tensor((3, 3, 2), f32), "do not broadcast"),
        (tensor(3, f32), tensor((3, 2), f32), "2 to 5 axes"),
        (tensor((2, 3), i16, 1, 5), tensor((3, 2), i16, 1), "must be 0"),
        (tensor((2, 3), i32), tensor((3, 2), i32), "expected float32"),
    ],
)
def test_batch_matmul(left, right, message):
    assert_both_refuse([node("BATCH_MATMUL", [left, right], like(left, (2, 2)))], message)


def test_transpose_conv_hybrid():
    layer = transpose_conv(Rng(), f32, f32)
    layer.inputs[1] = tensor(layer.inputs[1].shape, i8, 1)
    assert_both_refuse([layer], "hybrid")


def test_transpose_conv_16x8_with_an_int32_bias():
    assert_only_we_refuse(transpose_conv(Rng(), i16, i32), "expected int64 or int16")


def test_transpose_conv_without_a_stride():
    layer = transpose_conv(Rng(), i8, i32)
    layer.options["stride_w"] = 0
    assert_only_we_refuse(layer, "stride_w must be at least 1")
