"""What people type before they have read the manual."""

import pytest

import tinykernels as tk
from support.builders import f32, node, tensor, u8
from support.command import command, echo_model, error_of, save_model


@pytest.fixture
def model(tmp_path):
    return echo_model(tmp_path, (1, 2, 2, 3), u8)


@pytest.mark.parametrize("name", ["run", "eval", "verify"])
def test_the_data_before_the_model(model, name):
    assert "model's file must come first" in command(name, model.parent, model, status=2).output


def test_a_folder_called_model_is_not_taken_for_a_loaded_one(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    (folder := model.parent / "model" / "0").mkdir(parents=True)
    (folder / "a.bin").write_bytes(bytes(12))
    assert tk.evaluate(tk.Model(model), "model", task="classes").total == 1


@pytest.mark.parametrize("size", [100, 10000])
def test_a_photo_from_a_phone(model, size):
    (path := model.with_name("IMG.HEIC")).write_bytes(b"\0\0\0\x18ftypheic" + bytes(size))
    assert "save it as JPEG" in error_of(model, path)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("chek", "Did you mean 'check'?"),
        ("evaluate", "Did you mean 'eval'?"),
        ("compat", "python -m tinykernels.compat"),
        ("model.tflite", "The commands are adapt, bench, check"),
    ],
)
def test_an_unknown_command(name, advice):
    assert advice in command(name, status=2).output


def test_a_wildcard_for_eval(model):
    options = "--positives", "a.wav", "b.wav", "c.wav", "--negatives", "no"
    assert "repeat the option before b.wav" in command("eval", model, *options, status=2).output
    assert "DATA is one folder" in command("eval", model, "test/cat", "test/dog", status=2).output


def test_a_high_peak_without_a_mark_is_explained(tmp_path):
    softmax = node("SOFTMAX", tensor((1, 2), f32), tensor((1, 2), f32), beta=1.0)
    (log := tmp_path / "log.csv").write_text("0,9\n")
    model = save_model(tmp_path / "m.tflite", softmax)
    said = command("run", model, log, "--labels", "ring,negative").output
    assert "in a class other than negative: 0 of 1 file" in said
