"""tinykernels eval on classes, and tinykernels.evaluate."""

import re
import tracemalloc

import numpy as np
import pytest

import tinykernels as tk
from support.builders import constant, f32, i8, i32, node, tensor, type_code
from support.command import command, command_json, echo_model, save_model
from tinykernels._tools.evaluate.accuracy import wilson_interval

# The model's scores are its input.
FILES = {
    "cat": [[9, 1, 0], [5, 4, 0], [1, 8, 0], [0, 1, 3]],
    "dog": [[0, 9, 1], [2, 3, 1]],
    "owl": [[0, 0, 7], [4, 4, 4]],
}
CONFUSION = [[2, 1, 1], [0, 2, 0], [1, 0, 1]]
NAMES = [(f"{label}/{label} {k}.bin", label) for label in FILES for k in range(len(FILES[label]))]


@pytest.fixture
def model(tmp_path):
    return echo_model(tmp_path, (1, 3), i8, 0.5)


@pytest.fixture
def data(tmp_path):
    rows = [row for rows in FILES.values() for row in rows]
    for (name, label), row in zip(NAMES, rows, strict=True):
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        i8(row).tofile(tmp_path / "data" / name)
    return tmp_path / "data"


def test_a_folder_for_each_class(model, data):
    found = command_json("eval", model, data)
    assert [found[key] for key in ("total", "correct", "accuracy")] == [8, 5, 0.625]
    assert (found["confusion"], found["labels"]) == (CONFUSION, ["cat", "dog", "owl"])
    assert (found["recall"], found["precision"]) == ([0.5, 1, 0.5], [2 / 3, 2 / 3, 0.5])
    worst = {"true": 0, "predicted": 1, "true_score": 0.5, "predicted_score": 4}
    assert found["mistakes"][0] == {"path": str(data / "cat/cat 2.bin"), **worst}
    assert tk.evaluate(model, data, threads=3).as_json() == found
    assert tk.evaluate(tk.Model(model), data).correct == 5
    said = command("eval", model, data).output
    assert "accuracy 62.50%: 5 of 8 right (95% interval 30.6% to 86.3%)" in said
    assert "in the order of their names: cat, dog, owl" in said


def test_the_interval_is_wilsons():
    """Its ends are the shares from which the count lies 1.96 deviations."""
    for end in wilson_interval(81, 263):
        assert abs(81 / 263 - end) / np.sqrt(end * (1 - end) / 263) == pytest.approx(1.96, abs=1e-3)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_labels_order_the_folders(model, data):
    found = command_json("eval", model, data, "--labels", "Owl,_dog_,cat")
    assert found["confusion"] == CONFUSION[::-1]
    (data / "owl").rename(data / ".hidden")
    assert tk.evaluate(model, data, labels=["cat", "dog", "owl"]).recall == [0.5, 1, None]
    assert "3 classes, but found 2 (cat, dog)" in command("eval", model, data, status=2).output
    said = command("eval", model, data, "--labels", "a,b,cat", status=2).output
    assert "the folder 'dog' is none of the labels" in said


def test_binary_files_of_any_suffix_may_make_up_a_data_set(model, data):
    for path in list(data.glob("*/*")):
        path.rename(path.with_suffix(".i8"))
    (data / "cat/notes.txt").write_text("Recorded at home.")
    assert tk.evaluate(model, data).confusion.tolist() == CONFUSION


def numbered_folders(folder, names, count):
    """The file in the n-th folder scores highest in class n."""
    for name, row in zip(names, np.eye(count, dtype=i8), strict=False):
        (folder / name).mkdir()
        row.tofile(folder / name / "a.bin")
    return echo_model(folder, (1, count), i8)


@pytest.mark.parametrize(("form", "count"), [("{}", 10), ("{:02}", 12)])
def test_folders_that_are_numbers(tmp_path, form, count):
    model = numbered_folders(tmp_path, map(form.format, range(count)), count)
    assert tk.evaluate(model, tmp_path).correct == count


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_that_keras_sorts_otherwise(tmp_path, first):
    plain = [str(number) for number in range(first, first + 12)]
    model = numbered_folders(tmp_path, sorted(plain), 12)
    with pytest.raises(ValueError, match="Keras") as asked:
        tk.evaluate(model, tmp_path)
    orders = re.findall(r"labels='([\d,]+)'", str(asked.value))
    assert orders == [",".join(sorted(plain)), ",".join(plain)]
    assert tk.evaluate(model, tmp_path, labels=orders[0]).correct == 12


