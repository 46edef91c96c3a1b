"""Compiling gives plain data, and leaves the network as it was."""

import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import assert_same, constant, f32, listings, network, node, tensor, to_bytes
from support.command import command_json, save_model
from tinykernels._engine.compiler import compile_network
from tinykernels._engine.runtime.program import Program
from tinykernels._engine.tflite import read, write
from tinykernels.compat import litert, tflite_micro


def misdeclared_gather():
    """TFLM replaces the output's shape with [2, 3]."""
    return network(node("GATHER", [tensor((4, 3), f32), constant([3, 1])], tensor(1, f32), axis=0))


@pytest.mark.parametrize("name", [*listings.CASES, "misdeclared"])
def test_compiling_does_not_edit_the_network(name):
    given = read(listings.model_bytes(name)) if name in listings.CASES else misdeclared_gather()
    before = write(given)
    compile_network(given)
    assert write(given) == before


@pytest.mark.parametrize("name", ["wake_word", "lstm", "svdf", "padded_convolution"])
def test_a_plan_is_plain_data(name):
    content = listings.model_bytes(name)
    program = Program(pickle.loads(pickle.dumps(compile_network(read(content)))))
    (port,) = program.inputs
    x = np.random.default_rng(0).integers(-128, 128, (5, *port.shape), port.dtype)
    assert_same(program.instantiate().run((x,)), tk.Model(content).run(x))


def test_every_interface_shows_an_overruled_shape(tmp_path):
    path = save_model(tmp_path / "model.tflite", to_bytes(misdeclared_gather()))
    assert command_json("inspect", path)["outputs"][0]["shape"] == [2, 3]
    np.save(tmp_path / "x.npy", np.zeros((4, 3), f32))
    assert command_json("run", path, tmp_path / "x.npy")["outputs"][0]["shape"] == [2, 3]
    micro = tflite_micro.runtime.Interpreter.from_file(path)
    assert micro.get_output_details(0)["shape"].tolist() == [2, 3]
    lite = litert.Interpreter(path)
    lite.allocate_tensors()
    assert lite.get_output_details()[0]["shape"].tolist() == [2, 3]
