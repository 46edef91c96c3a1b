"""tk.Delay, against a NumPy model. tests/cases/streams.py compares the op with TFLM."""

import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, f32, i16, i32


def delayed(x, length):
    zeros = np.zeros((*x.shape[:-1], length), x.dtype)
    return np.concatenate([zeros, x], axis=-1)[..., : x.shape[-1]]


def test_delay_of_three_with_a_reset():
    delay = tk.Delay(3)
    before = [delay(np.array(x, i16)).tolist() for x in ([1, 2], [3, 4], [5, 6])]
    delay.reset()
    after = [delay(np.array(x, i16)).tolist() for x in ([7, 8], [9, 10])]
    assert before + after == [[0, 0], [0, 1], [2, 3], [0, 0], [0, 7]]


@pytest.mark.parametrize("dtype", [i16, f32])
@pytest.mark.parametrize("streams", [(), (1,), (3,), (2, 1, 3)])
@pytest.mark.parametrize("length", [0, 1, 7, 100])
def test_any_chunking_gives_the_same_samples(dtype, streams, length):
    rng = Rng(length)
    x = rng.array((*streams, 300), dtype, specials=True)
    cuts = sorted([40, 40, 41, *(rng.integer(0, 300) for _ in range(8))])
    delay, chunks = tk.Delay(length), []
    for index, chunk in enumerate(np.split(x, cuts, axis=-1)):
        chunks.append(delay(chunk))
        if index == 5:
            delay = pickle.loads(pickle.dumps(delay))
    assert np.concatenate(chunks, axis=-1).tobytes() == delayed(x, length).tobytes()


@pytest.mark.parametrize("dtype", [i16, f32])
@pytest.mark.parametrize("streams", [(), (3,)])
@pytest.mark.parametrize("length", [0, 3, 5, 700])
def test_run_continues_the_stream(dtype, streams, length):
    rows = Rng(1).array((300, *streams, 5), dtype)
    joined = delayed(np.concatenate(rows, axis=-1), length)
    expected = np.stack(np.split(joined, len(rows), axis=-1))
    delay = tk.Delay(length)
    assert_same(np.concatenate([delay.run(rows[:31]), delay.run(rows[31:])]), expected)
    assert_same(delay.run_many([rows, rows[:9]]), [expected, expected[:9]])


def test_bad_parameters_are_refused():
    with pytest.raises(ValueError, match="delay_length must be at least 0, found -1"):
        tk.Delay(-1)
    with pytest.raises(TypeError, match="delay_length must be an integer"):
        tk.Delay(1.5)
    with pytest.raises(ValueError, match="memory limit"):
        tk.Delay(2**31 - 1)


@pytest.mark.parametrize(
    ("x", "error"),
    [
        (np.ones(2, i32), TypeError),
        (np.ones(2, f32), TypeError),
        (np.ones((2, 2), i16), ValueError),
    ],
)
def test_bad_input_leaves_the_stream_as_it_was(x, error):
    delay = tk.Delay(2)
    delay(np.array([1, 2], i16))
    with pytest.raises(error, match="as in the earlier calls"):
        delay(x)
    assert delay(np.zeros(2, i16)).tolist() == [1, 2]


def test_a_run_without_rows_decides_nothing():
    delay = tk.Delay(1)
    assert delay.run(np.zeros((0, 2, 3), np.float32)).shape == (0, 2, 3)
    assert delay.get_state() == tk.Delay(1).get_state()
    assert delay(np.int16([1, 2])).tolist() == [0, 1]
    assert delay.run(np.zeros((0, 5), np.int16)).shape == (0, 5)
    assert delay(np.int16([3])).tolist() == [2]


def test_a_bad_row_is_told_from_a_bad_input():
    signal = np.int16([1, 2, 3])
    for run in (tk.Delay(1).run, lambda x: tk.Delay(1).run_many([x])):
        with pytest.raises(ValueError, match=r"the first axis of \[3\] is time"):
            run(signal)


def test_a_new_length_compiles_nothing(monkeypatch):
    x, delay = Rng().array((2, 5050), i16), tk.Delay(77)
    first, *others = np.split(x, np.cumsum(range(1, 100)), axis=-1)
    chunks = [delay(first)]
    monkeypatch.setattr("tinykernels._engine.runtime.program.Program.__init__", None)
    for index, chunk in enumerate(map(np.ascontiguousarray, others)):
        if index % 2:
            chunks.append(delay(chunk, out=np.empty_like(chunk)))
        else:
            chunks.append(delay.run(chunk[None])[0])
    assert_same(np.concatenate(chunks, axis=-1), delayed(x, 77))
