"""Output files, when descriptors, the disk or time run out."""

import contextlib
import itertools
import os
import signal

import numpy as np
import pytest

from support import f32, i8, i64, node, tensor, u64
from support.command import command, identity_model, save_model
from tinykernels._data.outputs import Spool
from tinykernels._tools.c_header import parse_header, parse_literals

resource = pytest.importorskip("resource")


@contextlib.contextmanager
def limited(kind, most):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def negations(folder, count, steps):
    tensors = [tensor(2048, f32) for _ in range(count + 1)]
    nodes = [node("NEG", x, y) for x, y in itertools.pairwise(tensors)]
    np.save(folder / "x.npy", values := np.random.default_rng(0).random((steps, 2048), f32))
    return ("run", save_model(folder / "m.tflite", nodes), folder / "x.npy"), values


def test_many_large_tensors_need_few_descriptors(tmp_path):
    arguments, values = negations(tmp_path, 100, 10)
    with limited(resource.RLIMIT_NOFILE, len(os.listdir("/dev/fd")) + 30):
        command(*arguments, "--tensors", tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz") as saved:
        for index in range(1, 101):
            assert np.array_equal(saved[f"tensor_{index}"], values * (-1) ** index)


@pytest.mark.parametrize("target", ["-o=new/a.npy", "-o=a.npz", "--tensors=new/er/a.h"])
@pytest.mark.parametrize(("steps", "message"), [(2, "not written"), (9, "for temporary files")])
def test_a_full_disk(tmp_path, monkeypatch, target, steps, message):
    arguments, _ = negations(tmp_path, 1, steps)
    (tmp_path / "a.npz").write_bytes(b"older")
    before = set(tmp_path.iterdir())
    monkeypatch.chdir(tmp_path)
    with limited(resource.RLIMIT_FSIZE, 10000):
        result = command(*arguments, *target.split("="), status=2 if steps == 2 else 1)
    assert message in " ".join(result.output.split())
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "a.npz").read_bytes() == b"older"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_writing(tmp_path, monkeypatch, name):
    number = signal.Signals[name]
    if signal.getsignal(number) != signal.SIG_DFL:
        pytest.skip(f"{name} is taken")
    arguments, _ = negations(tmp_path, 1, 2)
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(Spool, "write_npy", lambda *_: signal.raise_signal(number))
    result = command(*arguments, "-o", tmp_path / "new" / "a.npz", status=128 + number)
    assert f"stopped by {name}" in result.output
    assert set(tmp_path.iterdir()) == before
    assert signal.getsignal(number) == signal.SIG_DFL


@pytest.mark.parametrize("dtype", [i8, i64, u64, f32, np.float64])
def test_a_header_holds_every_value(tmp_path, dtype):
    if np.dtype(dtype).kind == "f":
        extremes = [np.nan, np.inf, -np.inf, -np.finfo(dtype).max, np.finfo(dtype).tiny]
    else:
        extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max, 1]
    np.save(tmp_path / "x.npy", values := np.resize(np.array(extremes, dtype), (2, 37)))
    model = save_model(tmp_path / "m.tflite", identity_model(37, dtype))
    command("run", model, tmp_path / "x.npy", "--tensors", tmp_path / "a.h")
    text = (tmp_path / "a.h").read_text()
    found = parse_literals(parse_header(text)["output_0"], np.dtype(dtype))
    assert found.tobytes() == values.tobytes()
    assert max(map(len, text.splitlines())) <= 100
