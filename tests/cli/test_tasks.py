"""Regression and anomalies, against scikit-learn, and how the task is chosen."""

import numpy as np
import pytest
from PIL import Image

import tinykernels as tk
from support import Rng, constant, f32, i8, like, node, tensor, to_bytes
from support.command import command, command_json, echo_model

metrics = pytest.importorskip("sklearn.metrics")


@pytest.mark.parametrize("width", [1, 3])
def test_regression(tmp_path, width):
    x = Rng().array((50, width), f32)
    y = x * [1, 2, 0][:width] + Rng("noise").array(x.shape, f32) * [0.3, 1, 0][:width]
    np.savez(data := tmp_path / "data.npz", x=x, y=y)
    model, plot = echo_model(tmp_path, (1, width)), tmp_path / "plot.png"
    found = command_json("eval", model, data, "--plot", plot)
    assert (found["task"], found["total"], Image.open(plot).format) == ("regression", 50, "PNG")
    for key, measure in (
        ("mae", metrics.mean_absolute_error),
        ("rmse", metrics.root_mean_squared_error),
        ("r2", metrics.r2_score),
    ):
        assert found[key] == pytest.approx(measure(y, x))
        each = [value[key] for value in found["by_output"]]
        assert each == pytest.approx(measure(y, x, multioutput="raw_values"))
        gate, worse = ("--min-r2", 0.01) if key == "r2" else (f"--max-{key}", -0.01)
        command("eval", model, data, gate, found[key] - worse)
        assert key in command("eval", model, data, gate, found[key] + worse, status=1).stderr
    assert found["worst"][0]["step"] == np.abs(x - y).mean(axis=1).argmax()


def test_regression_on_files_and_on_a_log(tmp_path):
    model = to_bytes(
        node("MEAN", [tensor((1, 2), f32), constant([1])], tensor((1, 1), f32), keep_dims=True)
    )
    (folder := tmp_path / "files").mkdir()
    f32([1, 3]).tofile(folder / "a.bin")
    f32([4, 4, 6, 6]).tofile(folder / "b.bin")
    (table := tmp_path / "y.csv").write_text("file;speed\na.bin;2,5\nb.bin;5\n")
    assert tk.evaluate(model, folder, truth=table).mae == pytest.approx((0.5 + 1 + 1) / 3)
    assert tk.evaluate(model, folder, truth=table, pool="mean").mae == 0.25

    (log := tmp_path / "log.csv").write_text("x,speed\n1,0.5\n3,2.5\n4,3.5\n4,4.5\n")
    measured = tk.evaluate(model, log, truth_column="speed")
    assert (measured.true.tolist(), measured.left_out) == ([[2.5], [4.5]], 0)
    log.write_text("x,speed\n1,0.5\n3,0.5\n4,0.5\n4,4.5\n5,4.5\n5,4.5\n")
    in_stretches = tk.evaluate(model, log, truth_column="speed")
    assert (in_stretches.true.tolist(), in_stretches.left_out) == ([[0.5], [4.5]], 1)


def halving(size):
    """An int8 autoencoder whose input holds -1 to 1, and which gives half of that."""
    port = tensor((1, size), i8, 1 / 128)
    return to_bytes(node("RESHAPE", [port, constant([1, size])], tensor((1, size), i8, 1 / 256)))


def errors_of(x):
    return np.square(np.clip(np.rint(x * 128), -128, 127) / 256 - x).mean(axis=-1)


@pytest.mark.parametrize("decimals", [0, 6])
def test_anomalies(tmp_path, decimals):
    """The anomalies saturate the input, and whole numbers give many equal scores."""
    truth = Rng().array(200, i8, 0, 1)
    x = (Rng("x").array((200, 4), f32, -1, 1) * (1 + truth[:, None] * f32(0.7))).round(decimals)
    scores, result = errors_of(x.astype(float)), tk.evaluate(halving(4), x, truth=truth)
    assert result.scores == pytest.approx(scores)
    assert result.auc == pytest.approx(metrics.roc_auc_score(truth, result.scores))
    assert result.partial_auc == pytest.approx(
        metrics.roc_auc_score(truth, result.scores, max_fpr=0.1)
    )
    false_rates, true_rates, _ = metrics.roc_curve(truth, result.scores)
    best = (true_rates - false_rates).max()
    assert result.true_positive_rate - result.false_positive_rate == pytest.approx(best)
    assert all((case.score > result.threshold) != case.is_anomaly for case in result.worst)
    result.plot(tmp_path / "plot.png")

    names = np.array(["idle", "worn"])[truth]
    chosen = tk.evaluate(halving(4), x, truth=names, anomaly="Worn", threshold=0.2, min_auc=0.999)
    assert (chosen.as_json()["auc"], chosen.ok) == (result.auc, False)
    assert chosen.false_positive_rate == (scores[truth == 0] > 0.2).mean()
    with pytest.raises(ValueError, match="name the anomalies among them"):
        tk.evaluate(halving(4), x, truth=names, task="anomaly")
    with pytest.raises(ValueError, match="no anomaly"):
        tk.evaluate(halving(4), x, truth=truth * 0)


