"""`run -o` into a CSV file."""

import csv

import numpy as np
import pytest

from support.builders import f32, i8, i16, i32, node, tensor
from support.command import bursts, command, echo_model, save_model, save_wav


def sheet_of(folder, *arguments, status=0):
    command("run", *arguments, "-o", folder / "out.CSV", status=status)
    with (folder / "out.CSV").open(encoding="utf_8_sig", newline="") as file:
        return list(csv.reader(file))


def test_each_step_of_each_good_file_has_a_row_of_real_values(tmp_path):
    model = echo_model(tmp_path, (1, 2), i8, 0.25, -3)
    np.save(tmp_path / "a.npy", i8([[[1, -3]], [[127, -128]]]))
    np.save(tmp_path / "bad.npy", i8([1, 2, 3]))
    np.save(tmp_path / "c.npy", i8([[-2, 7]]))
    files = [tmp_path / f"{name}.npy" for name in ("a", "bad", "c")]
    assert sheet_of(tmp_path, model, *files, "--labels", "ja,n\u00f6", status=1) == [
        ["file", "step", "time", "ja", "n\u00f6"],
        ["a.npy", "0", "", "1.0", "0.0"],
        ["a.npy", "1", "", "32.5", "-31.25"],
        ["c.npy", "0", "", "0.25", "2.5"],
    ]


def test_several_outputs_lie_side_by_side_and_keep_their_bits(tmp_path):
    nodes = [node("NEG", tensor(2, f32), tensor(2, f32))]
    nodes.append(node("ADD", [tensor(1, i32)] * 2, tensor(1, i32)))
    model = save_model(tmp_path / "m.tflite", nodes)
    reals = np.random.default_rng(0).normal(size=(9000, 2)).astype(f32)
    wholes = np.arange(9000, dtype=i32).reshape(-1, 1) + 1_000_000_001
    np.savez(tmp_path / "x.npz", reals, wholes)
    headings, *rows = sheet_of(tmp_path, model, tmp_path / "x.npz")
    assert headings[3:] == ["output_0[0]", "output_0[1]", "output_1[0]"]
    assert f32([row[3:5] for row in rows]).tobytes() == (-reals).tobytes()
    assert [int(row[5]) for row in rows] == (2 * wholes).ravel().tolist()


def test_steps_of_audio_have_times(tmp_path):
    model, path = echo_model(tmp_path, (1, 4000), i16), save_wav(tmp_path / "a.wav", bursts(1))
    assert [row[2] for row in sheet_of(tmp_path, model, path)[1:]] == ["0.25", "0.5", "0.75", "1.0"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=1+1", "'=1+1"), ("@A1", "'@A1"), ("-a", "'-a"), ("a;+b", "a;'+b"), ("a-b", "a-b")],
)
def test_names_are_no_formulas(tmp_path, name, cell):
    np.save(path := tmp_path / f"{name}.npy", f32([[1, 2]]))
    model = echo_model(tmp_path, (1, 2))
    (labels := tmp_path / "labels.txt").write_text(f"other\n{name}\n")
    headings, row = sheet_of(tmp_path, model, path, "--labels", labels)
    assert (headings[-1], row[0]) == (cell, f"{cell}.npy")


def test_an_input_table_is_not_overwritten(tmp_path):
    (path := tmp_path / "log.csv").write_text("1.5,2\n")
    result = command("run", echo_model(tmp_path, (1, 2)), path, "-o", path, status=2)
    assert "it is an input" in result.output
    assert path.read_text() == "1.5,2\n"
