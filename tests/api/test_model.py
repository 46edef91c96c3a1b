"""What Model has beyond its stream: sources, tensors, profiles and its repr."""

import numpy as np
import pytest

import tinykernels as tk
from support import assert_same, constant, f32, i16, node, tensor, to_bytes
from tinykernels._engine.graph import Network

X = f32([[1, -2, 3]])
WEIGHTS = f32([[1, 2, 3], [4, 5, -6]])


def layers():
    x, hidden = tensor((1, 3), f32, name="x"), tensor((1, 2), f32, name="hidden")
    return [
        node("FULLY_CONNECTED", [x, constant(WEIGHTS, name="w"), None], hidden),
        node("NEG", hidden, tensor((1, 2), f32, name="y")),
    ]


@pytest.fixture
def model():
    return tk.Model(to_bytes(layers()), keep_tensors=True)


@pytest.mark.parametrize("form", [bytearray, memoryview, lambda b: np.frombuffer(b, np.uint8)])
def test_any_bytes_are_a_source(form):
    assert_same(tk.Model(form(to_bytes(layers())))(X), f32([[-6, 24]]))


def test_bad_sources_are_named(tmp_path, monkeypatch):
    with pytest.raises(TypeError, match="expected a path or bytes, found int"):
        tk.Model(3)
    with pytest.raises(FileNotFoundError, match="absent"):
        tk.Model(tmp_path / "absent")
    with pytest.raises(tk.ModelError, match="no subgraphs"):
        tk.Model(to_bytes(Network([])))
    monkeypatch.setattr("tinykernels._engine.tflite.files.MAX_MEMORY_BYTES", 99)
    with pytest.raises(tk.ModelError, match="past the memory limit of 99 bytes"):
        tk.Model(to_bytes(layers()))


def test_tensors_by_name_are_copies(model):
    model(X)
    model.tensor("hidden")[:] = 0
    for name, expected in {"x": X, "w": WEIGHTS, "hidden": f32([[6, -24]])}.items():
        assert_same(model.tensor(name), expected)


def test_a_variable_tensor_shows_its_state():
    state = tensor((1, 3), f32, is_variable=True, name="state")
    inputs = [tensor((1, 1), f32), constant([[2.0]]), constant([[1.0] * 3]), constant([0.0]), state]
    svdf = node("SVDF", inputs, tensor((1, 1), f32), rank=1)
    model = tk.Model(to_bytes(svdf), keep_tensors=True)
    model.run(f32([1, 2, 3, 4]).reshape(4, 1, 1))
    assert_same(model.tensor("state"), f32([[4, 6, 8]]))


def test_a_tensor_that_cannot_be_shown_is_named(model):
    for absent in ("z", -1, 4):
        with pytest.raises(ValueError, match=f"none of the model's 4 tensors is {absent!r}"):
            model.tensor(absent)
    with pytest.raises(ValueError, match="keep_tensors=True"):
        tk.Model(to_bytes(layers())).tensor(0)


def test_a_profile_counts_the_work_of_one_step(model):
    for inputs in ([], [X], [np.stack([X] * 5)]):
        found = [(entry.node, entry.op, entry.macs) for entry in model.profile(*inputs, repeats=1)]
        assert found == [(0, "FULLY_CONNECTED", 6), (1, "NEG", 0)]
    with pytest.raises(ValueError, match="repeats must be at least 1, found 0"):
        model.profile(repeats=0)


def test_a_profile_leaves_the_stream_alone():
    model = tk.Model(to_bytes(node("SignalDelay", tensor(2, i16), tensor(2, i16), delay_length=2)))
    model(i16([1, 2]))
    model.profile(i16([8, 9]))
    assert_same(model(i16([3, 4])), i16([1, 2]))


def test_reprs(model):
    assert repr(model) == "<tinykernels.Model ('x' float32[1, 3]) -> ('y' float32[1, 2])>"
    assert repr(tk.Delay(3)).startswith("Delay(delay_length=3")


def test_run_needs_one_time_axis():
    add = node("ADD", [tensor(2, f32), tensor(2, f32)], tensor(2, f32))
    with pytest.raises(ValueError, match=r"equally many rows, found \[3, 4\]"):
        tk.Model(to_bytes(add)).run(np.zeros((3, 2), f32), np.zeros((4, 2), f32))
    with pytest.raises(ValueError, match="no time axis"):
        tk.Model(to_bytes(node("NEG", constant([1.0]), tensor(1, f32)))).run()
