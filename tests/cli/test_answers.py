"""Which output is the answer, and whether it is a choice among classes."""

import csv

import numpy as np
import pytest

import tinykernels as tk
from support import constant, f32, graph, i32, node, tensor, type_code
from support.command import command, command_json, echo_model, entry_of, save_model

SCORES = 5 * np.eye(3, dtype=f32)


def said(*arguments, status=0):
    return " ".join(command(*arguments, status=status).output.split())


def folders(root, samples):
    for name, sample in samples.items():
        (root / "data" / name).mkdir(parents=True)
        np.save(root / "data" / name / "x.npy", f32(sample))
    return root / "data"


@pytest.fixture
def data(tmp_path):
    return folders(tmp_path, dict(zip("abc", SCORES, strict=True)))


def two_outputs(folder, first, second):
    """The first output is made from the negated input, so that it picks the wrong class."""
    x, negated = tensor((1, 3), f32), tensor((1, 3), f32)
    box, kind = tensor((1, 3), f32, name="box"), tensor((1, 3), f32, name="kind")
    nodes = [
        node(op, source, result, **({"beta": 1.0} if op == "SOFTMAX" else {}))
        for op, source, result in [("NEG", x, negated), (first, negated, box), (second, x, kind)]
    ]
    return save_model(folder / "two.tflite", nodes)


@pytest.mark.parametrize("ending", ["SOFTMAX", "LOGISTIC"])
def test_the_output_with_probabilities_is_the_answer(tmp_path, data, ending):
    model = two_outputs(tmp_path, "TANH", ending)
    result = tk.evaluate(model, data)
    assert result.correct == 3
    assert f"output 1 'kind' [1, 3], which ends in {ending}" in result.notes[0]
    assert entry_of(model, data / "b", "--labels", "a,b,c")["top"]["label"] == "b"
    assert tk.evaluate(model, data, head="box").correct == 0


@pytest.mark.parametrize("ending", ["SOFTMAX", "TANH"])
def test_two_likely_outputs_need_a_name(tmp_path, data, ending):
    model = two_outputs(tmp_path, ending, ending)
    question = said("eval", model, data, status=2)
    assert all(word in question for word in ("'box'", "'kind'", "--head"))
    for name in "kind", "KIND", "output_1", "1":
        assert command_json("eval", model, data, "--head", name)["correct"] == 3
    assert "found 'boxes'" in said("eval", model, data, "--head", "boxes", status=2)
    assert "this shows the first output" in said("run", model, data)
    assert command_json("run", model, data)["head"] == 0
    assert command_json("compare", model, model, data)["agreement"] is None


def test_an_index_beside_its_scores_is_the_same_answer(tmp_path, data):
    x, logits, index = tensor((1, 3), f32), tensor((1, 3), f32), tensor(1, i32)
    picking = node("ARG_MAX", [logits, constant(1)], index, output_type=type_code(i32))
    nodes = [node("RELU", x, logits), picking]
    both = save_model(tmp_path / "both.tflite", graph(nodes, outputs=[index, logits]))
    assert tk.evaluate(both, data).correct == 3
    top = entry_of(save_model(tmp_path / "m.tflite", nodes), data / "c", "--labels", "a,b,c")["top"]
    assert (top["index"], top["label"]) == (2, "c")


def linear(folder, outputs):
    weights = constant(np.eye(outputs, 3, dtype=f32))
    layer = node("FULLY_CONNECTED", [tensor((1, 3), f32), weights, None], tensor((1, outputs), f32))
    return save_model(folder / "linear.tflite", layer)


