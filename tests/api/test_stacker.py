"""tk.Stacker, against a NumPy model. tests/cases/streams.py compares the op with TFLM."""

import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, f32, i16, i32
from tinykernels._engine.runtime import saved_state


def stacks(frames, left, right, step):
    calls = np.arange(len(frames))
    ready = (calls >= right) & ((calls - right) % step == 0)
    stacked = frames[np.maximum(calls[:, None] + np.arange(-left - right, 1), 0)]
    stacked[~ready] = 0
    return [stacked.reshape(len(frames), -1), ready]


@pytest.mark.parametrize(
    ("frame", "step"),
    [
        ([0x1234, 0x5678, 0x4321], 1),
        ([252, 477, 1071, 166, 1022, 312, 1171, 1586, 1491, 145], 2),
        ([1060, 200, 69, 1519, 883, 1317, 182, 724, 143, 334], 2),
    ],
)
def test_the_first_frame_is_its_own_left_context(frame, step):
    """The vectors of TFLM's signal/micro/kernels/stacker_test.cc."""
    stacker = tk.Stacker(len(frame), left_context=1, step=step)
    for _ in range(2):
        stacked, ready = stacker(np.array(frame, i16))
        assert ready
        assert stacked.tolist() == frame + frame
        stacker.reset()


@pytest.mark.parametrize("dtype", [i16, f32])
@pytest.mark.parametrize(
    "window", [(0, 0, 1), (3, 0, 1), (0, 3, 2), (2, 1, 4), (1, 6, 3), (150, 20, 7)]
)
def test_calls_and_runs_give_the_same_stacks(dtype, window):
    frames = Rng(1).array((400, 3), dtype, specials=True)
    expected = stacks(frames, *window)
    stacker, parts = tk.Stacker(3, *window), []
    for chunk in np.split(frames, [0, 1, 2, 5, 6, 16, 300, 301]):
        if len(chunk) == 1:
            parts.append([output[None] for output in stacker(chunk[0])])
        else:
            parts.append(stacker.run(chunk))
        stacker = pickle.loads(pickle.dumps(stacker))
    assert_same([np.concatenate(outputs) for outputs in zip(*parts, strict=True)], expected)
    whole, start = stacker.run_many([frames, frames[:5]])
    assert_same([*whole, *start], [*expected, *(output[:5] for output in expected)])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ((0,), "num_channels must be at least 1"),
        ((-2,), "num_channels must be at least 1"),
        ((4, -1), "left_context must be at least 0"),
        ((4, 1, -1), "right_context must be at least 0"),
        ((4, 1, 1, 0), "step must be at least 1"),
        ((4, 1, 1, 4), "step must be at most 3"),
        ((4, 2**31 - 1, 2**31 - 1), "memory limit"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        tk.Stacker(*parameters)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match=r"expected shape \[4\], found int16\[5\]"):
        tk.Stacker(4)(np.zeros(5, i16))
    with pytest.raises(TypeError, match="expected int16 or float32, found int32"):
        tk.Stacker(4)(np.zeros(4, i32))


@pytest.mark.parametrize(("piece", "value"), [(-1, -1), (-1, 3), (-2, 2)])
def test_saved_counters_are_checked(piece, value):
    stacker = tk.Stacker(2, 1, 2, 2)
    stacker(np.ones(2, i16))
    before, pieces = stacker.get_state(), stacker._read_state()
    pieces[piece][...] = value
    with pytest.raises(ValueError, match="counter"):
        stacker.set_state(saved_state.encode(stacker._fingerprint(), pieces))
    assert stacker.get_state() == before
