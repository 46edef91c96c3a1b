"""Label files, as people save, type and paste them."""

import zipfile

import numpy as np
import pytest

from support.command import command, command_json, identity_model, save_model
from tinykernels._data.labels.reader import parse_labels
from tinykernels._data.text import read_text

FORMS = [
    "sí\nno way\nup\n",
    "\r\n sí \r\n\r\nno way\r\nup",
    "# classes\nsí\nno way\nup",
    'label\n"sí"\n"no way"\n"up"',
    "Keywords:\nsí\nno way\nup",
    "My labels\n\nname\nsí\nno way\nup",
    "names:\n  - sí\n  - no way\n  - 'up'",
    "sí, no way, up",
    "label,sí,no way,up",
    "'sí', 'no way', 'up'",
    "sí;\nno way;\nup;\n;",
    "0 sí\n1 no way\n2 up",
    "1. sí\n2. no way\n3. up",
    "2: up\n0: sí\n1: no way",
    "0: sí, 1: no way, 2: up",
    "up: 3\nsí: 1\nno way: 2",
    "Labels\nsí = 0\nup = 2\nno way = 1",
    "'up': 2,\n'sí': 0,\n'no way': 1,",
    "sí 0\nup 2\nno way 1",
    "sí (0)\nno way (1)\nup (2)",
    "My classes\nindex;name\n0;sí\n1;no way\n2;up",
    "index,name,checked\n0,sí,x\n1,no way,x\n2,up,x",
    "index,mid,display_name\n0,/m/1,sí\n1,/m/2,no way\n2,/m/3,up",
    "label,meaning\nsí,agree\nno way,refuse\nup,rise",
    "sí,0\nup,2\nno way,1",
    '["sí", "no way", "up"]',
    '["s\\u00ed", "no way", "up"]',
    '{"up": 2, "sí": 0, "no way": 1}',
    '{"1": "no way", "0": "sí", "2": "up"}',
    '{"version": 1, "labels": ["sí", "no way", "up"]}',
    "['sí', 'no way', 'up']",
    "[sí, no way, up]",
    "[\u2018sí\u2019, \u201cno way\u201d, 'up']",
    "LABELS: list[str] = [\n    'sí',  # yes\n    \"no way\",\n    'up',\n]\n",
    "('sí', 'no way', 'up')",
    "{2: 'up', 0: 'sí', 1: 'no way'}",
    "['sí' 'no way'\n 'up']",
    "array(['sí', 'no way', 'up'], dtype='<U6')",
    "[np.str_('sí'), np.str_('no way'), np.str_('up')]",
    'const char* kLabels[3] = {\n    "sí",\n    "no way",\n    "up",\n};',
]


@pytest.mark.parametrize("text", FORMS)
def test_every_form_gives_the_same_labels_and_no_other_count(tmp_path, text):
    for encoding in "utf-8", "utf-8-sig", "utf-16", "cp1252":
        (tmp_path / "labels").write_bytes(text.encode(encoding))
        assert parse_labels(read_text(tmp_path / "labels"), 3) == ["sí", "no way", "up"]
    for count in 2, 4, 5:
        with pytest.raises(ValueError, match=f"{count} classes, but found"):
            parse_labels(text, count)


@pytest.mark.parametrize(
    "labels",
    [
        ["2", "0", "1"],
        ["class 1", "class 0", "class 2"],
        ["1 finger", "2 fingers", "5 fingers"],
        ["[noise]", "yes", "[unk]"],
        ["(none)", "it's", "o'clock"],
        ["#", "*", "#1"],
        ["index", "middle", "ring"],
        ["16:9", "4:3", "1:1"],
        ["tench, Tinca tinca", "goldfish", "name"],
    ],
)
def test_names_that_look_like_something_else(labels):
    assert parse_labels("\n".join(labels), 3) == labels


def test_a_class_named_like_a_heading():
    for text in "label\nword\nb\nc", "0 word\n1 b\n2 c", "word,b,c", "['word', 'b', 'c']":
        assert parse_labels(text, 3) == ["word", "b", "c"]
    assert parse_labels("word", 1) == ["word"]
    with pytest.warns(UserWarning, match="taken for the first class"):
        assert parse_labels("wakeword\nnoise", 2) == ["wakeword", "noise"]


@pytest.mark.parametrize("text", ["0,1", "off,1", "1,0,2", "room 1,floor 2", "a;b,c,d", "(a),(b)"])
def test_a_row_of_names_is_left_as_it_is(text):
    assert parse_labels(text, text.count(",") + 1) == text.split(",")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb", "3 classes, but found 2 labels"),
        ('- "', "3 classes, but found 0 labels"),
        ("label\na\nb", "found 2 labels.*'label' was read as a heading"),
        ('{"a": "b"}', "expected a JSON list of names"),
        ("0,a\n1,b\n3,c", r"skip or repeat: \[0, 1, 3\]"),
        ("a: 3\nb: 7\nc: 9", r"count up from 0 or 1, found \[3, 7, 9\]"),
        ("a: 0\nb: 1\nc", "'c' has none"),
        ("0,a,x\n1,b,x\n2,c,x", "several columns"),
        ("['a', 'b', 'c'", "end with ']'"),
        ("[['a'], ['b'], ['c']]", "must hold only names"),
    ],
)
def test_bad_labels_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_labels(text, 3)


def with_zip(path, **members):
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.txt", text)
    return path


def test_labels_in_an_appended_zip(tmp_path):
    path = save_model(tmp_path / "m.tflite", identity_model(2, np.int8))
    np.save(tmp_path / "x.npy", np.int8([1, 2]))

    def labels(*options):
        return command_json("run", path, tmp_path / "x.npy", *options)["labels"]

    assert labels() is None
    with_zip(path, vocab="x\ny\nz")
    assert labels() is None
    with_zip(path, words="c\nd")
    assert labels() == ["c", "d"]
    with_zip(path, labels_en="a\nb\nc")
    assert labels() is None
    assert "labels_en.txt: the model has 2" in command("run", path, tmp_path / "x.npy").output
    with_zip(path, labels="a\nb")
    assert labels() == ["a", "b"]
    assert "labels: labels.txt" in command("run", path, tmp_path / "x.npy").output
    assert labels("--labels", "e,f") == ["e", "f"]
