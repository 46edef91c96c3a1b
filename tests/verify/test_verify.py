"""The command verify, and tinykernels.testing."""

import os
import time

import numpy as np
import pytest

import tinykernels as tk
from support.builders import constant, f32, graph, i8, i16, i32, node, tensor, to_bytes, u32
from support.command import bursts, command, command_json, save_model, save_wav
from support.greedy import endless_loop
from support.oracle import is_live
from tinykernels import testing
from tinykernels._engine.tflite import read
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.child import Child, ChildError
from tinykernels._tools.verify.runtimes import Runtime

live = pytest.mark.skipif(not is_live(), reason="needs the tflite-micro wheel")
STEPS = np.random.default_rng(4).integers(-128, 128, (6, 1, 64)).astype(i8)


def dense_layers():
    """A node on which all runtimes agree, and then one on which LiteRT rounds otherwise."""
    rng = np.random.default_rng(5)
    x, flat, y = tensor((1, 64), i8, 0.1), tensor((4, 16), i8, 0.1), tensor((4, 50), i8, 0.023)
    weights = constant(rng.integers(-3, 4, (50, 16)).astype(i8), 0.031)
    return [
        node("RESHAPE", [x, constant([4, 16])], flat),
        node("FULLY_CONNECTED", [flat, weights, None], y, keep_num_dims=False),
        node("RESHAPE", [y, constant([200])], tensor(200, i8, 0.023)),
    ]


def stacked_then_delayed():
    stacked, ready = tensor(8, i16), tensor((), bool)
    options = {"num_channels": 4, "stacker_left_context": 0, "stacker_right_context": 1}
    delayed = tensor(8, i16)
    nodes = [
        node("SignalStacker", tensor(4, i16), [stacked, ready], **options, stacker_step=1),
        node("SignalDelay", stacked, delayed, delay_length=9),
    ]
    return graph(nodes, outputs=[delayed, ready])


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "m.tflite", dense_layers())


@pytest.fixture
def answers(model, tmp_path):
    np.save(tmp_path / "x.npy", STEPS)
    command("run", model, tmp_path / "x.npy", "--tensors", tmp_path / "answers.npz")
    with np.load(tmp_path / "answers.npz") as saved:
        return dict(saved)


@live
def test_equal_to_tflm_with_a_warning_and_a_bad_file(model, tmp_path):
    np.save(tmp_path / "a.npy", STEPS)
    (tmp_path / "b.bin").write_bytes(bytes(63))
    (tmp_path / "c.bin").write_bytes(bytes(64 * 9))
    varied, bad, flat = command_json("verify", model, tmp_path, status=2)["inputs"]
    assert (varied["result"], varied["steps"], varied["warnings"]) == ("equal", 6, [])
    assert bad["result"] == "error"
    assert "hardly vary" in flat["warnings"][0]


@live
def test_a_model_that_only_litert_runs(tmp_path):
    path = save_model(tmp_path / "m.tflite", node("GELU", tensor(4, f32), tensor(4, f32)))
    arguments = "verify", path, "--against", "litert", "--steps", 8, "--tolerance", 1e-4
    assert "--target litert" in command(*arguments, status=2).output
    assert command_json(*arguments, "--target", "litert")["result"] == "equal"


@live
def test_litert_parts_at_the_right_node(model):
    (entry,) = command_json("verify", model, "--against", "litert", status=1)["inputs"]
    first = entry["first_difference"]
    assert (first["node"], first["op"]) == (1, "FULLY_CONNECTED")
    assert abs(first["ours"] - first["theirs"]) == 1
    assert entry["first_output_difference"]["step"] == first["step"]


@live
def test_what_tflm_leaves_unwritten_is_ignored(tmp_path):
    x, stacked, ready = tensor(4, i16), tensor(12, i16), tensor((), bool)
    options = {"num_channels": 4, "stacker_left_context": 1, "stacker_right_context": 1}
    wide, energies = tensor(12, i32), tensor(6, u32)
    nodes = [
        node("SignalStacker", x, [stacked, ready], **options, stacker_step=2),
        node("CAST", stacked, wide),
        node("SignalEnergy", stacked, energies, start_index=1, end_index=4),
    ]
    path = save_model(tmp_path / "m.tflite", nodes)
    (entry,) = command_json("verify", path, "--steps", 10)["inputs"]
    assert entry["ignored_values"] == 5 * (12 + 6) + 5 * 3


@live
def test_a_model_from_samples_to_features(tmp_path):
    """The filter bank gives no weight to Energy's unwritten bins, so they do not spread."""
    frontend = read(tk.Frontend().to_tflite()).graphs[0]
    options = {"frame_size": 480, "frame_step": 160, "prefill": True}
    outputs = [frontend.inputs[0], tensor((), bool)]
    nodes = [node("SignalFramer", tensor(160, i16), outputs, **options), *frontend.nodes]
    path = save_model(tmp_path / "m.tflite", graph(nodes, outputs=frontend.outputs))
    (entry,) = command_json("verify", path, save_wav(tmp_path / "a.wav", bursts(1, 0.2)))["inputs"]
    assert (entry["steps"], entry["ignored_values"], entry["warnings"]) == (100, 0, [])


