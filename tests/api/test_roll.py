"""tk.roll and the Roll op, against np.roll. TFLM has no such op."""

import array

import numpy as np
import pytest

import tinykernels as tk
from support import (
    Rng,
    assert_same,
    constant,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    like,
    one_op,
    tensor,
    to_bytes,
    u8,
)

WORDS = np.array(["a", "", "three", "ünï", "five five", "6"] * 2).reshape(3, 4)
OTHER_TYPES = {
    "unicode": WORDS,
    "bytes": np.char.encode(WORDS, "utf-8"),
    "str objects": WORDS.astype(object),
    "bytes objects": np.char.encode(WORDS, "utf-8").astype(object),
    "datetime": np.arange(12).reshape(3, 4).astype("datetime64[s]"),
    "record": np.arange(12).reshape(3, 4).astype("i1,f8"),
    "complex": np.arange(12).reshape(3, 4) * (1 + 2j),
    "long double": np.arange(12).reshape(3, 4).astype(np.longdouble),
    "long long": np.arange(12).reshape(3, 4).astype(np.longlong),
}
if hasattr(np.dtypes, "StringDType"):
    OTHER_TYPES["variable strings"] = WORDS.astype(np.dtypes.StringDType())


def model(x, shift, axis):
    return tk.Model(to_bytes(one_op("Roll", [x, shift, axis], like(x))))


@pytest.mark.parametrize("dtype", [f32, i8, i16, i32, i64, u8, bool, f16, np.float64])
def test_random_shapes_shifts_and_axes(dtype):
    rng = Rng(np.dtype(dtype).name)
    for _ in range(40):
        shape = list(rng.shape((1, 5), high=4))
        shape[rng.integer(0, len(shape) - 1)] = rng.choice([1, 7, 70, 300])
        x = rng.array(shape, dtype, specials=True)
        axes = [rng.integer(-x.ndim, x.ndim - 1) for _ in range(rng.integer(1, 4))]
        shifts = [rng.integer(-400, 400) for _ in axes]
        assert_same(tk.roll(x, shifts, axes), np.roll(x, shifts, axes))


@pytest.mark.parametrize("length", [2, 9, 256, 257])
def test_every_shift_of_a_line(length):
    x = Rng().array((67, length), u8)
    for shift in range(length):
        assert_same(tk.roll(x, shift, 1), np.roll(x, shift, 1))


@pytest.mark.parametrize("name", OTHER_TYPES)
def test_strings_and_other_types(name):
    for x in OTHER_TYPES[name], OTHER_TYPES[name].T, OTHER_TYPES[name][:0]:
        expected, out = np.roll(x, (1, -1), (0, 1)), np.empty_like(x)
        rolled = tk.roll(x, (1, -1), (0, 1))
        assert (rolled.dtype, rolled.shape) == (x.dtype, x.shape)
        assert rolled.tolist() == expected.tolist()
        assert tk.roll(x, (1, -1), (0, 1), out=out) is out
        assert out.tolist() == expected.tolist()


@pytest.mark.parametrize("shift", [2**32 + 1, -(2**63), 2**63 - 1, 10**30, np.uint64(2**64 - 1)])
def test_shifts_keep_all_their_bits(shift):
    x = np.arange(7)
    assert_same(tk.roll(x, shift, 0), np.roll(x, int(shift) % 7))
    assert_same(tk.roll(x, [shift, shift], [0, -1]), np.roll(x, 2 * int(shift) % 7))


@pytest.mark.parametrize("form", [list, tuple, np.array, lambda v: array.array("i", v)])
def test_forms_of_shift_and_axis(form):
    x = np.arange(12).reshape(3, 4)
    assert_same(tk.roll(x, form([1, 2]), form([1, 0])), np.roll(x, (1, 2), (1, 0)))
    assert_same(tk.roll(x, form([1]), np.array(1, i32)), np.roll(x, 1, 1))


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3, 2)])
def test_empty_arrays(shape):
    assert tk.roll(np.zeros(shape, i16), [5, 1], [0, -1]).shape == shape


@pytest.mark.parametrize("x", [np.array(3), np.array("abc"), np.array("a", object), np.arange(4)])
def test_no_shift_gives_a_copy(x):
    rolled = tk.roll(x, [], [])
    assert rolled.tolist() == x.tolist()
    assert not np.shares_memory(rolled, x)