def test_the_files_of_mlperf_tiny(tmp_path):
    """They hold float32, and y_labels.csv gives the window and its stride in bytes."""
    truth, lines, scores = [0, 0, 0, 1, 1, 1], [], []
    for number, label in enumerate(truth):
        values = Rng(number).array(20, f32, -1 - label / 4, 1)
        values.tofile(tmp_path / f"{number}_hist_librosa.bin")
        lines.append(f"{number}_hist_librosa.bin,2,{label},24,8\n")
        scores.append(np.mean([errors_of(values[k : k + 6]) for k in range(0, 15, 2)]))
    (table := tmp_path / "y_labels.csv").write_text("".join(lines))
    result = tk.evaluate(halving(6), tmp_path, truth=table)
    assert result.scores == pytest.approx(scores, rel=1e-5)
    assert result.auc == pytest.approx(metrics.roc_auc_score(truth, scores))


def test_folders_of_normal_and_anomalous_files(tmp_path):
    x = Rng().array((4, 5, 4), f32)
    for name, rows in zip(["normal/a", "normal/b", "anomaly/c", "anomaly/d"], x, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, rows)
    result = tk.evaluate(halving(4), tmp_path)
    assert result.scores == pytest.approx(errors_of(x).mean(axis=1)[[2, 3, 0, 1]], rel=1e-5)
    assert result.is_anomaly.tolist() == [True, True, False, False]
    assert tk.evaluate(halving(4), tmp_path, pool="none").total == 20


def ending_in(op, width):
    x = tensor((1, 5), f32)
    dense = node(
        "FULLY_CONNECTED", [x, constant(Rng().array((width, 5), f32))], y := tensor((1, width), f32)
    )
    return to_bytes([dense, node(op, y, like(y), **({"beta": 1.0} if op == "SOFTMAX" else {}))])


@pytest.mark.parametrize(
    ("op", "width", "truth", "task"),
    [
        ("SOFTMAX", 3, [0, 1, 1, 1], "classes"),
        ("SOFTMAX", 2, [[0.9, 0.1], [0.2, 0.8]] * 2, None),
        ("LOGISTIC", 1, [0, 1, 1, 0], "classes"),
        ("LOGISTIC", 1, [0.2, 1, 0.5, 0], "regression"),
        ("LOGISTIC", 2, [[1, 1], [0, 1]] * 2, None),
        ("RELU", 1, [0, 1, 1, 0], None),
        ("RELU", 1, [3, 1, 7, 0], "regression"),
        ("RELU", 2, [[0, 1], [1, 0]] * 2, "classes"),
        ("RELU", 2, [[0, 1], [1.5, 0]] * 2, "regression"),
        ("RELU", 5, [0, 1, 1, 0], "anomaly"),
        ("RELU", 5, np.arange(20).reshape(4, 5), "regression"),
    ],
)
def test_the_task_is_inferred_only_where_it_is_settled(op, width, truth, task):
    model, x = ending_in(op, width), Rng().array((4, 5), f32)
    if task is None:
        with pytest.raises(ValueError, match="task='classes' or task='regression'"):
            tk.evaluate(model, x, truth=truth)
        assert tk.evaluate(model, x, truth=truth, task="regression").task == "regression"
    else:
        assert tk.evaluate(model, x, truth=truth).task == task


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_mae": 1}, "max_mae goes with the task regression, not classes"),
        ({"task": "anomaly"}, "is the error of a reconstruction"),
        ({"task": "regression"}, "1 value for each sample"),
        ({"pool": "mean"}, "each has a truth of its own"),
        ({"min_r2": "high"}, "expected a number"),
        ({"max_mae": "1,000"}, "expected a number"),
    ],
)
def test_options_of_another_task(options, message):
    with pytest.raises(ValueError, match=message):
        tk.evaluate(ending_in("SOFTMAX", 3), np.ones((2, 5)), truth=[0, 1], **options)


def test_a_reconstruction_with_a_label_for_each_value_is_no_classifier_unasked():
    model, x = ending_in("RELU", 5), Rng().array((5, 5), f32)
    with pytest.raises(ValueError, match="task='classes' or task='anomaly'"):
        tk.evaluate(model, x, truth=range(5))
    assert tk.evaluate(model, x, truth=range(5), anomaly="3,4").task == "anomaly"