def test_logits_are_classes_only_on_evidence(tmp_path, data):
    model = linear(tmp_path, 4)
    entry = entry_of(model, data / "b")
    assert (entry["top"], entry["peaks"]) == (None, [0, 5, 0, 0])
    assert command_json("compare", model, model, data)["agree"] is None
    for evidence in "--labels=a,b,c,d", "--task=classes":
        assert entry_of(model, data / "b", evidence)["top"]["index"] == 1
    assert command_json("compare", model, model, data, "--task=classes")["agree"] == 3

    for number, name in enumerate("abc"):
        (data / name).rename(data / str(number))
    assert "--task classes" in said("eval", model, data, status=2)
    assert command_json("eval", model, data, "--task", "classes")["correct"] == 3
    (data / "3").mkdir()
    np.save(data / "3/x.npy", -f32([1, 1, 1]))
    assert command_json("eval", model, data)["correct"] == 4


def test_a_reconstruction_has_no_accuracy_even_if_its_last_axis_fits(tmp_path):
    x, y = tensor((1, 8, 3), f32), tensor((1, 8, 3), f32)
    model = save_model(tmp_path / "m.tflite", node("LOGISTIC", x, y))
    data = folders(tmp_path, {name: np.zeros((8, 3)) for name in "abc"})
    assert "shaped like its input" in said("eval", model, data, status=2)
    assert entry_of(model, data / "a")["top"] is None
    assert command_json("compare", model, model, data)["agreement"] is None


def test_a_detector_has_no_top(tmp_path):
    x, scores, boxes = (tensor((1, 6, 4), f32) for _ in range(3))
    nodes = [node("NEG", x, boxes), node("SOFTMAX", x, scores, beta=1.0)]
    model = save_model(tmp_path / "m.tflite", nodes)
    data = folders(tmp_path, {name: np.zeros((6, 4)) for name in "abcd"})
    assert entry_of(model, data / "a")["top"] is None
    assert "as a detector's has" in said("eval", model, data, status=2)


@pytest.fixture
def grid(tmp_path):
    """Like FOMO, on logits in which one cell of one image holds a thing."""
    blank = np.tile(f32([4, 0]), (3, 3, 1))
    marked = blank.copy()
    marked[1, 2] = 0, 2
    softmax = node("SOFTMAX", tensor((1, 3, 3, 2), f32), tensor((1, 3, 3, 2), f32), beta=1.0)
    return save_model(tmp_path / "m.tflite", softmax), folders(
        tmp_path, {"bg": blank, "cup": marked}
    )


@pytest.mark.parametrize("labels", [[], ["--labels", "background,cup"], ["--labels", "bg,cup"]])
def test_the_classes_of_a_grid_lie_along_its_last_axis(grid, labels):
    blank, marked = command_json("run", *grid, *labels)["files"]
    assert (blank["top"]["index"], marked["top"]["index"]) == (0, 1)
    assert marked["peaks"] == pytest.approx([1 / (1 + np.exp(-4)), 1 / (1 + np.exp(-2))])
    assert "1 of 2 files" in said("run", *grid, *labels)


def test_a_grid_in_eval_and_in_a_sheet(grid, tmp_path):
    assert tk.evaluate(*grid).confusion.tolist() == [[1, 0], [0, 1]]
    command("run", *grid, "--labels", "bg,cup", "-o", tmp_path / "y.csv")
    marked = list(csv.DictReader((tmp_path / "y.csv").read_text("utf_8_sig").splitlines()))[1]
    assert float(marked["cup[5]"]) > 0.8 > float(marked["cup[4]"])


def test_each_row_of_a_batch_is_an_answer(tmp_path):
    softmax = node("SOFTMAX", tensor((4, 2), f32), tensor((4, 2), f32), beta=1.0)
    data = folders(tmp_path, {"a": [[1, 0]] * 3 + [[0, 9]], "b": [[0, 1]] * 4})
    result = tk.evaluate(save_model(tmp_path / "m.tflite", softmax), data)
    assert result.confusion.tolist() == [[3, 1], [0, 4]]


def test_an_unknown_task(tmp_path, data):
    with pytest.raises(ValueError, match="or anomaly, found 'boxes'"):
        tk.evaluate(echo_model(tmp_path, (1, 3)), data, task="boxes")