def test_any_buffer_in_and_out():
    x = np.arange(24, dtype=i16).reshape(4, 6)
    expected = np.roll(x, 2, 1)
    for given in x.astype(">i2"), np.asfortranarray(x), memoryview(x):
        assert_same(tk.roll(given, 2, 1), expected)
    for out in np.empty_like(x), np.empty((6, 4), i16).T, np.empty(x.shape, ">i2"), x:
        assert tk.roll(x, 2, 1, out=out) is out
        assert np.array_equal(out, expected)


@pytest.mark.parametrize("shape", [(700, 900), (2,) * 10, (1,) * 30 + (3, 4)])
def test_large_arrays_and_many_axes(shape):
    x = Rng().array(shape, i16)
    assert_same(tk.roll(x, (7, 5), (0, -1)), np.roll(x, (7, 5), (0, -1)))


@pytest.mark.parametrize(
    ("shift", "axis", "error", "message"),
    [
        (1, 2, ValueError, "axis 2 is out of range for 2 axes"),
        (1, 10**30, ValueError, "out of range"),
        (1, -3, ValueError, "axis -3 is out of range"),
        ([1, 2], 0, ValueError, "a shift for each of 1 axes, found 2"),
        (np.ones((1, 1), int), 0, ValueError, "shift must be a scalar or a vector"),
        (1.0, 0, TypeError, "shift must be an integer"),
        ([1], [0.0], TypeError, "axis must be an integer"),
        (1, None, TypeError, "axis must be an integer"),
    ],
)
def test_bad_shifts_and_axes(shift, axis, error, message):
    with pytest.raises(error, match=message):
        tk.roll(np.zeros((2, 3)), shift, axis)


@pytest.mark.parametrize("x", [np.zeros((3, 4)), WORDS])
def test_bad_out(x):
    with pytest.raises(TypeError, match="out must be"):
        tk.roll(x, 1, 0, out=np.zeros(x.shape, i8))
    with pytest.raises(ValueError, match="out must have shape"):
        tk.roll(x, 1, 0, out=x[1:].copy())


@pytest.mark.parametrize("axes", [0, [-1], [1, 0, 1]])
def test_op_with_constants(axes):
    rows, shifts = Rng().array((70, 5, 6), f32), np.full(np.shape(axes), 2**40 + 3)
    expected = np.stack([np.roll(row, shifts % 30, axes) for row in rows])
    rolling = model(tensor((5, 6), f32), constant(shifts), constant(axes))
    assert_same(rolling(rows[0]), expected[0])
    assert_same(rolling.run(rows), expected)


@pytest.mark.parametrize(("shift_type", "axis_type"), [(i32, i64), (i64, i32)])
def test_op_with_shifts_and_axes_fed(shift_type, axis_type):
    rng = Rng()
    rows, axes = rng.array((40, 5, 7), i16), rng.array((40, 3), axis_type, -2, 1)
    shifts = rng.array((40, 3), shift_type, specials=True)
    rolling = model(tensor((5, 7), i16), tensor(3, shift_type), tensor(3, axis_type))
    expected = list(map(np.roll, rows, shifts % 35, axes))
    assert_same(rolling.run(rows, shifts, axes), np.stack(expected))
    with pytest.raises(ValueError, match=r"node 0 \(Roll\): an axis is out of range"):
        rolling(rows[0], shifts[0], np.array([0, 2, 0], axis_type))


@pytest.mark.parametrize(
    ("shift", "axis", "message"),
    [(1, 1, "out of range"), ([1, 2], [0], "a shift for each axis"), ([[1]], 0, "0 to 1 axes")],
)
def test_op_refuses_bad_constants(shift, axis, message):
    with pytest.raises(tk.ModelError, match=message):
        model(tensor(4, i8), constant(shift), constant(axis))


@pytest.mark.parametrize("shape", [(3, 4, 5), (40, 70, 90)])
def test_any_layout(shape):
    whole = Rng().array(shape, np.int32)
    for x in whole.T, whole.swapaxes(0, 1), whole[::-1, ::2], np.broadcast_to(whole[0], shape):
        expected = np.roll(x, (2, -7), (0, 2))
        assert np.array_equal(tk.roll(x, (2, -7), (0, 2)), expected)
        assert np.array_equal(tk.roll(x, (2, -7), (0, 2), out=np.empty_like(x)), expected)