@live
def test_a_runtime_that_changes_when_it_is_watched(model, monkeypatch):
    """With all tensors exposed, this one is made to show no difference."""
    look = Runtime._look
    monkeypatch.setattr(
        Runtime,
        "_look",
        lambda self, stream, inner, symptom: (
            (False, None) if len(inner) > 1 else look(self, stream, inner, symptom)
        ),
    )
    (entry,) = command_json("verify", model, "--against", "litert", status=1)["inputs"]
    assert entry["first_difference"]["node"] == 1
    assert "computes otherwise" in entry["warnings"][0]


@live
def test_skipped_cycles_are_ignored(tmp_path):
    frames = tensor((1, 3, 1, 4), i8, 1.0)
    nodes = [
        node("CIRCULAR_BUFFER", tensor((1, 1, 1, 4), i8, 1.0), frames, cycles_max=3),
        node("DEQUANTIZE", frames, tensor(frames.shape, f32)),
    ]
    frames.is_variable = True
    (entry,) = command_json("verify", save_model(tmp_path / "m.tflite", nodes), "--steps", 9)[
        "inputs"
    ]
    assert entry["ignored_values"] == 6 * 12


@live
def test_a_model_that_tflm_refuses(tmp_path):
    delay = node("SignalDelay", tensor(4, f32), tensor(4, f32), delay_length=2)
    said = command("verify", save_model(tmp_path / "m.tflite", delay), status=2).output
    assert "could not compare: TFLM" in said


def test_an_endless_loop_never_reaches_the_other_runtime(tmp_path, monkeypatch):
    called = []
    monkeypatch.setattr(peers, "is_installed", lambda peer: True)
    monkeypatch.setattr(Child, "call", lambda self, function, *_: called.append(function.__name__))
    said = command("verify", save_model(tmp_path / "m.tflite", endless_loop()), status=2).output
    assert "limit on WHILE iterations" in " ".join(said.split())
    assert called == ["_load"]


def test_a_crash_is_reported_and_survived():
    with Child("TFLM") as child:
        with pytest.raises(ChildError, match="TFLM crashed with"):
            child.call(os.abort)
        assert child.call(max, 1, 2) == 2


def test_a_missing_runtime_is_named(model, monkeypatch):
    monkeypatch.setattr(peers, "is_installed", lambda peer: False)
    assert 'pip install ".[tflm]"' in command("verify", model, status=2).output


