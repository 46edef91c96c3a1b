"""`export`. The wheel runs the self-test's inputs, and a stand-in for TFLM runs its code."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, constant, f32, i8, node, oracle, registry, tensor, to_bytes
from support.command import (
    bursts,
    command,
    command_json,
    identity_model,
    loudness_model,
    save_model,
    save_wav,
)
from tinykernels._engine.tflite import read


def case(name):
    groups = registry.groups(name.partition(".")[0])
    return next(group for group in groups if group.id == name).case(0)


def exported(folder, model, *arguments):
    command("export", save_model(folder / "m.tflite", model), "-o", folder / "m.cc", *arguments)
    return (folder / "m.cc").read_text("ascii")


def arrays_in(source):
    found = re.findall(r"^const (\w+?)(?:_t)? k(\w+)\[.*\]\[(\d+)\] = \{([^;]*)\};", source, re.M)
    return {
        name: np.array([float(x.rstrip("f")) for x in re.findall(r"[^\s{},]+", body)])
        .astype("float32" if kind == "float" else kind)
        .reshape(-1, int(width))
        for kind, name, width, body in found
    }


def assert_tflm_gives_the_answers(model, source, version=0, legacy=False):
    arrays, graph = arrays_in(source), read(to_bytes(model)).graphs[0]
    lengths = map(int, re.search(r"kRunLengths\[\] = \{(.*)\}", source)[1].split(","))
    inputs = [arrays[f"Input{index}"] for index in range(len(graph.inputs))]
    steps = [
        [np.resize(x, t.shape).astype(t.dtype) for x, t in zip(rows, graph.inputs, strict=True)]
        for rows in zip(*inputs, strict=True)
    ]
    outputs = []
    for length in lengths:
        outputs += oracle.run(model, steps[len(outputs) :][:length], legacy=legacy).outputs
    comparisons = re.findall(r"Matches\(interpreter, \{(\d+), (\d+),", source)
    assert len(comparisons) == len(graph.outputs)
    for index, stride in comparisons:
        theirs = np.array([step[int(index)].ravel()[:: int(stride)] for step in outputs])
        ours = arrays[f"Output{index}"][version * len(steps) :][: len(steps)]
        defined = arrays.get(f"Defined{index}", np.ones(ours.shape)) != 0
        assert defined.any()
        np.testing.assert_array_equal(ours[defined], theirs[defined])


@pytest.mark.parametrize(
    "name",
    [
        "control.streaming_layers-keep_last",
        "binary.select-int16",
        "svdf.float_tanh",
        "streams.stacker-left5-right4",
        "signal.energy",
    ],
)
def test_the_answers_are_tflms(tmp_path, name):
    model = case(name).model
    assert_tflm_gives_the_answers(model, exported(tmp_path, model))


def test_large_tensors_take_a_few_kilobytes(tmp_path):
    model = node("NEG", tensor((1, 96, 96, 3), f32), tensor((1, 96, 96, 3), f32))
    source = exported(tmp_path, model)
    assert sum(array.nbytes for array in arrays_in(source).values()) <= 4096
    assert_tflm_gives_the_answers(model, source)


def test_each_input_is_a_run_from_fresh_state(tmp_path):
    model, paths = case("control.streaming_layers-keep_last").model, []
    (port,) = read(model).graphs[0].inputs
    for name, steps in (("a", 3), ("b", 2)):
        paths.append(tmp_path / f"{name}.npy")
        np.save(paths[-1], Rng(name).array((steps, *port.shape), port.dtype))
    source = exported(tmp_path, model, *paths)
    assert "kRunLengths[] = {3, 2}" in source
    assert arrays_in(source)["Input0"].tobytes() == b"".join(np.load(p).tobytes() for p in paths)
    assert_tflm_gives_the_answers(model, source)


def test_a_recording_goes_through_the_front_end(tmp_path):
    source = exported(tmp_path, loudness_model(), save_wav(tmp_path / "a.wav", bursts(5, 0.3)))
    assert np.ptp(arrays_in(source)["Output0"]) > 100
    assert_tflm_gives_the_answers(loudness_model(), source)


def test_older_firmware_has_answers_of_its_own(tmp_path):
    weights, bias = constant(i8([[1]]), 0.007), constant([10498], 0.149 * 0.007)
    operands = [tensor((1, 1), i8, 0.149), weights, bias]
    model = node("FULLY_CONNECTED", operands, tensor((1, 1), i8, 0.3), keep_num_dims=False)
    np.save(tmp_path / "x.npy", i8([[0]]))
    source = exported(tmp_path, model, tmp_path / "x.npy")
    assert "kVersions = 2" in source
    assert_tflm_gives_the_answers(model, source)
    assert_tflm_gives_the_answers(model, source, version=1, legacy=True)
    assert "kVersions = 1" in exported(tmp_path, model, tmp_path / "x.npy", "--legacy-multipliers")


def test_the_source_holds_the_model_its_ops_and_its_arena(tmp_path):
    path, source = save_model(tmp_path / "m.tflite", loudness_model()), tmp_path / "9 lives.cpp"
    printed = command_json("export", path, "-o", source, "--board", "cortex-m55")
    header, least = (
        Path(printed["header"]).read_text(),
        tk.check(path, board="cortex-m55").arena_bytes,
    )
    assert printed["arena_bytes"] == least
    assert f"model_9_lives_arena_size = {least};" in header
    assert "model_9_lives_resource_variables = 1;" in header
    assert "MicroMutableOpResolver<6>" in header
    assert source.read_text().count("resolver.Add") == 6
    assert tk.Model(source).__reduce__() == tk.Model(path).__reduce__()


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_it_compiles_with_any_names_and_tells_right_from_wrong(tmp_path):
    name = '*/ #error "\n#error \\\n??/\n$name é'
    exported(tmp_path, identity_model(4, i8, name))
    for included in re.findall(
        r'#include "(tensor.*)"', "".join(map(Path.read_text, tmp_path.glob("m.[ch]*")))
    ):
        (tmp_path / included).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / included).touch()
    flags = ["-Wall", "-Wextra", "-Werror", "-trigraphs", "-I.", "-DM_SELF_TEST_MAIN"]
    flags += ["-include", Path(__file__).with_name("stand_in.h")]
    for fault, words in ((0, "self-test passed"), (1, "output 0[2] is")):
        build = ["g++", *flags, f"-DFAULT={fault}", "m.cc", "-o", "m.exe"]
        subprocess.run(build, cwd=tmp_path, check=True)
        done = subprocess.run([tmp_path / "m.exe"], capture_output=True, text=True, check=False)
        assert (done.returncode, words in done.stdout) == (fault, True), done.stdout


def test_nothing_is_written_for_a_model_that_tflm_refuses(tmp_path):
    path = save_model(tmp_path / "m.tflite", node("GELU", tensor(4, f32), tensor(4, f32)))
    assert "no kernel for GELU" in command("export", path, "-o", tmp_path / "m.cc", status=1).output
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_that_fails_on_noise_asks_for_an_input(tmp_path):
    model = node("RSQRT", tensor(500, i8, 0.1, 127), tensor(500, i8, 0.1))
    path = save_model(tmp_path / "m.tflite", model)
    assert "needs an input" in command("export", path, "-o", tmp_path / "m.cc", status=2).output


@pytest.mark.parametrize(
    ("target", "inputs", "words"),
    [
        ("m.c", [], "expected a .cc"),
        ("what?.cc", [], "#include cannot name"),
        ("given.cc", [], "will not be overwritten"),
        ("m.cc", ["missing.npy"], "missing.npy"),
    ],
)
def test_bad_paths_change_nothing(tmp_path, monkeypatch, target, inputs, words):
    monkeypatch.chdir(tmp_path)
    array = "char model[] = {" + ",".join(map(str, to_bytes(identity_model(4, i8)))) + "};"
    Path("given.h").write_text(array)
    assert words in command("export", "given.h", "-o", target, *inputs, status=2).output
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("given.h", array)]
