"""The forms in which `eval` takes samples and their truth. The model picks its largest input."""

import numpy as np
import pytest

import tinykernels as tk
from cases.lstm import lstm
from support import (
    Rng,
    constant,
    f32,
    graph,
    i8,
    i16,
    like,
    network,
    node,
    oracle,
    tensor,
    to_bytes,
)
from support.command import command, command_json, identity_model, save_model
from tinykernels._engine.graph import Signature

X = f32([[9, 1, 0], [1, 8, 0], [0, 9, 1], [0, 0, 7], [4, 3, 2], [1, 2, 3]])
Y = np.array([0, 0, 1, 2, 2, 2])
NAMES = np.array(["cat", "dog", "owl"])[Y]
CONFUSION = [[1, 1, 0], [0, 1, 0], [1, 0, 2]]


@pytest.fixture
def model(tmp_path):
    scores = node("SOFTMAX", tensor((1, 3), f32), tensor((1, 3), f32), beta=1.0)
    return save_model(tmp_path / "scores.tflite", scores)


@pytest.mark.parametrize(
    "truth",
    [Y, f32(Y), Y[:, None], NAMES, NAMES.astype("S"), np.eye(3)[Y], np.eye(3, dtype=bool)[Y]],
)
def test_arrays(model, tmp_path, truth):
    np.save(x := tmp_path / "x.npy", X)
    np.save(y := tmp_path / "y.npy", truth)
    found = command_json("eval", model, x, "--truth", y)
    assert (found["task"], found["confusion"]) == ("classes", CONFUSION)
    assert sorted(mistake["step"] for mistake in found["mistakes"]) == [1, 4]
    for given in truth, truth.tolist(), truth.astype(object):
        assert tk.evaluate(model, X, truth=given).confusion.tolist() == CONFUSION


@pytest.mark.parametrize(
    "text",
    [
        "0\n0\n1\n2\n2\n2\n",
        "label\r\n0\r\n0\r\n1\r\n\r\n2\r\n2\r\n2",
        "Label\ncat\ncat\ndog\nowl\nowl\nowl\n",
        ",pet\n0,cat\n1,cat\n2,dog\n3,owl\n4,owl\n5,owl\n",
        "1;0;0\n1;0;0\n0;1;0\n0;0;1\n0;0;1\n0;0;1\n",
    ],
)
def test_a_text_with_a_truth_in_each_row(model, tmp_path, text):
    np.savetxt(x := tmp_path / "x.txt", X)
    (y := tmp_path / "y.csv").write_text(text)
    assert tk.evaluate(model, x, truth=y).confusion.tolist() == CONFUSION


@pytest.mark.parametrize(
    ("arrays", "column"),
    [
        ({"x": X, "y": Y}, None),
        ({"labels": NAMES, "features": X}, None),
        ({"arr_0": X, "arr_1": Y}, None),
        ({"x_train": X[::-1], "y_train": Y, "X_test": X, "Y_test": Y}, None),
        ({"x_val": X, "y_val": Y, "x_test": X[::-1], "y_test": Y}, "y_val"),
        ({"values": X, "labels": Y, "x_train": X[::-1]}, None),
        ({"xTrain": X[::-1], "ytrain": Y, "xtest": X, "yTest": Y}, None),
        ({"a": Y, "b": X}, "a"),
    ],
)
def test_an_archive_with_both(model, tmp_path, arrays, column):
    np.savez(path := tmp_path / "data.npz", **arrays)
    assert tk.evaluate(model, path, truth_column=column).confusion.tolist() == CONFUSION


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (Y[:5], "it has 6 samples, but truth has 5"),
        (Y + 1, "expected classes from 0 to 2, found 3; pass labels"),
        (np.where(Y, Y, np.nan), "sample 0 is no finite number"),
        (np.zeros((6, 2)), "expected a class or 3 one-hot values"),
        ([], "expected a number, a name or a row"),
        (None, "pass truth="),
    ],
)
def test_a_truth_that_does_not_fit(model, truth, message):
    with pytest.raises(ValueError, match=message):
        tk.evaluate(model, X, truth=truth, task="classes")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("species\n" + "\n".join(NAMES), {}),
        ("0\n" + "\n".join(NAMES), {}),
        (",0\n" + "".join(f"{k},{y}\n" for k, y in enumerate(Y)), {}),
        (
            "site,species\n" + "".join(f"north,{name}\n" for name in NAMES),
            {"truth_column": "species"},
        ),
        (
            "id,subject,y\n" + "".join(f"{k + 9},4,{y}\n" for k, y in enumerate(Y)),
            {"truth_column": "y"},
        ),
        (
            "is_owl,is_cat,is_dog\n" + "".join(f"{y == 2},{y == 0},{y == 1}\n" for y in Y),
            {"labels": "cat,dog,owl"},
        ),
    ],
)
def test_a_truth_as_pandas_saves_it(model, tmp_path, text, options):
    (path := tmp_path / "y.csv").write_text(text)
    assert tk.evaluate(model, X, truth=path, **options).confusion.tolist() == CONFUSION


