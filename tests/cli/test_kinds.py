"""What a file is taken for, and which files a folder stands for."""

import gzip
import os
import pickle

import numpy as np
import pytest

from support.builders import i8, u8
from support.command import (
    bursts,
    command,
    command_json,
    echo_model,
    entry_of,
    error_of,
    loudness_model,
    save_model,
    save_wav,
    steps_of,
)

links = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


@pytest.fixture
def model(tmp_path):
    """Every file's size divides."""
    return echo_model(tmp_path, (1, 1), u8, 1)


def names_in(model, folder, status=0):
    files = command_json("run", model, folder, status=status)["files"]
    return [os.path.relpath(entry["path"], folder).replace(os.sep, "/") for entry in files]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", b"hello there\n", "text with no rows of numbers"),
        ("a.json", b'{"a": "b"}', "it holds JSON"),
        ("a.txt", "1,2,3".encode("utf-16"), "it has 3 columns"),
        ("a.gz", gzip.compress(b"1", mtime=0), "an archive"),
        ("a.csv", b"PK\3\4" + bytes(40), "a workbook"),
        ("a.xlsx", bytes(8), "a workbook"),
        ("a", pickle.dumps([1.5] * 9, 4), "a pickle"),
        ("a", b"%PDF-1.4\n\0", "a PDF"),
        ("a.bin", b"\x89PNG\r\n\x1a\n\0", "cannot be read as an image"),
    ],
)
def test_a_known_format_is_never_run_as_bytes(model, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in error_of(model, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.bin", b"SSTU"), ("a.DAT", b"GIF89a"), ("a", b"BM\0\1\2"), ("a.x", b"\x90\xa0\xb0A")],
)
def test_raw_files_stay_raw_and_the_output_says_so(model, tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    assert steps_of(model, path) == [[byte] for byte in content]
    assert "read as raw bytes of uint8[1, 1]" in command("run", model, path).output


def test_a_log_under_a_raw_name_gets_a_warning(model, tmp_path):
    (tmp_path / "a.dat").write_text("1,2,3\n4,5,6\n")
    assert "name it .csv" in entry_of(model, tmp_path / "a.dat")["warnings"][0]


def test_bare_samples(tmp_path):
    model, samples = save_model(tmp_path / "m.tflite", loudness_model()), bursts(1.5, 0.5)
    samples.astype("<i2").tofile(path := tmp_path / "a.pcm")
    assert "pass --pcm" in command("run", model, path).output
    assert steps_of(model, path, "--pcm") == steps_of(model, save_wav(tmp_path / "a.wav", samples))
    path.write_bytes(bytes(7))
    assert "even number of bytes" in error_of(model, path, "--pcm")


def test_what_a_folder_stands_for(model, tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, text in ("a.csv", "1"), ("b.txt", "1\n2\n3\n"), ("notes.txt", "From 2 boards."):
        (folder / name).write_text(text)
    assert names_in(model, folder) == ["a.csv", "b.txt"]
    assert "passed over, as no input: notes.txt" in command("run", model, folder).output
    (folder / "c.bin").write_bytes(b"\1")
    (folder / "list.csv").write_text("c.bin,12,7")
    assert names_in(model, folder) == ["a.csv", "c.bin"]


def test_tables_and_plots_beside_recordings_are_no_inputs(tmp_path):
    model = save_model(tmp_path / "m.tflite", loudness_model())
    save_wav(tmp_path / "a.wav", bursts(0.1))
    for name in "speakers.csv", "scores.png":
        (tmp_path / name).write_text("1,2")
    assert names_in(model, tmp_path) == ["a.wav"]


@links
def test_a_plot_beside_recordings_is_no_input_of_a_model_that_could_take_it(tmp_path):
    model = echo_model(tmp_path, (1, 4096), np.int16)
    save_wav(tmp_path / "a.wav", np.zeros(4096, np.int16))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert len(command_json("run", model, tmp_path, "--pixels", "0:1")["files"]) == 1


@links
def test_links_are_followed_and_loops_end(model, tmp_path):
    for name in "data/real/a.bin", "elsewhere/b.bin", "beside.bin":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"\1")
    targets = {"alias": "real", "linked": "../elsewhere", "real/up": "..", "out": "..", "o": "o"}
    for name, target in targets.items():
        (tmp_path / "data" / name).symlink_to(target)
    (tmp_path / "elsewhere/back").symlink_to("../data")
    assert names_in(model, tmp_path / "data") == ["linked/b.bin", "real/a.bin"]
    said = command("run", model, tmp_path / "data").output
    assert "alias: not followed" in said
    assert "o: the link leads nowhere" in said
    (tmp_path / "data/gone.bin").symlink_to("nothing")
    assert "gone.bin: No such file" in command("run", model, tmp_path / "data", status=1).output


@pytest.mark.parametrize("threads", [1, 3])
def test_many_files_short_long_and_bad(tmp_path, threads):
    model, rng = echo_model(tmp_path, (1, 4), i8), np.random.default_rng(0)
    contents = [rng.bytes({7: 5, 30: 1_200_000}.get(k, 4 * (k % 3 + 1))) for k in range(150)]
    for number, content in enumerate(contents):
        (tmp_path / f"{number:03}.bin").write_bytes(content)
    options = "--threads", threads, "-o", tmp_path / "y.npz"
    said = command("run", model, tmp_path, *options, status=1).output
    with np.load(tmp_path / "y.npz") as saved:
        assert [array.tobytes() for array in saved.values()] == contents[:7] + contents[8:]
    assert "007.bin: as raw data" in said
    assert sum(line.lstrip()[3:7] == ".bin" for line in said.splitlines()) == 149
