"""Each command is one public function, whose result prints as the command does."""

import inspect
import json
import tracemalloc
import typing

import numpy as np
import pytest

import tinykernels as tk
from support import f32, i8, node, tensor, to_bytes
from support.command import bursts, command, echo_model, loudness_model, save_model, save_wav
from tinykernels import testing
from tinykernels._cli import main

FUNCTIONS = {name: name for name in ("run", "compare", "inspect", "check", "export", "verify")}
FUNCTIONS["eval"] = "evaluate"
SAMPLES = bursts(2, 0.5)


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    save_model(tmp_path / "m.tflite", loudness_model())
    for label, samples in ("quiet", bursts(1)), ("word", SAMPLES):
        (tmp_path / "clips" / label).mkdir(parents=True)
        save_wav(tmp_path / "clips" / label / "a.wav", samples)


CALLS = [
    ("run", ["m.tflite", "clips"], {"labels": "word"}),
    ("eval", ["m.tflite", "clips"], {"min_accuracy": 0.9}),
    ("eval", ["m.tflite"], {"positives": "clips/word", "negatives": "clips/quiet"}),
    ("compare", ["m.tflite", "m.tflite", "clips"], {}),
    ("inspect", ["m.tflite"], {"board": "cortex-m4"}),
    ("check", ["m.tflite"], {"arena": "10k"}),
    ("export", ["m.tflite", "clips/word"], {"output": "m.cc"}),
    ("verify", ["m.tflite", "clips/word"], {"against": "y.npy", "tolerance": 1}),
]


@pytest.mark.parametrize(("name", "arguments", "options"), CALLS)
def test_the_result_is_what_the_command_prints(name, arguments, options):
    tk.run("m.tflite", "clips/word", output="y.npy")
    result = getattr(tk, FUNCTIONS[name])(*arguments, **options)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    assert type(result).__name__ in tk.__all__
    assert result
    assert f"{result}\n" == command(name, *arguments, *flags).output
    printed = command(name, *arguments, *flags, "--json").stdout
    assert result.as_json() == json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_option_is_a_typed_keyword(name):
    function = getattr(tk, FUNCTIONS[name])
    keywords = typing.get_type_hints(function)
    assert set(inspect.signature(function).parameters) <= set(keywords)
    for shared in typing.get_args(keywords.get("options")):
        keywords |= typing.get_type_hints(shared)
    flags = {flag for p in main.get_command(None, name).params for flag in p.opts if "--" in flag}
    assert {flag[2:].replace("-", "_") for flag in flags} - set(keywords) == {"json"}


@pytest.mark.parametrize(("name", "arguments", "options"), CALLS)
def test_a_misspelt_keyword_is_named(name, arguments, options):
    with pytest.raises(TypeError, match="resampel"):
        getattr(tk, FUNCTIONS[name])(*arguments, **options, resampel=True)


def test_objects_serve_in_place_of_files():
    frontend = tk.Frontend(variant="tflm", enable_pcan=False)
    features = tk.quantize_features(frontend(SAMPLES))[:198].reshape(-1, 1, 3, 40)
    expected = tk.Model("m.tflite").run(features)
    assert len(np.unique(expected)) > 1
    model = tk.Model("m.tflite")
    found = tk.run(model, "clips/word", SAMPLES, [features], frontend=frontend)
    assert [file.outputs[0].tobytes() for file in found] == [expected.tobytes()] * 3
    assert (found[1].path, found[1].seconds, found[2].seconds) == ("array 0", 2, None)
    assert tk.verify(model, features, against=expected)
    assert (
        tk.verify(model, against={"input_0": features, "output_0": ~expected}).result == "different"
    )
    assert tk.compare(model, model.to_tflite(), features).agreement == 1
    assert tk.evaluate(model, "clips", frontend=tk.Frontend()).correct == 2
    assert tk.evaluate(model, positives=[SAMPLES], negatives=bursts(1)).positives == 1
    assert tk.export(model, features, output="m.cc").self_test.steps > 1
    assert tk.inspect(model).inputs[0].shape == (1, 3, 40)
    testing.verify(model, features, against=expected, legacy_multipliers=True)


def test_arrays_for_several_inputs_come_as_a_tuple():
    a, b, y = (tensor(2, f32) for _ in range(3))
    (file,) = tk.run(to_bytes(node("SUB", [a, b], y)), (f32([[5, 7]]), f32([[1, 2]])))
    assert file.outputs[0].tolist() == [[4, 5]]
    with pytest.raises(TypeError, match="expected a path or an array, found int"):
        tk.run("m.tflite", [1, 2])


def test_an_input_may_be_resized_by_its_shape_alone():
    model = to_bytes(node("NEG", tensor((1, 2), f32), tensor((1, 2), f32)))
    assert tk.inspect(model, input_shape=(4, 2)).outputs[0].shape == (4, 2)


def test_a_message_names_the_option_as_its_reader_writes_it(tmp_path):
    fast = save_wav(tmp_path / "fast.wav", SAMPLES, 44100)
    result = tk.run("m.tflite", fast)
    assert not result
    assert "pass resample=True to" in result.errors[0].error
    with pytest.raises(ValueError, match="resample=True"):
        _ = result[0].outputs
    assert "pass --resample to" in command("run", "m.tflite", fast, status=1).output


def test_a_data_sets_outputs_are_not_held_in_memory(tmp_path):
    model = echo_model(tmp_path, (1, 16000), i8)
    (folder := tmp_path / "many").mkdir()
    for number in range(1000):
        np.full(16000, number % 100, i8).tofile(folder / f"{number:04}.bin")
    tk.run(model, folder / "0000.bin")  # for the imports
    tracemalloc.start()
    result = tk.run(model, folder, threads=1)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 1000 * 16000 / 4
    assert [int(file.outputs[0][0, -1]) for file in result] == [n % 100 for n in range(1000)]


def test_a_model_that_fails_is_not_exported(tmp_path):
    with pytest.raises(tk.ModelError, match="no kernel for GELU"):
        tk.export(to_bytes(node("GELU", tensor(1, f32), tensor(1, f32))), output="g.cc")
    assert not (tmp_path / "g.cc").exists()


@pytest.mark.parametrize(("name", "arguments", "options"), [*CALLS[:4], CALLS[5]])
def test_results_draw_their_plots(tmp_path, name, arguments, options):
    pytest.importorskip("matplotlib")
    getattr(tk, FUNCTIONS[name])(*arguments, **options).plot("a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