def test_some_of_many_numbered_classes(tmp_path):
    model = numbered_folders(tmp_path, "01", 12)
    assert tk.evaluate(model, tmp_path, task="classes").correct == 2
    (tmp_path / "1").rename(tmp_path / "2")
    with pytest.raises(ValueError, match="Keras"):
        tk.evaluate(model, tmp_path, task="classes")


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{path},3,{number}"),
        ("My test set\n\nfile;class\n", "{name};{label}\n;"),
        (",file,label\n", "{number},{stem},{number}.0"),
        ("0,1\n", "{name},{number}"),
        ("Classes,3\nfile,class\n", "{name},{number}"),
        ("", "{name} {label}"),
        ("path\tlabel\n", "C:\\sets\\{windows}\t{label}\r"),
        ("# file, class\n", '"./{path}", "{label}"'),
        ("fname,Label,verified\n", "{name},{label},1"),
        ("split;file;class_id;notes\n", "test;{name};{number};"),
        ("label,file\n", "{label},{name}"),
        ("", "{path},3,{number},3,1"),
    ],
)
def test_a_table_of_classes(model, data, head, row):
    lines = [
        row.format(
            path=path,
            name=path[4:],
            stem=path[4:-4],
            windows=path.upper().replace("/", "\\"),
            label=label,
            number=list(FILES).index(label),
        )
        for path, label in NAMES
    ]
    (data / "y.csv").write_text(head + "\n".join(lines))
    found = command_json("eval", model, data, "--truth", data / "y.csv")
    assert (found["confusion"], found["warnings"]) == (CONFUSION, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat 0.bin,0\ncat 0.bin,1", "lines 1 and 2 give cat 0.bin two classes"),
        ("cat 0.bin,3", "expected classes from 0 to 2, found 3"),
        ("cat 0.bin,cat", "pass --labels"),
        ("cat 0.bin,0\ncat 1.bin,\ncat 2.bin,0", "line 2: expected 2 cells"),
        ("cat 0.bin,1,0,0\nowl 0.bin,0,0,1", "a column of 0 and 1 for each class"),
        ("cat 0.bin,0,1\nowl 0.bin,2,1", "pass --truth-column with 1 or 2"),
        ("file,target,category\ncat 0.bin,0,cat", "--truth-column with 'target' or 'category'"),
        ("file,animal,split\ncat 0.bin,2,1", "--truth-column with 'animal' or 'split'"),
        ("x.bin,0", "none of its first rows"),
        ("dog 0.bin,0", "may be one of several files"),
    ],
)
def test_a_bad_table_of_classes_is_named(model, data, text, message):
    (data / "owl/dog 0.bin").touch()
    (data / "y.csv").write_text(text)
    assert message in command("eval", model, data, "--truth", data / "y.csv", status=2).output


@pytest.mark.parametrize("column", ["Animal", 1])
def test_the_column_of_classes_may_be_named(model, data, column):
    rows = "".join(f"{path},{label},{len(path) % 3}\n" for path, label in NAMES)
    (truth := data / "y.csv").write_text("file,animal,fold\n" + rows)
    found = command_json("eval", model, data, "--truth", truth, "--truth-column", column)
    assert found["confusion"] == CONFUSION


def test_an_odd_spelling_does_not_move_its_class(model, data):
    rows = "".join(f"{path},{label.title()}\n" for path, label in NAMES).replace("Cat", "cat", 1)
    (data / "y.csv").write_text(rows.replace("Owl", "Wren"))
    result = tk.evaluate(model, data, truth=data / "y.csv")
    assert (result.labels, result.confusion.tolist()) == (["Cat", "Dog", "Wren"], CONFUSION)


def test_bad_and_missing_files_count_as_errors(model, data):
    (data / "dog/short.bin").write_bytes(b"\1")
    (data / "owl/empty.npy").touch()
    found = command_json("eval", model, data, status=1)
    assert (found["total"], found["correct"], found["confusion"]) == (10, 5, CONFUSION)
    assert found["recall"] == [0.5, 2 / 3, 1 / 3]
    assert "empty.npy: the file is empty" in command("eval", model, data, status=1).output

    (data / "owl/hoot.m4a").write_bytes(bytes(3))
    assert "AAC" in tk.evaluate(model, data).errors[-1].error
    (data / "y.csv").write_text("file,class\ngone.bin,1\ncat 0.bin,0\ncat 0.bin,0\n")
    result = tk.evaluate(model, data, truth=data / "y.csv", task="classes")
    assert (result.total, result.correct) == (2, 1)
    assert result.errors[0].path == str(data / "gone.bin")
    assert (
        "not counted: cat/cat 1.bin, cat/cat 2.bin, cat/cat 3.bin and 6 more" in result.warnings[1]
    )


