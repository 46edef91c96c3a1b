"""The command check, the same verdict in inspect, and the assertion."""

import json

import pytest

import tinykernels as tk
from support import f32, node, tensor, to_bytes
from support.command import command, command_json, loudness_model, save_model
from tinykernels import testing

LACKING = [node(op, tensor(4, f32), tensor(4, f32)) for op in ("GELU", "NEG", "GELU", "\x1b[2J")]


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "m.tflite", loudness_model())


def test_it_runs_and_fits_or_not(model):
    printed = command_json("check", model)
    least = printed["arena_bytes"]
    assert (printed["ok"], printed["problems"], printed["board"]) == (True, [], "generic")
    assert f"in an arena of {least:,} bytes" in command("check", model, "--arena", least).output
    printed = command_json("check", model, "--arena", least - 1, status=1)
    (problem,) = printed["problems"]
    assert (printed["ok"], printed["arena_bytes"], problem["node"]) == (False, least, None)
    assert str(least) in problem["remedy"]
    assert command_json("check", model, "--board", "WHEEL")["arena_bytes"] > least


@pytest.mark.parametrize("size", ["10240", "10,240", "10 * 1024", "10k", "10 KiB", "10KB"])
def test_sizes_as_people_write_them(model, size):
    assert command_json("check", model, "--arena", size)["arena_limit"] == 10240


@pytest.mark.parametrize("name", ["esp32s3", "ESP32-S3", "esp32_s3", "ESP32 S3"])
def test_boards_as_people_write_them(model, name):
    assert command_json("check", model, "--board", name)["board"] == "esp32-s3"
    assert tk.check(model, board=name).board == "esp32-s3"


def test_a_manifest_gives_the_arena(model):
    def manifest(size):
        micro = {"probability_cutoff": 0.5, "sliding_window_size": 5, "feature_step_size": 10}
        fields = {"model": model.name, "micro": micro | {"tensor_arena_size": size}}
        (path := model.with_suffix(".json")).write_text(json.dumps(fields))
        return path

    generic = "--board", "generic"
    assert command_json("check", manifest(30000), *generic)["arena_limit"] == 30000
    assert command_json("check", manifest(None), *generic)["arena_limit"] is None
    assert not tk.check(manifest(100), board="generic").ok
    assert not command_json("inspect", manifest(100), *generic)["ok"]
    command("check", manifest(100), "--arena", 30000, *generic)
    assert '"tensor_arena_size" must be' in command("check", manifest("big"), status=2).output


def test_problems_and_their_remedies(tmp_path):
    path = save_model(tmp_path / "m.tflite", LACKING)
    printed = command_json("check", path, status=1)
    assert (printed["ok"], printed["arena_bytes"]) == (False, None)
    keys = ["severity", "subgraph", "node", "op", "message", "remedy"]
    assert [list(problem) for problem in printed["problems"]] == [keys] * 3
    assert [problem["node"] for problem in printed["problems"]] == [0, 2, 3]
    said = command("check", path, status=1).output
    assert (said.count("error: node"), said.count("remedy:")) == (3, 2)
    assert "\x1b" not in said
    assert command_json("inspect", path)["problems"] == printed["problems"]
    assert "error: node 2 (GELU)" in command("inspect", path).output


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (to_bytes(LACKING)[:200], [], "truncated or damaged"),
        (b"extern const unsigned char g_model[];", [], "only declares g_model"),
        (to_bytes(LACKING), ["--arena", "-1"], "expected bytes"),
        (to_bytes(LACKING), ["--board", "avr"], "nearest build: cortex-m4"),
    ],
    ids=["damaged", "a header", "arena", "board"],
)
def test_what_cannot_be_checked(tmp_path, content, options, message):
    (path := tmp_path / "m.h").write_bytes(content)
    assert message in command("check", path, *options, status=2).output


def test_nobody_is_told_to_register_an_edge_tpu(tmp_path):
    path = save_model(tmp_path / "m.tflite", node("edgetpu-custom-op", *LACKING[0].inputs, []))
    said = command("inspect", path).output
    assert "before edgetpu_compiler" in said
    assert "AddCustom" not in said


def test_the_assertion(model):
    testing.check(model, board="cortex-m4", arena=30000)
    testing.check(tk.Model(model))
    with pytest.raises(AssertionError, match="and has only 100"):
        testing.check(model, arena=100)
    with pytest.raises(AssertionError, match=r"(?s)node 0 \(GELU\).*remedy: Use another"):
        testing.check(to_bytes(LACKING))
    with pytest.raises(ValueError, match="board must be one of"):
        testing.check(model, board="z80")
    with pytest.raises(TypeError, match="arena must be an integer"):
        testing.check(model, arena=1.5)


def test_a_named_chip_has_only_its_own_ram(tmp_path):
    x = tensor((1, 10_000), f32)
    model = save_model(tmp_path / "m.tflite", node("RELU", x, tensor(x.shape, f32)))
    assert tk.check(model, board="nrf52833").arena_limit is None
    assert tk.check(model, board="nrf52832", arena="1m").ok
    verdict = tk.check(model, board="nrf52832")
    assert (verdict.ok, verdict.arena_limit) == (False, 65536)
    assert (
        tk.adapt(model, output=tmp_path / "less.tflite", board="nrf52832").after.arena_bytes < 65536
    )
