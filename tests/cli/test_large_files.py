"""A file past a limit is refused unread, and one below it takes memory in proportion."""

import io
import os
import tracemalloc
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

import tinykernels as tk
from support import f32, i8
from support.command import command, echo_model, error_of, steps_of
from tinykernels._data.arrays import reader as arrays
from tinykernels._engine.runtime.stateful import program_of
from tinykernels._engine.tflite import files
from tinykernels._tools.plots.figures import _shares
from tinykernels._tools.verify import dump

ROWS = 1 << 27  # of float32[3], which make 1.5 GiB
LITTLE = 30 << 20  # with room for imports


@pytest.fixture
def model(tmp_path):
    return echo_model(tmp_path, (1, 3))


def header(shape, is_fortran=False):
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": is_fortran, "shape": shape})
    return file.getvalue()


def sparse(path, head=b""):
    if os.name == "nt":
        pytest.skip("the file would take its whole size")
    path.write_bytes(head)
    os.truncate(path, len(head) + 12 * ROWS)
    return path


def with_peak(function, *arguments, **options):
    tracemalloc.start()
    try:
        return function(*arguments, **options), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def refusal(*arguments, status=2):
    result, peak = with_peak(command, *arguments, status=status)
    assert peak < LITTLE
    return " ".join(result.output.split())


@pytest.mark.parametrize("name", ["check", "inspect", "bench", "verify"])
def test_a_model_past_the_limit(tmp_path, name):
    (tmp_path / "model.cc").write_text('INCBIN(model, "vast.tflite");')
    for path in sparse(tmp_path / "vast.tflite"), tmp_path / "model.cc":
        assert "past the memory limit of 1073741824 bytes" in refusal(name, path)


@pytest.mark.skipif(os.name == "nt", reason="it has no /dev/fd")
def test_a_model_from_a_pipe_has_the_limit_too(model, monkeypatch):
    def load():
        source, sink = os.pipe()
        os.write(sink, model.read_bytes())
        os.close(sink)
        with open(source, "rb"):
            return tk.Model(f"/dev/fd/{source}")

    assert load().inputs[0].shape == (1, 3)
    monkeypatch.setattr(files, "MAX_MEMORY_BYTES", 100)
    with pytest.raises(tk.ModelError, match="limit of 100 bytes"):
        load()


@pytest.mark.parametrize(
    ("name", "head", "limit"),
    [
        ("a.npy", header((ROWS, 3), is_fortran=True), "1,073,741,824 bytes for Fortran order"),
        ("a.npy", b"\x93NUMPY\2\0\0\0\0\x50", "10,000 bytes"),
        ("a.webp", b"RIFF\0\0\0\x50WEBPVP8 ", "1,073,741,824 bytes"),
    ],
    ids=["fortran", "header", "image"],
)
def test_an_input_past_a_limit(model, tmp_path, name, head, limit):
    path = sparse(tmp_path / name, head)
    assert f"past the limit of {limit}" in refusal("run", model, path, "--pixels", "0:1", status=1)


def test_what_follows_an_array_in_fortran_order_is_not_read(model, tmp_path):
    path = sparse(tmp_path / "a.npy", header((2, 3), True) + np.arange(6, dtype="<f4").tobytes())
    steps, peak = with_peak(steps_of, model, path)
    assert steps == [[0, 2, 4], [1, 3, 5]]
    assert peak < LITTLE


def test_a_zip_that_cannot_be_unpacked_in_parts_is_refused(model, tmp_path):
    pytest.importorskip("bz2")
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("input_0.npy", header((1, 3)) + bytes(12))
    assert "another method than Deflate" in error_of(model, tmp_path / "a.npz")


@pytest.mark.parametrize("suffix", [".log", ".h", ".bin", ".npy"])
def test_a_dump_past_the_limit(model, tmp_path, suffix):
    path = sparse(tmp_path / f"a{suffix}", header((ROWS, 3)) if suffix == ".npy" else b"")
    limit = "268,435,456" if suffix in (".log", ".h") else "1,073,741,824"
    assert f"past the limit of {limit} bytes" in refusal("verify", model, "--against", path)


def test_the_arrays_of_a_dump_share_their_limit(model, tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "MAX_HELD_BYTES", 200)
    x = np.zeros((10, 3), f32)
    np.savez(tmp_path / "a.npz", input_0=x, output_0=x)
    assert "past the limit of 200 bytes" in refusal(
        "verify", model, "--against", tmp_path / "a.npz"
    )


@pytest.mark.parametrize("suffix", [".log", ".h", ".bin", ".npy"])
def test_a_dump_takes_a_few_times_its_size(tmp_path, suffix):
    width = 500 if suffix in (".log", ".h") else 4
    model, path = echo_model(tmp_path, (1, width), i8), tmp_path / f"dump{suffix}"
    x = np.full((200_000 // width, width), -17, i8)
    np.save(tmp_path / "x.npy", x)
    if suffix == ".log":
        path.write_text("".join(f"tk {k} output_0 {row}\n" for k, row in enumerate(x.tolist())))
    elif suffix == ".bin":
        x.tofile(path)
    else:
        command("run", model, tmp_path / "x.npy", "--tensors" if suffix == ".h" else "-o", path)
    graph = program_of(tk.Model(model)).network.graphs[0]
    assert dump.Dump(path, graph).steps == len(x)  # and imports
    assert with_peak(dump.Dump, path, graph)[1] < 5 * path.stat().st_size


def test_a_step_with_far_too_many_words_is_refused_before_they_are_listed(model, tmp_path):
    (path := tmp_path / "a.log").write_text(f"tk 0 output_0{' 12' * 600}\n" * 1000)
    assert "output_0 has 600000 words at step 0" in refusal("verify", model, "--against", path)


def test_a_lack_of_memory_is_named_with_its_file(model, tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError

    np.save(path := tmp_path / "a.npy", np.zeros((1, 3), f32))
    monkeypatch.setattr(arrays.StoredArray, "blocks", fail)
    assert error_of(model, path) == "there is not enough memory"
    for arguments in ("bench", model, path), ("verify", model, "--against", path):
        assert "a.npy: there is not enough memory" in refusal(*arguments)


def test_a_large_confusion_matrix_is_drawn_smaller_and_loses_no_mistake():
    cells = np.eye(2050, dtype=np.int64)
    cells[2049, 7] = 1
    shares = _shares(cells, cells.sum(axis=1))
    assert shares.shape == (684, 684)
    assert shares[683, 2] == 50
    assert np.count_nonzero(shares) == 685