def test_a_table_of_other_numbers_is_no_truth(model, tmp_path):
    rows = np.column_stack((np.arange(6) + 9, Y * 0 + 4, Y))
    np.savetxt(path := tmp_path / "y.csv", rows, "%d", ",", header="id,subject,y", comments="")
    for truth in path, rows:
        with pytest.raises(ValueError, match="truth_column"):
            tk.evaluate(model, X, truth=truth, task="classes")
    assert tk.evaluate(model, X, truth=rows, truth_column=2).confusion.tolist() == CONFUSION


def test_data_frames(model):
    frame = pytest.importorskip("pandas").DataFrame(
        {"c": X[:, 2], "pet": NAMES, "a": X[:, 0], "b": X[:, 1]}
    )
    for options in {}, {"truth": frame}:
        result = tk.evaluate(model, frame, truth_column=["pet"], columns="a,b,c", **options)
        assert result.confusion.tolist() == CONFUSION


def test_inputs_that_look_alike_are_given_by_name():
    b, a = (tensor((1, 3), f32) for _ in range(2))
    model = network(main := graph(node("SUB", [a, b], like(a)), [b, a]))
    places = {name: main.tensors.index(port) for name, port in {"a": a, "b": b}.items()}
    model.signatures = [Signature("serving_default", 0, places, {})]
    named = tk.evaluate(to_bytes(model), {"a": X, "b": X * 0}, truth=Y, task="classes")
    assert (named.confusion.tolist(), named.warnings) == (CONFUSION, [])
    with pytest.raises(ValueError, match="in the order b, a"):
        tk.evaluate(to_bytes(model), (X, X * 0), truth=Y)


def test_a_label_for_each_row_of_the_answer(tmp_path):
    np.savetxt(path := tmp_path / "log.csv", np.column_stack((X, Y)), delimiter=",")
    for shape in (1, 2, 3), (3, 3):
        model = to_bytes(node("SOFTMAX", tensor(shape, f32), tensor(shape, f32), beta=1.0))
        assert tk.evaluate(model, path, truth_column=3).confusion.tolist() == CONFUSION


def test_run_counts_the_samples_by_class(model):
    assert "cat: 2, dog: 2, owl: 2" in " ".join(str(tk.run(model, X, labels="cat,dog,owl")).split())


def test_a_table_with_too_few_truths_is_no_score(model, tmp_path):
    np.savetxt(x := tmp_path / "x.csv", X, delimiter=",")
    with pytest.raises(ValueError, match="it gives 6 answers, but the truth has 4"):
        tk.evaluate(model, x, truth=Y[:4])


def test_samples_of_several_steps_and_batches(model):
    clips = np.stack([X, X * 0, X * 0], axis=1)
    for data in clips, list(clips):
        assert tk.evaluate(model, data, truth=Y, pool="peak").confusion.tolist() == CONFUSION
    batch = node("SOFTMAX", tensor((2, 3), f32), tensor((2, 3), f32), beta=1.0)
    assert tk.evaluate(to_bytes(batch), X, truth=Y).confusion.tolist() == CONFUSION


