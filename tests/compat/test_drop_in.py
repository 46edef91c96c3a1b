"""What a tool meets that requires another runtime: the stand-ins, the setting, and the phrases."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from cases.litert_shipped import blockwise_dense
from cases.litert_sparse import densify
from support import Rng, constant, f32, i8, node, tensor, to_bytes
from tinykernels.compat import litert
from tinykernels.compat.tflite_micro import runtime

ROOT = Path(__file__).parents[2]
WRITE = """
import pathlib, sys
from tools.platforms import stand_ins

for package in stand_ins.ORIGINALS:
    stand_ins.write_project(package, folder := pathlib.Path(sys.argv[1]))
    version = stand_ins.ORIGINALS[package].version + stand_ins.LOCAL_LABEL
    (metadata := folder / f"{package}-{version}.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Name: {package}\\nVersion: {version}\\n")
"""
IMPORTS = """
import importlib.util
import tflite_micro, tflite_runtime.interpreter as tflite
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.options import Options
from tflite_micro.python.tflite_micro import runtime

assert runtime is tflite_micro.runtime and Interpreter is tflite.Interpreter
for ours in runtime.Interpreter, Interpreter, CompiledModel, Options:
    assert ours.__module__.startswith("tinykernels.compat."), ours
assert runtime.schema_fb.BuiltinOperator.CONV_2D == 3
assert importlib.util.find_spec("tensorflow") is None
"""


@pytest.fixture(scope="module")
def beside_stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-c", WRITE, folder], cwd=ROOT, check=True)
    path = os.pathsep.join([str(folder), str(Path(tk.__file__).parents[1])])
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )


def test_the_stand_ins_give_our_modules_and_no_tensorflow(beside_stand_ins):
    done = beside_stand_ins("-c", IMPORTS)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("peer", ["tflm", "litert"])
def test_a_stand_in_is_never_the_peer(beside_stand_ins, resizable_model, peer):
    done = beside_stand_ins("-m", "tinykernels", "verify", resizable_model, "--against", peer)
    assert done.returncode == 2
    assert "stand-in" in done.stderr
    timed = beside_stand_ins("-m", "tinykernels", "bench", resizable_model, "--json")
    assert {"peer": peer, "error": "not installed"} in json.loads(timed.stdout)["peers"]


def through_litert(content, x):
    interpreter = litert.Interpreter(model_content=content)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def through_tflm(content, x):
    interpreter = runtime.Interpreter.from_bytes(content)
    interpreter.set_input(x, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


@pytest.mark.parametrize("through", [through_litert, through_tflm])
@pytest.mark.parametrize(
    ("setting", "is_fused"), [("", False), ("Fused", True), ("nrf52840", True), ("pico", False)]
)
def test_the_setting_chooses_the_floats(monkeypatch, through, setting, is_fused):
    # The square is 1 + 2**-11 + 2**-24, and only a fused sum keeps the last term.
    x, weights = np.array([[1, 1 + 2**-12]], f32), np.array([[-1, 1 + 2**-12]], f32)
    dense = node("FULLY_CONNECTED", [tensor((1, 2), f32), constant(weights)], tensor((1, 1), f32))
    monkeypatch.setenv("TINYKERNELS_BITS", setting)
    assert through(to_bytes(dense), x).item() == 2**-11 + is_fused * 2**-24


@pytest.mark.parametrize("through", [through_litert, through_tflm])
def test_the_setting_refuses_what_it_cannot_give(monkeypatch, through):
    weights = constant(np.ones((2, 2), i8), [0.5, 0.25])
    dense = node("FULLY_CONNECTED", [tensor((1, 2), i8, 1), weights], tensor((1, 2), i8, 1))
    monkeypatch.setenv("TINYKERNELS_BITS", "arduino")
    with pytest.raises(RuntimeError, match="on the arduino board"):
        through(to_bytes(dense), np.ones((1, 2), i8))
    monkeypatch.setenv("TINYKERNELS_BITS", "fast")
    with pytest.raises(ValueError, match=r"TINYKERNELS_BITS must be .* 'fast'"):
        through(to_bytes(dense), np.ones((1, 2), i8))


@pytest.mark.parametrize(
    ("phrase", "mistake"),
    [
        ("num_threads should >= 1", lambda m, path: m.Interpreter(path, num_threads=-1)),
        ("type of num_threads should be int", lambda m, path: m.Interpreter(path, num_threads=4.2)),
        ("must be specified", lambda m, path: m.Interpreter()),
        ("Can't both provide", lambda m, path: m.Interpreter(path, b"more")),
        ("not a valid Flatbuffer", lambda m, path: m.Interpreter(model_content=b"short")),
        ("exceeds max tensor index 4", lambda m, path: m.Interpreter(path).get_tensor(4)),
        ("subgraph_index is out of", lambda m, path: m.Interpreter(path).get_tensor_details(1)),
        (
            "Unrecognized passed in op resolver type: test",
            lambda m, path: m.Interpreter(path, experimental_op_resolver_type="test"),
        ),
    ],
)
def test_errors_hold_the_phrases_of_litert(resizable_model, phrase, mistake):
    for module in litert, pytest.importorskip("ai_edge_litert.interpreter"):
        with pytest.raises(ValueError, match=phrase):
            mistake(module, str(resizable_model))


@pytest.mark.parametrize(
    "make",
    [
        lambda: densify(Rng(), f32, (1, 1)),
        lambda: densify(Rng(), i8, (2, 2)),
        lambda: blockwise_dense(Rng(), True),
    ],
)
def test_pruned_and_blockwise_weights_are_described_as_litert_does(make):
    content = to_bytes(make().model)
    theirs = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(model_content=content)
    ours = litert.Interpreter(model_content=content)
    np.testing.assert_equal(ours.get_tensor_details(), theirs.get_tensor_details())
    special = [
        each
        for each in ours.get_tensor_details()
        if each["sparsity_parameters"] or each["quantization_parameters"]["block_size"]
    ]
    assert len(special) == 1
    if special[0]["sparsity_parameters"]:
        index = special[0]["index"]
        np.testing.assert_array_equal(ours.get_tensor(index), theirs.get_tensor(index))
