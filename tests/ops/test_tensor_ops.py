"""What the ops that move elements refuse, on loading and at run time, and their edge cases."""

import numpy as np
import pytest

import tinykernels as tk
from support import (
    assert_both_refuse,
    assert_same,
    constant,
    i8,
    i16,
    i32,
    i64,
    one_op,
    tensor,
    to_bytes,
)
from tinykernels._engine.compiler import compile_network

c = constant


def t(*shape):
    return tensor(shape, i8)


def ints(*shape):
    return tensor(shape, i32)


def load(op, inputs, outputs, **options):
    return tk.Model(to_bytes(one_op(op, inputs, outputs, **options)))


def by_op(table):
    return pytest.mark.parametrize("row", table, ids=[row[0] for row in table])


@by_op([
    ("RESHAPE", [t(6)], t(4), {}, "cannot take the shape"),
    ("RESHAPE", [t(6)], tensor(6, i16), {}, "expected int8"),
    ("SQUEEZE", [t(1, 2)], t(2), {"squeeze_dims": [1]}, "must have length 1"),
    ("EXPAND_DIMS", [t(2), ints(1)], t(1, 2), {}, "must be a constant"),
    ("CONCATENATION", [t(2)] * 11, t(22), {"axis": 0}, "1 to 10 inputs"),
    ("CONCATENATION", [t(2)], tensor(2, i8, 0.5), {"axis": 0}, "the output's scale"),
    ("CONCATENATION", [t(2)], t(2), {"fused_activation_function": 1}, "activation"),
    ("STRIDED_SLICE", [t(4), c([0]), c([2]), c([0])], t(2), {}, "stride of axis 0 is zero"),
    ("STRIDED_SLICE", [t(4), c([0]), c([2]), c([1])], t(3), {}, r"give shape \[2\]"),
    ("STRIDED_SLICE", [t(4), ints(1), c([2]), c([1])], t(2), {}, "must be a constant"),
    ("SPLIT", [c(1), t(4)], [t(2), t(2)], {"num_splits": 2}, "axis 1 is out of range"),
    ("PAD", [t(4), c([[1, 1]])], t(5), {}, r"give shape \[6\]"),
    ("PADV2", [t(4), c([[1, 1]]), t(2)], t(6), {}, "expected 1 value"),
    ("TRANSPOSE", [t(2, 3), c([-1, 0])], t(3, 2), {}, "not a permutation"),
    ("TRANSPOSE", [ints(2, 3), c([1, 0])], ints(3, 2), {}, "expected float32 or int8 or int16"),
    ("REVERSE_V2", [t(2, 2, 2), c([0, 2])], t(2, 2, 2), {}, "distinct neighbours"),
    ("BROADCAST_TO", [t(2), c([3])], t(3), {}, "does not broadcast"),
    ("SHAPE", [t(2)], tensor(1, i64), {}, "expected int32"),
    ("GATHER", [t(4), c([1, 4])], t(2), {}, "index 4 is out of range"),
    ("GATHER", [t(4), tensor(2, i64)], t(2), {}, "expected int32"),
    ("GATHER_ND", [t(4), c([[0, 0]])], t(1), {}, "coordinates"),
    ("DYNAMIC_UPDATE_SLICE", [t(4), t(5), c([0])], t(4), {}, "does not fit"),
    ("SPACE_TO_DEPTH", [t(1, 3, 4, 1)], t(1, 1, 2, 4), {"block_size": 2}, "blocks of 2"),
    ("DEPTH_TO_SPACE", [t(1, 1, 1, 6)], t(1, 2, 2, 1), {"block_size": 2}, "blocks of 2"),
])  # fmt: skip
def test_we_refuse_what_tflm_refuses(row):
    op, inputs, outputs, options, message = row
    assert_both_refuse(one_op(op, inputs, outputs, **options), message)


@by_op([
    ("CONCATENATION", [t(2, 2), t(2, 3)], t(4, 2), {"axis": 0}, "differ only along axis 0"),
    ("RESHAPE", [t(6)], t(-1, 4), {}, "negative dimension"),
    ("PACK", [t(2), t(3)], t(2, 2), {"values_count": 2}, "expected 2 values"),
    ("PACK", [t(1, 3), t(1, 3)], t(1, 2, 3), {"values_count": 2}, r"shape \[2, 1, 3\]"),
    ("UNPACK", [t(3, 2)], [t(2), t(2)], {"num": 2}, "does not have 2 parts"),
    ("SPLIT", [c(0), t(5)], [t(2), t(2)], {"num_splits": 2}, "2 equal parts"),
    ("SPLIT_V", [t(5), c([2, 4]), c(0)], [t(2), t(4)], {}, r"parts of \[2, 4\]"),
    ("STRIDED_SLICE", [t(4), c([4]), c([5]), c([1])], t(), {"shrink_axis_mask": 1}, "past the end"),
    ("SLICE", [t(4), c([3]), c([2])], t(2), {}, "does not lie within"),
    ("PAD", [t(4), c([[-1, 0]])], t(3), {}, "must not be negative"),
    ("MIRROR_PAD", [t(2), c([[2, 0]])], t(4), {"mode": 0}, "wider than"),
    ("TRANSPOSE", [t(2, 2), c([1, 1])], t(2, 2), {}, "not a permutation"),
    ("SPACE_TO_BATCH_ND", [t(1, 4, 1), c([0]), c([[0, 0]])], t(2, 2, 1), {}, "positive block"),
    ("BATCH_TO_SPACE_ND", [t(3, 2, 1), c([2]), c([[0, 0]])], t(1, 4, 1), {}, "whole blocks"),
    ("FILL", [c([2**30, 2**30]), t()], t(1), {}, "give shape"),
])  # fmt: skip
def test_we_refuse_what_makes_no_sense(row):
    op, inputs, outputs, options, message = row
    with pytest.raises(tk.ModelError, match=message):
        load(op, inputs, outputs, **options)