def test_state_keeps_values_undefined_for_a_while(tmp_path):
    model = save_model(tmp_path / "m.tflite", stacked_then_delayed())
    np.save(tmp_path / "x.npy", np.arange(24, dtype=i16))
    command("run", model, tmp_path / "x.npy", "--tensors", tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz") as saved:
        assert saved["output_0_defined"].all(axis=1).tolist() == [False] * 3 + [True] * 3
        assert "output_1_defined" not in saved


@pytest.mark.parametrize(
    ("option", "name"),
    [("--tensors", "d.npz"), ("--tensors", "d.h"), ("-o", "d.npy"), ("-o", "d.npz")],
)
def test_a_dump_may_be_what_run_writes(model, tmp_path, option, name):
    np.save(source := tmp_path / "x.npy", STEPS)
    np.save(other := tmp_path / "other.npy", STEPS[::-1])
    command("run", model, source, option, tmp_path / name)
    command("verify", model, source, "--against", tmp_path / name)
    command("verify", model, other, "--against", tmp_path / name, status=1)
    command("verify", model, "--against", tmp_path / name, status=2 if option == "-o" else 0)


def save_log(path, arrays, steps=6):
    lines = ["boot: tk ready"]
    for step in range(steps):
        for key, array in arrays.items():
            data = array[step].tobytes()
            for start in range(0, len(data), 48):
                lines.append(
                    f"\x1b[32mI (9) tk {step} {key} {data[start : start + 48].hex()}\x1b[0m"
                )
    path.write_bytes(b"\xff\x00\xfe" + "\r\n".join(lines).encode())
    return path


def test_a_board_log(model, answers, tmp_path):
    command("verify", model, "--against", save_log(tmp_path / "log", answers))
    cut = save_log(tmp_path / "log", answers, steps=5)
    said = command("verify", model, tmp_path / "x.npy", "--against", cut, status=2).output
    assert "first for step 5" in said

    key = next(key for key, array in answers.items() if array.shape == (6, 4, 50))
    ours = answers[key][2, 1, 7]
    answers[key][2, 1, 7] ^= 1
    answers["output_0"][4, 0] ^= 1
    said = command("verify", model, "--against", save_log(cut, answers), status=1).output
    assert "first difference: step 2, node 1 (FULLY_CONNECTED)" in said
    assert f"at [1, 7]: tinykernels {ours}, the dump {ours ^ 1}" in said
    assert "first in an output: step 4, node 2" in said


def test_the_one_call_with_a_dump(model, answers, tmp_path):
    dump = tmp_path / "answers.npz"
    testing.verify(model, STEPS, tmp_path / "x.npy", against=dump)
    with pytest.raises(AssertionError, match="first difference: step 0"):
        testing.verify(tk.Model(model), STEPS[::-1], against=dump)
    with pytest.raises(ValueError, match="the input has 5 steps, but the dump has 6"):
        testing.verify(model, STEPS[:5], against=dump)


@live
def test_the_one_call_with_tflm():
    with pytest.warns(UserWarning, match="array 1: the outputs hardly vary"):
        testing.verify(to_bytes(dense_layers()), STEPS, STEPS * 0)


@live
def test_okay_nabu(corpus):
    model = corpus / "models/esphome-mww/v2_okay_nabu.tflite"
    audio = corpus / "data/pymicro-wakeword/okay_nabu_1.wav"
    command("verify", model, audio)
    (entry,) = command_json("verify", model, audio, "--against", "litert", status=1)["inputs"]
    assert entry["first_difference"]["op"].endswith("CONV_2D")


def test_a_raw_dump_holds_the_outputs(model, answers, tmp_path):
    arguments = "verify", model, tmp_path / "x.npy", "--against", tmp_path / "d.bin"
    answers["output_0"].tofile(arguments[-1])
    command(*arguments)
    answers["output_0"][3, 9] ^= 1
    answers["output_0"][:5].tofile(arguments[-1])
    (entry,) = command_json(*arguments, status=1)["inputs"]
    assert entry["first_difference"]["step"] == 3
    assert "the dump lacks output_0 for 1, first for step 5" in entry["warnings"][0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log", "booting\n", "found no output_N or tensor_N"),
        ("log", "tk 0 output_1 00\n", "the model has no output_1"),
        ("log", "boot\ntk 0 output_0 7f8\n", "line 2: expected pairs of hex digits"),
        ("log", "tk 0 output_0 7f80\n", "output_0 has 2 bytes at step 0"),
        (
            "d.h",
            "static const int8_t tk_output_0[1][2] = {\n{1, 2},\n};",
            "2 values, which are not steps",
        ),
        (
            "d.h",
            "static const int8_t tk_output_0[1][2] = {\n{1, 200},\n};",
            "values that are not int8",
        ),
        ("d.npz", {"scores": np.zeros(200, i8)}, "'scores' is not input_N"),
        ("absent", None, "there is no file"),
    ],
)
def test_a_bad_dump_is_named(model, tmp_path, name, content, message):
    if isinstance(content, dict):
        np.savez(tmp_path / name, **content)
    elif content:
        (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        testing.verify(model, STEPS, against=tmp_path / name)


def test_a_header_of_floats_is_read_to_the_bit(tmp_path):
    model = save_model(tmp_path / "m.tflite", node("NEG", tensor(3, f32), tensor(3, f32)))
    np.save(tmp_path / "x.npy", f32([[0.1, -0.0, np.inf], [1e-45, np.nan, -np.inf]]))
    command("run", model, tmp_path / "x.npy", "--tensors", tmp_path / "d.h")
    command("verify", model, tmp_path / "x.npy", "--against", tmp_path / "d.h")


def test_a_dump_may_differ_only_where_values_are_defined(tmp_path):
    energy = node("SignalEnergy", tensor(8, i16), tensor(4, u32), start_index=1, end_index=3)
    model, steps, dump = to_bytes(energy), i16([range(8), range(8, 16)]), tmp_path / "d.npy"
    np.save(dump, u32([[77, 13, 41, 77], [77, 221, 313, 77]]))
    testing.verify(model, steps, against=dump)
    np.save(dump, u32([[77, 13, 41, 77], [77, 221, 314, 77]]))
    with pytest.raises(AssertionError, match="tinykernels 313, the dump 314"):
        testing.verify(model, steps, against=dump)


@live
def test_seeded_indices_stay_within_their_table(tmp_path):
    table, indices = constant(np.arange(35, dtype=f32).reshape(7, 5)), tensor(3, i32)
    nodes = [
        node("RESHAPE", [tensor((1, 3), i32), constant([3])], indices),
        node("GATHER", [table, indices], tensor((7, 3), f32), axis=1),
        node("EMBEDDING_LOOKUP", [tensor(2, i32), table], tensor((2, 5), f32)),
        node("LOGICAL_NOT", tensor(4, bool), tensor(4, bool)),
    ]
    (entry,) = command_json("verify", save_model(tmp_path / "m.tflite", nodes))["inputs"]
    assert (entry["result"], entry["warnings"]) == ("equal", [])


def test_a_hang_is_reported(monkeypatch):
    monkeypatch.setattr("tinykernels._tools.peers.child._PATIENCE_SECONDS", 0.05)
    with Child("TFLM") as child, pytest.raises(ChildError, match="TFLM gave no answer"):
        child.call(time.sleep, 60)