@pytest.fixture
def summing():
    """Its scores are the sums of three columns over two rows."""
    weights = constant(np.tile(np.eye(3, dtype=f32), 2))
    sums = node("FULLY_CONNECTED", [tensor((1, 2, 3), f32), weights], tensor((1, 3), f32))
    return to_bytes(sums)


ROWS = np.eye(3)[[0, 0, 0, 1, 1, 1, 0, 0, 2, 2]]
ROW_TRUTH = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2, 2])


@pytest.mark.parametrize(
    ("head", "row", "column"),
    [
        ("x,y,z,Activity\n", "{0:g},{1:g},{2:g},{name}", "activity"),
        ("My log\n\nclass;x;y;z\n", "{number};{0:.1f};{1:.1f};{2:.1f}", "class"),
        ("", "{0:g} {1:g} {2:g} {name}", 3),
        ("x\tpet\ty\tz\n", '{0:g}\t"{name}"\t{1:g}\t{2:g}\r', "pet"),
    ],
)
def test_a_labelled_log(summing, tmp_path, head, row, column):
    names = "cat", "dog", "owl"
    lines = [row.format(*x, name=names[k], number=k) for x, k in zip(ROWS, ROW_TRUTH, strict=True)]
    (path := tmp_path / "log.csv").write_text(head + "\n".join(lines))
    result = tk.evaluate(summing, path, truth_column=column)
    assert (result.confusion.tolist(), result.left_out) == ([[1, 0, 0], [0, 1, 0], [1, 0, 1]], 1)
    assert result.mistakes[0].step == 3
    for slid in (
        tk.evaluate(summing, path, truth_column=column, hop=1),
        tk.evaluate(summing, ROWS, truth=ROW_TRUTH, hop=1),
    ):
        assert (slid.confusion.tolist(), slid.left_out) == ([[2, 0, 0], [0, 2, 0], [2, 0, 1]], 2)


def test_long_logs_and_a_bad_one(summing, tmp_path):
    """Most of a long log is read in clean stretches, but not those with a comment or a gap."""
    lines = [f"{x[0]:g},{x[1]:g},{x[2]:g},{'abc'[k]}" for x, k in zip(ROWS, ROW_TRUTH, strict=True)]
    part = "\n".join(lines * 3000) + "\n"
    text = f"x,y,z,label\n{part}# again\nx,y,z,label\n{part.upper()}1,0,0,\n1,0,0,\n"
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "b.csv").write_text("x,y,z\n1,2,3\n4,5,6\n")
    result = tk.evaluate(summing, tmp_path, truth_column="label")
    assert (result.correct, result.total, result.left_out) == (18000, 24000, 6001)
    assert not result.ok
    assert "there is no column 'label'" in result.errors[0].error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z,label\n" + "1,0,0,a\n" * 2 + "1,0,0,b\n" * 2 + "1,0,0,C\n" * 2, "letter case"),
        ("x;y;z;label\n2.864;12;3;0\n387;1.002;3;0\n", "if the point groups thousands"),
    ],
)
def test_a_log_that_can_be_read_in_two_ways(summing, tmp_path, text, message):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        tk.evaluate(summing, path, truth_column="label", task="classes")


def test_swapped_axes_get_a_warning(summing, tmp_path):
    (path := tmp_path / "log.csv").write_text("label,az (g),ay (g),ax (g)\n0,0,0,1\n0,0,0,1\n")
    options = {"truth_column": "label", "task": "classes"}
    assert "not in the order x, y, z" in tk.evaluate(summing, path, **options).warnings[0]
    ordered = tk.evaluate(summing, path, columns="ax,ay,az", **options)
    assert (ordered.correct, ordered.warnings) == (1, [])


def test_the_truth_is_no_input(summing, tmp_path):
    (path := tmp_path / "log.csv").write_text("x,y,label\n1,2,0\n1,2,0\n")
    with pytest.raises(ValueError, match="cannot be an input and the truth"):
        tk.evaluate(summing, path, truth_column="label", columns="x,y,label")