@by_op([
    ("SLICE", [t(4), ints(1), c([2])], t(2), [3], "does not lie within"),
    ("SLICE", [t(4), ints(1), c([2])], t(2), [-1], "does not lie within"),
    ("SLICE", [t(4), c([1]), ints(1)], t(2), [-1], "size differs"),
    ("GATHER", [t(4), ints(2)], t(2), [0, 4], "out of range"),
    ("GATHER", [t(4), ints(2)], t(2), [-1, 0], "out of range"),
    ("GATHER_ND", [t(2, 2), ints(2)], t(), [1, 2], "out of range"),
    ("GATHER_ND", [t(2, 2), ints(2)], t(), [-(2**31), 0], "out of range"),
    ("EMBEDDING_LOOKUP", [ints(1), t(2, 2)], t(1, 2), [2], "out of range"),
    ("REVERSE_V2", [t(2, 2), ints(1)], t(2, 2), [2], "out of range"),
    ("REVERSE_V2", [t(2, 2), ints(2)], t(2, 2), [1, -1], "distinct neighbours"),
    ("MIRROR_PAD", [t(2), ints(1, 2)], t(5), [[1, 1]], "do not give"),
    ("MIRROR_PAD", [t(2), ints(1, 2)], t(5), [[3, 0]], "wider than"),
    ("BROADCAST_ARGS", [c([2]), ints(1)], ints(1), [3], "do not broadcast"),
    ("SPACE_TO_BATCH_ND", [t(1, 4, 1), ints(1), c([[0, 0]])], t(2, 2, 1), [0], "positive"),
    ("BATCH_TO_SPACE_ND", [t(2, 2, 1), c([2]), ints(1, 2)], t(1, 4, 1), [[1, 0]], "do not give"),
])  # fmt: skip
def test_values_that_steer_memory_are_checked(row):
    op, inputs, output, values, message = row
    fed = [x for x in inputs if x.data is None]
    arrays = [np.array(values, i32) if x.dtype == i32 else np.zeros(x.shape, i8) for x in fed]
    with pytest.raises(ValueError, match=rf"node 0 \({op}\): .*{message}"):
        load(op, inputs, output)(*arrays)


@by_op([
    ("CONCATENATION", [t(0), t(2)], t(2), [1, 1]),
    ("PAD", [t(0), c([[1, 1]])], t(2), [0, 0]),
    ("STRIDED_SLICE", [t(4), c([3]), c([1]), c([1])], t(0), []),
    ("SLICE", [t(4), ints(1), c([0])], t(0), []),
    ("GATHER", [t(4), ints(0)], t(0), []),
    ("DYNAMIC_UPDATE_SLICE", [t(2), t(0), ints(1)], t(2), [1, 1]),
])  # fmt: skip
def test_empty_tensors(row):
    op, inputs, output, expected = row
    arrays = [np.ones(x.shape, x.dtype) for x in inputs if x.data is None]
    assert_same(load(op, inputs, output)(*arrays), np.array(expected, i8))


@by_op([
    ("RESHAPE", [t(4, 6), c([-1, 3])], [(8, 3)]),
    ("SPLIT_V", [t(7, 2), c([2, -1]), c(0)], [(2, 2), (5, 2)]),
    ("SLICE", [t(5, 4), c([1, 1]), c([-1, 2])], [(4, 2)]),
    ("GATHER", [t(5, 4), c([[1], [0]])], [(2, 1, 4)]),
    ("SPACE_TO_BATCH_ND", [t(3, 5, 2), c([2]), c([[0, 1]])], [(6, 3, 2)]),
])  # fmt: skip
def test_a_resized_model_works_out_its_shapes(row):
    op, inputs, shapes = row
    stale = one_op(op, inputs, [tensor(1, i8, infer_shape=True) for _ in shapes])
    program = compile_network(stale)
    assert [port.shape for port in program.outputs] == shapes


def test_refusals_say_how_to_convert_the_model():
    old = [tensor((1, 2), np.uint8, 0.5) for _ in range(3)]
    with pytest.raises(tk.ModelError, match="quantize the model to int8"):
        load("ADD", old[:2], old[2])

    def join(signature):
        open_ended = tensor((1, 1), i8, shape_signature=signature)
        load("CONCATENATION", [open_ended, t(1, 6)], t(2, 6), axis=0)

    with pytest.raises(tk.ModelError, match="Give every axis of the input a length"):
        join((-1, -1))
    with pytest.raises(tk.ModelError, match=r"batch size: keras.Input\(shape, batch_size=1"):
        join((-1, 1))
    with pytest.raises(tk.ModelError, match=r"only along axis 0$"):
        join(None)
