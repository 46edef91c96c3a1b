"""The command `adapt`, and all that a new file must keep of the old one."""

import io
import zipfile

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, constant, f32, graph, i8, network, node, tensor, to_bytes
from support.command import command, command_json, save_model
from tinykernels._board.adapt import steps
from tinykernels._engine.graph import Signature
from tinykernels._engine.tflite import read


def refused():
    """It has a TILE, two inputs and two outputs, a signature and metadata."""
    x, gain = tensor((1, 3), f32, name="x", calibrated=([-1.0], [2.0])), tensor(1, f32, name="gain")
    tiled, y = tensor((1, 6), f32, name="tiled"), tensor((1, 6), f32, name="y")
    nodes = [node("TILE", [x, constant([1, 2])], tiled), node("MUL", [tiled, gain], y)]
    model = network(main := graph(nodes, [gain, x], [y, tiled]))
    place = main.tensors.index
    ports = {"signal": place(x), "volume": place(gain)}, {"loud": place(y), "raw": place(tiled)}
    model.signatures.append(Signature("serve", 0, *ports))
    model.metadata["mine"] = b"\0kept\xff"
    return model


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model.tflite", refused())


def test_it_prints_each_change_and_the_costs(model, tmp_path):
    assert "`tinykernels adapt` cures this" in command("check", model, status=1).output
    printed = command("adapt", model, "-o", tmp_path / "out.tflite", "--board", "pico").output
    for words in "made TILE a CONCATENATION", "bit for bit", "arena", "flash", "cycles":
        assert words in printed
    command("check", tmp_path / "out.tflite", "--board", "pico")


def test_the_json_has_checks_figures(model, tmp_path):
    out = tmp_path / "out.tflite"
    facts = command_json("adapt", model, "-o", out, "--board", "stm32f4")
    verdict = command_json("check", out, "--board", "stm32f4")
    assert (facts["output"], facts["exact"], facts["largest_difference"]) == (str(out), True, 0)
    assert facts["after"] == {key: verdict[key] for key in ("arena_bytes", "flash", "cycles")}
    assert facts["before"]["arena_bytes"] is None
    assert tk.adapt(model, output=out, board="stm32f4").as_json() == facts


def test_ports_signature_metadata_and_labels_are_kept(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(to_bytes(refused())), "a") as archive:
        archive.writestr("labels.txt", "yes\nno\n")
    tk.adapt(packed.getvalue(), output=(out := tmp_path / "out.tflite"), arena="least")
    old, new = tk.Model(packed.getvalue(), target="litert"), tk.Model(out)
    assert (new.inputs, new.outputs) == (old.inputs, old.outputs)
    assert [port.signature_name for port in new.inputs] == ["volume", "signal"]
    written = read(out.read_bytes())
    assert written.signatures[0].key == "serve"
    assert written.metadata["mine"] == b"\0kept\xff"
    assert np.ravel(written.graphs[0].inputs[1].calibrated).tolist() == [-1, 2]
    assert zipfile.ZipFile(out).read("labels.txt") == b"yes\nno\n"


def test_without_a_board_it_cures_for_all_of_them(tmp_path):
    weights = constant(Rng().array((2, 8), i8), [0.01, 0.03])
    layer = node("FULLY_CONNECTED", [tensor((1, 8), i8, 0.1), weights], tensor((1, 2), i8, 0.5))
    assert list(tk.check(to_bytes(layer)).fails_on) == ["arduino"]
    tk.adapt(to_bytes(layer), output=(out := tmp_path / "out.tflite"))
    assert not tk.check(out).fails_on


def test_what_cannot_be_done_leaves_the_old_output(tmp_path):
    model = save_model(tmp_path / "m.tflite", node("Mine", tensor(2, f32), tensor(2, f32)))
    (out := tmp_path / "out.tflite").write_bytes(b"old")
    printed = command("adapt", model, "-o", out, status=1).output
    assert "Mine" in printed
    assert "nothing was written" in printed
    assert out.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "model.tflite"], "input"),
        (["-o", "out.cc"], "expected a .tflite file"),
        (["-o", "out.tflite", "--arena", "most"], "most"),
        (["-o", "out.tflite", "--board", "abacus"], "abacus"),
    ],
)
def test_bad_options(model, options, words, monkeypatch):
    monkeypatch.chdir(model.parent)
    assert words in command("adapt", model, *options, status=2).output
    assert [path.read_bytes() for path in model.parent.iterdir()] == [to_bytes(refused())]


def test_it_refuses_its_own_result_if_a_given_input_shows_a_difference(tmp_path, monkeypatch):
    """Seeded noise never reaches the bound that this faulty rewrite moves."""

    def faulty(model):
        model.graphs[0].nodes[0].inputs[1] = constant(2e9)
        return model

    monkeypatch.setattr(steps, "TIDYINGS", {"moved a bound": faulty})
    content = to_bytes(node("MINIMUM", [tensor(2, f32), constant(1e9)], tensor(2, f32)))
    with pytest.raises(tk.ModelError, match=r"differs from it by 1e\+09"):
        tk.adapt(content, f32([[0, 3e9]]), output=tmp_path / "out.tflite")
    assert not list(tmp_path.iterdir())
    assert tk.adapt(content, f32([[0, 3]]), output=tmp_path / "out.tflite").exact