def test_an_answer_of_nan_is_never_right(tmp_path):
    for label, row in ("a", [np.nan, 0]), ("b", [0, 1]):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "x.npy", f32(row))
    result = tk.evaluate(echo_model(tmp_path, (1, 2)), tmp_path)
    assert (result.correct, result.errors[0].error) == (1, "the model's answer is NaN")


@pytest.mark.parametrize(("least", "status"), [("0.625", 0), ("62.5%", 0), ("0.63", 1), ("x", 2)])
def test_min_accuracy(model, data, least, status):
    said = command("eval", model, data, "--min-accuracy", least, status=status).output
    assert ("accuracy of 0.625 is below 0.63" in said) == (status == 1)


@pytest.mark.parametrize(("pool", "correct"), [("mean", 6), ("peak", 5)])
def test_several_steps_in_a_file(model, data, pool, correct):
    (data / "cat/long.csv").write_text("3,0,0\n3,0,0\n0,4,0\n")
    result = tk.evaluate(model, data, pool=pool)
    assert result.correct == correct
    assert f"the pool is {pool}" in result.notes[-1]


def test_each_window_of_a_table_is_an_answer(model, data):
    (data / "cat/long.csv").write_text("3,0,0\n0,60,0\n3,0,0\n")
    found = command_json("eval", model, data)
    assert (found["correct"], found["total"], found["support"]) == (7, 11, [7, 2, 2])
    assert (found["mistakes"][0]["path"], found["mistakes"][0]["step"]) == (
        str(data / "cat/long.csv"),
        1,
    )
    assert "long.csv, step 1" in "".join(command("eval", model, data).output.split("\n"))


def test_one_score_and_an_index(tmp_path, data):
    last = node(
        "ARG_MAX", [tensor((1, 3), i8, 1), constant(1)], tensor(1, i32), output_type=type_code(i32)
    )
    assert (
        tk.evaluate(save_model(tmp_path / "m.tflite", last), data).confusion.tolist() == CONFUSION
    )
    for name, value in ("no/a", -1), ("no/b", 2), ("yes/c", 0), ("yes/d", 3):
        (tmp_path / "two" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"two/{name}.csv").write_text(str(value))
    model = save_model(tmp_path / "m.tflite", node("LOGISTIC", tensor(1, f32), tensor(1, f32)))
    assert tk.evaluate(model, tmp_path / "two").confusion.tolist() == [[1, 1], [0, 2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give DATA, or both"),
        ("--positives data", "give DATA, or both"),
        ("--positives data --negatives data", "a wake-word model has one score"),
        ("nowhere", "a folder or a file, found nothing"),
        ("data/cat", "pass --truth"),
        ("data --plot p.pdf", "expected a .png file"),
    ],
)
def test_bad_arguments_are_named(model, data, monkeypatch, arguments, message):
    monkeypatch.chdir(data.parent)
    assert message in command("eval", model, *arguments.split(), status=2).output


def test_the_plot_replaces_no_input(model, data):
    pytest.importorskip("matplotlib")
    command("eval", model, data, "--plot", data / "p.png", "--labels", "cat,dog,owl")
    assert (data / "p.png").read_bytes().startswith(b"\x89PNG")
    (data / "cat/p.png").write_bytes(b"mine")
    command(
        "eval", echo_model(data, (1, 3), i8, 1, -128), data, "--plot", data / "cat/p.png", status=2
    )
    assert (data / "cat/p.png").read_bytes() == b"mine"


def test_memory_grows_only_by_names_and_results(tmp_path):
    model, peaks = echo_model(tmp_path, (1, 3), i8), []
    for label in "abc":
        (tmp_path / label).mkdir()
    for count in (3, 800, 1400):  # the first round imports
        for number in range(count):
            (tmp_path / f"a/{number}.bin").write_bytes(bytes(3000))
        tracemalloc.start()
        assert tk.evaluate(model, tmp_path, threads=1, labels="a,b,c", pool="mean").total == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 600 * 700


def test_the_keyword_clips_of_the_corpus(corpus, tmp_path):
    """Their names end in their classes."""
    clips = sorted((corpus / "data/cfu-playground").glob("kws_*.dat"))
    (tmp_path / "y.csv").write_text("".join(f"{p.name},{p.stem.split('_')[-1]}\n" for p in clips))
    model = corpus / "models/mlperf-tiny/kws_ref_model.tflite"
    assert tk.evaluate(model, clips[0].parent, truth=tmp_path / "y.csv").correct == 12
