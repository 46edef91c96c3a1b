"""Loads of the same model share its program, and nothing else."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import tinykernels as tk
from support import assert_same, constant, f32, like, node, tensor, to_bytes
from support.listings import model_bytes
from tinykernels._engine import settings
from tinykernels._engine.runtime import cache


def adding(number, size=4):
    x = tensor(size, f32)
    return to_bytes(node("ADD", [x, constant(np.full(size, number, f32))], like(x)))


def test_a_second_load_and_a_copy_share_the_program_but_not_the_state():
    data = model_bytes("recurrence")
    first = tk.Model(data)
    x = np.ones(first.inputs[0].shape, first.inputs[0].dtype)
    others = [tk.Model(bytearray(data)), copy.deepcopy(first), pickle.loads(pickle.dumps(first))]
    expected = first(x)
    assert not np.array_equal(first(x), expected)
    for other in others:
        assert other._program is first._program
        assert_same(other(x), expected)


def test_the_program_outlives_its_model():
    program = weakref.ref(tk.Model(adding(1))._program)
    gc.collect()
    assert tk.Model(adding(1))._program is program()


@pytest.mark.parametrize(
    "options",
    [
        {"legacy_multipliers": True},
        {"fused": True},
        {"keep_tensors": True},
        {"target": "litert"},
        {"input_shapes": [(3, 4)]},
    ],
)
def test_other_options_get_their_own(options):
    assert tk.Model(adding(1), **options)._program is not tk.Model(adding(1))._program


def test_other_settings_get_their_own():
    with settings.override(rewrites=False):
        plain = tk.Model(adding(1))._program
    assert tk.Model(adding(1))._program is not plain


def test_a_file_that_has_changed_is_read_again(tmp_path):
    for number in 1, 2:
        (path := tmp_path / "m.tflite").write_bytes(adding(number))
        assert_same(tk.Model(path)(np.zeros(4, f32)), np.full(4, number, f32))


@pytest.mark.parametrize(("limit", "value"), [("ENTRIES", 4), ("BYTES", 50_000)])
def test_the_oldest_are_dropped(monkeypatch, limit, value):
    monkeypatch.setattr(cache, f"MAX_SHARED_{limit}", value)
    programs = [weakref.ref(tk.Model(adding(number, 2000))._program) for number in range(8)]
    gc.collect()
    assert [program() is None for program in programs[:4]] == [True] * 4
    assert programs[-1]() is not None
