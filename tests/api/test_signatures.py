"""The signature's names, and files with several signatures."""

import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import assert_same, f32, graph, node, oracle, tensor, to_bytes
from support.command import command, command_json, save_model
from tinykernels._engine.graph import Network, Signature

A, B = f32([5, 7]), f32([1, 2])


def heads(inputs=("a", "b"), outputs=("difference", "sum")):
    a, b = (tensor(2, f32, name=f"serving_default_{name}:0") for name in inputs)
    results = [tensor(2, f32, name=f"StatefulPartitionedCall:{k}") for k in (1, 0)]
    main = graph([node("SUB", [a, b], results[0]), node("ADD", [a, b], results[1])])
    sides = dict(zip(inputs, (0, 1), strict=True)), dict(zip(outputs, (2, 3), strict=True))
    return Network([main], [Signature("serving_default", 0, *sides)])


def entries(*ops):
    graphs = [graph(node(op, tensor(2, f32), tensor(2, f32))) for op in ops]
    return Network(graphs, [Signature(op, k, {"x": 0}, {op: 1}) for k, op in enumerate(ops)])


def test_ports_have_both_names():
    model = tk.Model(to_bytes(heads()), keep_tensors=True)
    name, *rest = total = model.outputs["sum"]
    assert (name, len(rest), total.signature_name) == ("StatefulPartitionedCall:0", 4, "sum")
    assert model.outputs.index(total) == 1
    assert model.inputs["serving_default_b:0"].signature_name == "b"
    assert repr(total).startswith("TensorInfo(name=")
    assert repr(total).endswith("signature_name='sum')")
    assert pickle.loads(pickle.dumps(model.outputs))["sum"] == total
    model(A, B)
    assert_same(model.tensor("difference"), A - B)
    with pytest.raises(KeyError, match="one of 'a', 'b', found 'c'"):
        model.inputs["c"]


def test_a_signature_is_chosen_and_pickled():
    content = to_bytes(entries("NEG", "SQUARE"))
    first, second = tk.Model(content), tk.Model(content, signature="SQUARE")
    assert (first.signature, first.signatures) == ("NEG", ("NEG", "SQUARE"))
    assert (second.signature, second.outputs[0].signature_name) == ("SQUARE", "SQUARE")
    assert_same(first(A), -A)
    assert_same(pickle.loads(pickle.dumps(second))(A), A * A)
    with pytest.raises(ValueError, match="another model"):
        first.set_state(second.get_state())
    with pytest.raises(ValueError, match="no signature 'x': its signatures are 'NEG', 'SQUARE'"):
        tk.Model(content, signature="x")


def test_other_signatures_may_have_any_op():
    assert_same(tk.Model(to_bytes(entries("FlexSave", "NEG")), signature="NEG")(A), -A)


def test_the_command_line_says_which_it_took(tmp_path):
    model = save_model(tmp_path / "m.tflite", entries("NEG", "SQUARE"))
    np.save(x := tmp_path / "x.npy", A[None])
    assert "signature: NEG (--signature takes SQUARE)" in command("run", model, x).stdout
    printed = command_json("run", model, x, "--signature", "SQUARE")
    assert printed["files"][0]["outputs"] == [[[25, 49]]]
    if oracle.is_live():
        assert "signature: SQUARE" in command("verify", model, "--signature", "SQUARE").stdout


@pytest.mark.parametrize(
    ("inputs", "outputs", "keys"),
    [
        (("a", "b"), ("difference", "sum"), ("difference", "sum")),
        (
            ("input_1", "input_2"),
            ("output_1", "output_0"),
            ("signature_output_1", "signature_output_0"),
        ),
    ],
)
def test_npz_keys(tmp_path, inputs, outputs, keys):
    model = save_model(tmp_path / "m.tflite", heads(inputs, outputs))
    np.savez(x := tmp_path / "x.npz", **{inputs[1]: B[None], inputs[0]: A[None]})
    command("run", model, x, "-o", tmp_path / "y.npz", "--tensors", tmp_path / "all.npz")
    with np.load(tmp_path / "y.npz") as saved:
        assert saved.files == ["output_0", "output_1", *keys]
        for key, expected in zip(saved.files, [A - B, A + B] * 2, strict=True):
            assert_same(saved[key][0], expected)
    command("verify", model, "--against", tmp_path / "all.npz")
