"""What users stored with earlier releases opens, and continues exactly.

The files in saved/ were written on AVX2. This test also runs on ARM. Never change or remove them.
"""

import json
import pickle
import struct
import zlib

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, saved
from tinykernels._engine.settings import override

FIXTURES = sorted(saved.DIRECTORY.glob("*/*.json"))


def continuation(subject, steps):
    results = [subject(*inputs) for inputs in steps]
    return [array for each in results for array in (each if isinstance(each, tuple) else [each])]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
@pytest.mark.parametrize("isa", tk.available_isas())
def test_it_continues_as_if_never_interrupted(path, isa):
    steps = saved.stream(
        path.stem, [(tuple(s), np.dtype(d)) for s, d in json.loads(path.read_text())]
    )
    before, after = steps[: saved.ROWS_SEEN], steps[saved.ROWS_SEEN :]
    state = path.with_suffix(".state").read_bytes()
    with override(isa=isa):
        subject = pickle.loads(path.with_suffix(".pickle").read_bytes())
    unpickled = continuation(subject, after)

    subject.reset()
    from_nothing = continuation(subject, after)
    subject.reset()
    continuation(subject, before)
    if path.parent.name.startswith("format-1"):  # the current one
        assert subject.get_state() == state
    expected = continuation(subject, after)
    assert [a.tobytes() for a in from_nothing] != [a.tobytes() for a in expected]

    assert_same(unpickled, expected)
    subject.set_state(state)
    assert_same(continuation(subject, after), expected)


@pytest.mark.parametrize("name", saved.stateless_examples())
def test_a_pickle_without_state_computes_what_a_new_object_does(name):
    stored = pickle.loads((saved.DIRECTORY / "format-1-options" / f"{name}.pickle").read_bytes())
    new, samples = saved.stateless_examples()[name], Rng().array(2000, np.int16)
    assert repr(stored) == repr(new)
    assert_same(stored(samples), new(samples))


def test_a_pickle_keeps_the_options_of_its_model():
    def stored(name):
        path = saved.DIRECTORY / "format-1-options" / f"model-{name}.pickle"
        return pickle.loads(path.read_bytes())

    assert stored("signature").signature == "second"
    assert stored("input-shapes").inputs[1].shape == (3, 7)
    assert stored("litert")._arguments()["target"] == "litert"
    assert [stored(name)._arguments()["threads"] for name in ("threads", "all-threads")] == [
        2,
        None,
    ]


def test_every_kind_of_object_has_a_fixture():
    assert set(saved.examples()) <= {path.stem for path in FIXTURES}


def test_the_layout_is_the_documented_one():
    delay = tk.Delay(3)
    delay(np.int16([[1, 2], [3, 4]]))
    state = delay.get_state()
    pieces = [b"int16", struct.pack("<2I", 2, 1), struct.pack("<6h", 0, 1, 2, 0, 3, 4)]
    body = b"TKST" + struct.pack("<I", 1) + state[8:24] + struct.pack("<I", 3)
    body += b"".join(struct.pack("<I", len(piece)) + piece for piece in pieces)
    assert state == body + struct.pack("<I", zlib.crc32(body))


def test_a_pickle_from_a_newer_release_is_refused():
    with pytest.raises(ValueError, match="newer release"):
        tk.Delay.__new__(tk.Delay).__setstate__((2, "anything"))
