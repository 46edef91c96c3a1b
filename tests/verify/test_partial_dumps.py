"""A dump passes only if it shows every output at every step, or all that --only names."""

import numpy as np
import pytest

from support import constant, i8, node, tensor
from support.command import command, command_json, save_model
from tinykernels import testing

X = i8([[-100, 5, 60], [10, 0, -1], [49, 16, -17]])
VALUES = {"input_0": X, "tensor_2": X, "output_0": -X, "output_1": X + 1}


@pytest.fixture
def model(tmp_path):
    x, flat, negated, raised = (tensor(3, i8, 0.5) for _ in range(4))
    nodes = [
        node("RESHAPE", [x, constant([3])], flat),
        node("SUB", [constant(i8([0]), 0.5), flat], negated),
        node("ADD", [constant(i8([1]), 0.5), flat], raised),
    ]
    return save_model(tmp_path / "m.tflite", nodes)


def log_of(tmp_path, values, without=()):
    lines = [
        f"tk {step} {key} {rows[step].tobytes().hex()}\n"
        for step in range(len(X))
        for key, rows in values.items()
        if key not in without and (key, step) not in without
    ]
    (path := tmp_path / "board.log").write_text("".join(lines))
    return path


def said(*arguments, status=0):
    return " ".join(command("verify", *arguments, status=status).output.split())


def test_a_whole_dump_says_what_was_compared(model, tmp_path):
    log = log_of(tmp_path, VALUES)
    assert "(compared input_0, tensor_2, output_0, output_1)" in said(model, "--against", log)
    assert command_json("verify", model, "--against", log)["inputs"][0]["compared"] == list(VALUES)


@pytest.mark.parametrize(
    ("without", "cause", "whole"),
    [
        (["output_1"], "lacks output_1 for 3, first for step 0", "tensor_2,output_0"),
        ([("output_0", 2)], "lacks output_0 for 1, first for step 2", "tensor_2,output_1"),
        (["output_0", "output_1"], "lacks output_0 for 3", "tensor_2"),
    ],
)
def test_a_missing_output_does_not_pass(model, tmp_path, without, cause, whole):
    log = log_of(tmp_path, VALUES, without)
    message = said(model, "--against", log, status=2)
    assert cause in message
    assert f"--only {whole}" in message
    assert "equal" in said(model, "--against", log, "--only", whole)
    with pytest.raises(ValueError, match=cause):
        testing.verify(model, against=log)
    testing.verify(model, against=log, only=whole.split(","))


def test_an_array_holds_just_the_first_output(model, tmp_path):
    np.save(dump := tmp_path / "y.npy", -X)
    with pytest.raises(ValueError, match="lacks output_1"):
        testing.verify(model, X, against=dump)
    testing.verify(model, X, against=dump, only="Output_0 ")


def test_only_decides_what_counts(model, tmp_path):
    log = log_of(tmp_path, VALUES | {"output_1": X})
    said(model, "--against", log, status=1)
    assert "(compared output_0)" in said(model, "--against", log, "--only", "output_0")
    said(model, "--against", log, "--only", "output_1", status=1)


@pytest.mark.parametrize(
    ("only", "message"),
    [("output_2", "has no 'output_2'"), ("input_0", "inputs alone"), (",", "found none")],
)
def test_only_must_name_a_result(model, tmp_path, only, message):
    assert message in said(model, "--against", log_of(tmp_path, VALUES), "--only", only, status=2)


@pytest.mark.parametrize("key", ["output1", "output[1]", "out_1", "output_1b"])
def test_an_unknown_key_is_an_error(model, tmp_path, key):
    log = log_of(tmp_path, VALUES | {key: X})
    assert f"line 5 has the key {key!r}" in said(model, "--against", log, status=2)


def test_other_words_that_end_in_tk_are_noise(model, tmp_path):
    log = log_of(tmp_path, VALUES)
    log.write_text(f"main stk 512 free\n{log.read_text()}")
    assert "equal" in said(model, "--against", log)


def test_two_names_for_one_output_must_agree(tmp_path):
    x, y = tensor(3, i8), tensor(3, i8, name="answer")
    model = save_model(tmp_path / "m.tflite", node("RESHAPE", [x, constant([3])], y))
    np.savez(dump := tmp_path / "d.npz", input_0=X, answer=X + 1, output_0=X)
    assert "output_0 under two names" in said(model, "--against", dump, status=2)