MEAN, DEVIATION = np.array([1, -2, 30]), np.array([2, 4, 8])


@pytest.mark.parametrize("units", ["1,-2,30/2,4,8", "[ 1. -2. 30.] / [2 4 8]", (MEAN, DEVIATION)])
def test_other_units(tmp_path, units):
    rows = Rng().array((8, 3), i16, -900, 900)
    expected = f32((rows - MEAN) / DEVIATION)
    np.savetxt(table := tmp_path / "log.csv", rows, delimiter=",")

    def seen(shape, data, **options):
        model = to_bytes(identity_model(shape, f32))
        return tk.run(model, data, normalize=units, **options)[0].outputs[0].ravel().tolist()

    flat = expected.ravel().tolist()
    assert seen((1, 4, 3), table) == seen((1, 12), rows.reshape(2, 4, 3)) == flat
    assert seen((1, 4, 3), rows.reshape(2, 12)) == seen((1, 4, 3), rows, hop=4) == flat
    planar = rows.reshape(2, 4, 3).swapaxes(1, 2)
    flat = expected.reshape(2, 4, 3).swapaxes(1, 2).ravel().tolist()
    assert seen((1, 3, 4), table) == seen((1, 3, 4), planar) == flat


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ("0/0", "above 0"),
        ("4000", "expected MEAN/"),
        ("1,2/1,2,3", "2 means"),
        ("1,2/1", "2 numbers"),
    ],
)
def test_units_that_do_not_fit(model, tmp_path, units, message):
    np.save(x := tmp_path / "x.npy", X)
    np.save(y := tmp_path / "y.npy", Y)
    assert message in command("eval", model, x, "--truth", y, "--normalize", units, status=2).output


def test_units_are_not_for_stored_bytes(model, tmp_path):
    X.tofile(path := tmp_path / "x.bin")
    assert "is for tables and arrays" in tk.run(model, path, normalize="0/2")[0].error


def recurrent(frames):
    rng = Rng("recurrent")
    return to_bytes(lstm(rng, i8, sizes=(1, frames, 5, 4))), rng.array((6, 1, frames, 5), i8)


@pytest.mark.skipif(not oracle.is_live(), reason="needs the tflite-micro wheel")
@pytest.mark.parametrize(("frames", "is_reset"), [(3, True), (1, False)])
def test_samples_with_a_truth_start_afresh_unless_the_model_is_a_stream(tmp_path, frames, is_reset):
    from tinykernels._tools.peers.calls import tflm

    content, x = recurrent(frames)
    fresh = np.array([tflm(content, 1)(sample) for sample in x])
    carried = np.array(list(map(tflm(content, 1), x)))
    assert (fresh != carried).any()
    plain = tk.run(content, x)
    assert np.array_equal(plain[0].outputs[0], carried)
    assert "state carries over" in str(plain)
    again = tk.run(content, x, x, reset=True)
    assert np.array_equal([file.outputs[0] for file in again], [fresh, fresh])
    tk.run(content, x, reset=True, tensors=tmp_path / "all.npz")
    assert np.array_equal(np.load(tmp_path / "all.npz")["output_0"], fresh)

    real = tk.Model(content).outputs[0].dequantize
    truth = real(fresh if is_reset else carried)
    assert tk.evaluate(content, x, truth=truth).mae < 1e-6
    assert tk.evaluate(content, x, truth=truth, reset=not is_reset).mae > 1e-4


def test_the_activity_model(corpus):
    folder = corpus / "cases/activity"
    model, x, y = (folder / name for name in ("har.tflite", "x_test.npy", "y_test.npy"))
    for result in (
        tk.evaluate(model, x, truth=y),
        tk.evaluate(model, folder / "logs", normalize="0/4000"),
    ):
        assert (result.correct, result.total) == (762, 912)


def test_the_ten_digits(corpus):
    model = corpus / "models/tflm/trained_lstm_int8.tflite"
    digits = corpus / "cases/independent-samples/ten_digits.npy"
    assert tk.evaluate(model, digits, truth=range(10)).correct == 10
