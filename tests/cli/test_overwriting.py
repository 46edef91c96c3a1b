"""A command replaces only what the user named outside the input, or what it wrote itself."""

import os
import stat

import numpy as np
import pytest

from support.command import bursts, command, echo_model, save_wav


@pytest.fixture
def model(tmp_path):
    return echo_model(tmp_path, (1, 2), np.int16)


@pytest.fixture
def clips(tmp_path):
    for label in "ab":
        (tmp_path / "clips" / label).mkdir(parents=True)
        save_wav(tmp_path / "clips" / label / "x.wav", bursts(0.3, 0)[:64])
    return tmp_path / "clips"


def test_a_header_that_nobody_named(model, tmp_path):
    (header := tmp_path / "x.h").write_text("// mine\n")
    assert "did not write it" in command("export", model, "-o", tmp_path / "x.cc", status=2).output
    assert (header.read_text(), (tmp_path / "x.cc").exists()) == ("// mine\n", False)
    header.unlink()
    for _ in range(2):
        command("export", model, "-o", tmp_path / "x.cc")


@pytest.mark.parametrize(
    ("name", "option", "target"),
    [
        ("run", "-o", "labels.csv"),
        ("run", "-o", "a/.notes.csv"),
        ("run", "--plot", "photo.png"),
        ("eval", "--plot", "photo.png"),
    ],
)
def test_a_file_that_was_passed_over(model, clips, name, option, target):
    if option == "--plot":
        pytest.importorskip("matplotlib")
    (mine := clips / target).write_text("file,class\nx.wav,a\n")
    said = command(name, model, clips, option, mine, status=2).output
    assert "will not be overwritten" in " ".join(said.split())
    assert mine.read_text() == "file,class\nx.wav,a\n"
    mine.unlink()
    for _ in range(2):
        command(name, model, clips, option, mine)


def test_results_in_a_named_folder_are_replaced(model, clips, tmp_path):
    (stale := tmp_path / "out/a/x.wav.npy").parent.mkdir(parents=True)
    stale.write_text("stale")
    command("run", model, clips, "-o", tmp_path / "out")
    assert np.load(stale).shape == (32, 2)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode(model, clips, tmp_path, mode):
    (target := tmp_path / "y.csv").write_text("old")
    target.chmod(mode)
    command("run", model, clips, "-o", target)
    assert (stat.S_IMODE(target.stat().st_mode), target.read_text("utf_8_sig")[:4]) == (
        mode,
        "file",
    )
