"""What `check` prints and draws of the arena."""

import pytest

from support import Rng, f32, node, tensor
from support.board_models import branches, convolution
from support.command import command, command_json, loudness_model, save_model


def test_the_parts_and_the_peak(tmp_path):
    path = save_model(tmp_path / "m.tflite", loudness_model())
    printed = command_json("check", path)
    arena = printed["arena"]
    assert sum(arena["parts"].values()) == printed["arena_bytes"] >= arena["used_bytes"]
    assert (arena["peak"]["node"], arena["peak"]["op"]) == (2, "DEQUANTIZE")
    assert [(t["dtype"], t["bytes"]) for t in arena["peak"]["alive"]] == [
        ("float32", 480),
        ("int8", 128),
    ]
    text = command("check", path).output
    assert "resource variables (1)" in text
    assert "node 2 (DEQUANTIZE)" in text


@pytest.mark.parametrize("board", ["esp32-s3", "cortex-m4"])
def test_it_says_which_figures_no_chip_confirmed(tmp_path, board):
    path = save_model(tmp_path / "m.tflite", convolution(Rng("convolution-24")))
    text = command("check", path, "--board", board, status=int(board == "esp32-s3")).output
    assert "\nscratch " in text
    assert ("from ESP-NN's source" in text) == (board == "esp32-s3")


def test_the_memory_map(tmp_path):
    pytest.importorskip("matplotlib")
    path, picture = save_model(tmp_path / "$a_{.tflite", branches(Rng(0))), tmp_path / "map.png"
    command("check", path, "--plot", picture, "--arena", 100, status=1)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "expected a .png" in command("check", path, "--plot", path, status=2).output


def test_a_model_that_does_not_load_has_no_map(tmp_path):
    pytest.importorskip("matplotlib")
    path = save_model(tmp_path / "m.tflite", node("GELU", tensor(4, f32), tensor(4, f32)))
    assert command_json("check", path, status=1)["arena"] is None
    assert "not drawn" in command("check", path, "--plot", tmp_path / "map.png", status=1).output
    assert list(tmp_path.iterdir()) == [path]
