"""Sensor logs, and arrays of real values."""

import json
import tracemalloc

import numpy as np
import pytest

import tinykernels as tk
from support.builders import f32, i8, i16, i32, node, tensor
from support.command import command, echo_model, entry_of, error_of, save_model, steps_of
from tinykernels._data.tables.clean import clean_numbers

ROWS = [[0.5, -1.25, 1234.5], [2, 0.125, -3], [-0.75, 10, 0], [1e-3, 7, 8.5]]
STEPS = f32(ROWS).reshape(2, 6).tolist()


def text_of(separator=",", mark=".", before="", after="", end="\n"):
    cells = ([f"{value:g}".replace(".", mark) for value in row] for row in ROWS)
    return "".join(before + separator.join(row) + after + end for row in cells)


def plotted(form):
    return "".join(form.format(*row) + "\n" for row in ROWS)


@pytest.fixture
def model(tmp_path):
    return echo_model(tmp_path, (1, 2, 3))


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="log.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (text_of(), "commas between cells, no headings"),
        ("x;y;z\r\n" + text_of(";", ",", end="\r\n"), "decimal commas"),
        (text_of("\t", ",", end="\r"), "tabs"),
        (text_of('","', ",", '"', '"'), "decimal commas"),
        (text_of("   ", ",", "  "), "spaces"),
        (text_of(",\t"), "tabs"),
        (text_of(", ", after=";"), "commas"),
        (text_of(" | "), "bars"),
        (text_of(before="12:00:01.023 -> "), "serial monitor"),
        (text_of() + "\0" * 500, "no headings"),
        (plotted("x:{},y:{},z:{}"), "a name before each value"),
        (plotted("12:00:01.023 -> Accel X: {}\tAccel Y: {}\tAccel Z: {}"), "'Accel Z'"),
        (plotted('"x:{}";"y:{}";"z:{}"\n;;'), "a name before each value"),
        (plotted("x={} y={} z={} "), "used are 'x', 'y', 'z'"),
        (plotted(">x:{},y:{},z:{}").replace("x:2,y:0.125", "y:0.125,x:2"), "are 'x', 'y', 'z'"),
        ("5,z:4\nRate: 100\n" + plotted("x:{},y:{},z:{}"), "line 1 ('5,z:4'), and 1 more"),
        ("Rate: 100, Range: 4\n" + text_of(), "commas between cells"),
        ('{"rate": 100}\nx,y,z\n' + text_of(), "as a title"),
        ("sep=;\n" + text_of(";"), "semicolons"),
        ("Walk 3, left wrist\n\nRate,100\nx,y,z\n" + text_of(end="\n,,\n \n"), "skipped line 1"),
        ("Run 7\n" + text_of(), "('Run 7') above the numbers"),
        ("x,y,z\ng,g,g\n" + text_of(), "used are 'x', 'y', 'z'"),
        ("# x y z\n" + text_of(" ") + "# done\n", "used are 'x', 'y', 'z'"),
        (",x,y,z,\n" + text_of(before=",", after=","), "headings in line 1"),
        ("x,y,z\n" + text_of().replace("\n", "\nx,y,z\n", 1), "repeated headings"),
        (text_of(";", ",").replace("1234", "1.234").replace("-", "\u2212"), "decimal commas"),
        (text_of().replace("1234.5", '"1,234.5"'), "groups thousands"),
        ("0,1,2\n" + "".join(f"{x:.3f},{y:.3f},{z:e}\n" for x, y, z in ROWS), "headings in line 1"),
    ],
)
def test_every_form_gives_the_same_steps(model, saved, text, said):
    entry = entry_of(model, saved(text))
    assert entry["outputs"] == [STEPS]
    assert said in "\n".join(entry["notes"])


@pytest.mark.parametrize(
    ("encoding", "said"), [("utf-8-sig", ""), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")]
)
def test_an_encoding_other_than_utf_8_is_printed(model, saved, encoding, said):
    path = saved("µx,y,z\n" + text_of(), encoding, "log.txt")
    assert steps_of(model, path, "--columns", "µx,y,z") == STEPS
    assert (f"read as {said} text" in command("run", model, path).output) == bool(said)


def test_headings_in_another_code_page_do_not_hide_the_numbers(model, saved):
    assert steps_of(model, saved("für x,für y,für z\n" + text_of(), "cp850")) == STEPS


@pytest.mark.parametrize("columns", ["c,A,b", "3,1,2", "c,1-2", " C (g) , a,b"])
def test_columns_are_picked_and_ordered(model, saved, columns):
    path = saved("#,a,b,c (g),label\n" + text_of(before="2024-01-01 10:00,", after=",walk"))
    expected = f32(ROWS)[:, [2, 0, 1]].reshape(2, 6).tolist()
    assert steps_of(model, path, "--columns", columns) == expected


@pytest.mark.parametrize("shape", [(1, 4, 3), (1, 12)])
@pytest.mark.parametrize("stamp", ["{}", "10:00:0{}", "2024-01-0{}T00:00"])
def test_a_timestamp_is_named_even_if_the_count_divides(tmp_path, saved, shape, stamp):
    lines = [f"{stamp.format(k + 1)},{line}" for k, line in enumerate(text_of().split())]
    error = error_of(echo_model(tmp_path, shape), saved("\n".join(["time_ms,x,y,z", *lines])))
    assert "'time_ms' looks like a timestamp; pass --columns x,y,z" in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n", "one step needs 2 rows, but it has 1"),
        ("1,2,3,4,5\n" * 6, "it has 5 columns, but the model takes rows of 3"),
        ("1,5,1,1\n2,3,1,1\n3,9,1,1\n4,1,1,1\n", "column 0 looks like a timestamp"),
        ("x,y,z\n1,2,3\n4,,6\n", "line 3, column 'y': the cell is empty"),
        ("1,oops,3\n4,5,6\n7,8,9\n", "line 1, column 1: 'oops' is not a number"),
        ("#DIV/0!,2,3\n4,5,6\n7,8,9\n", "line 1, column 0: '#DIV/0!' is not"),
        ("nan,nan,nan\n4,5,6\n7,8,9\n", "line 1, column 0: 'nan' is not"),
        ("1,2,3\n4,5,6\n7,8\n", "line 3 has 2 of the table's 3 cells"),
        ("1,2,3\n4,5,6\n7,8,9,5\n1,2,3\n", "line 3 has 4 of"),
        ("x:1,y:2,z:3\nx:1,w:2,z:3\nx:1,y:2,z:3\n", "line 2 has 1 of the table's 3 cells: 'x:1,w"),
        ("x:1,y:2,z:3\nx:1,y:ovf,z:3\n", "line 2, column 'y': 'ovf' is not a number"),
        ("1,2,3\n4,5,1e999\n", "'1e999' is too large"),
        ("1,2,3\n4,5,1e99\n", "cannot hold 1e+99"),
        ("1,2,3\n4,5,1_0\n", "'1_0' is not a number"),
        ("1,5;2;3\n4;5.5;6\n", "'5.5' does not fit a table with decimal commas"),
        ("1,234\t2\t3\n4\t5\t6\n", "'1,234' can be read in two ways; pass --decimal"),
        ("1,2\n3,4\n" * 3, "may be 2 columns, or 1 with a decimal comma"),
        ('1,2,3\n4,5,"6\n7,8,9\n', "line 2: a quotation mark is never closed"),
        ("1,2,3\n4,5,6\nTotal,7,9\n", "line 3 sums up other rows"),
        ("Dear all,\nhello\n", "text with no rows of numbers"),
        ("\n\n", "text with no rows of numbers"),
    ],
)
def test_a_bad_table_is_named(model, saved, text, message):
    assert message in error_of(model, saved(text))


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize(
    ("whole", "rest"),
    [(text_of(), "7,8"), (text_of(), "7,8,-"), (plotted("x:{},y:{},z:{}"), "x:7,y")],
)
def test_a_last_line_that_breaks_off_is_left_out(model, saved, whole, rest, repeats):
    entry = entry_of(model, saved(whole * repeats + rest))
    assert entry["outputs"] == [STEPS * repeats]
    assert entry["warnings"] == [f"its last line, {4 * repeats + 1}, breaks off and is left out"]


def test_a_plotters_log_is_found_in_a_folder(model, saved):
    path = saved(plotted("gyro_x:{},gyro_y:{},gyro_z:{}"), name="walk.log")
    assert steps_of(model, path.parent) == STEPS


def test_options_that_do_not_fit(model, saved):
    path = saved("x,y,z\n" + text_of())
    assert "no column 'w'; the columns are 'x', 'y'" in error_of(model, path, "--columns", "x,w,z")
    assert "names 1, but the model takes rows of 3" in error_of(model, path, "--columns", "x")


def test_the_decimal_mark_can_be_given(tmp_path, saved):
    model, path = echo_model(tmp_path, (1, 4)), saved("1,250\n3,500\n" * 2)
    assert steps_of(model, path, "--decimal", "comma") == [[1.25, 3.5] * 2]
    assert steps_of(model, path, "--decimal", "point") == [[1, 250, 3, 500]] * 2
    assert steps_of(model, saved("x\n1,5\n2\n3,5\n4\n")) == [[1.5, 2, 3.5, 4]]


def test_a_row_with_too_many_cells(model, saved):
    path = saved("1," * (1 << 20) + "1")
    assert "line 1: it is past the limit of 1,048,576 cells" in error_of(model, path)


def test_a_line_past_the_limit(model, saved, monkeypatch):
    monkeypatch.setattr("tinykernels._data.tables.rows.MAX_LINE_CHARACTERS", 50)
    assert "past the limit of 50 characters" in error_of(model, saved("1," * 99))


@pytest.mark.parametrize("hop", [1, 3, 5, 20000])
@pytest.mark.parametrize("suffix", [".csv", ".npy", ".npz"])
def test_a_window_slides_by_the_hop(tmp_path, hop, suffix):
    rows = np.random.default_rng(0).integers(-99, 99, (50001 if hop > 5 else 22, 3)) / 4
    save = {".csv": np.savetxt, ".npy": np.save, ".npz": np.savez}[suffix]
    save(path := tmp_path / f"a{suffix}", rows)
    expected = [(4 * rows[k : k + 4]).ravel().tolist() for k in range(0, len(rows) - 3, hop)]
    assert steps_of(echo_model(tmp_path, (1, 4, 3, 1), i8, 0.25), path, "--hop", hop) == expected


def test_what_the_hop_cannot_do_is_said(model, tmp_path):
    np.save(path := tmp_path / "a.npy", np.zeros((5, 3), f32))
    assert "pass --hop" in error_of(model, path)
    assert "the last 1 of its 5 rows" in entry_of(model, path, "--hop", 2)["notes"][-1]
    np.save(path, np.zeros((5, 2, 3), f32))
    assert "--hop does not apply" in entry_of(model, path, "--hop", 2)["warnings"][0]


def test_channels_first_and_several_inputs(tmp_path, saved):
    path = saved(text_of())
    assert steps_of(echo_model(tmp_path, (1, 3, 4)), path) == [f32(ROWS).T.ravel().tolist()]
    nodes = [node("NEG", tensor(size, f32), tensor(size, f32)) for size in (2, 1)]
    first, second = entry_of(save_model(tmp_path / "m.tflite", nodes), path)["outputs"]
    assert np.array_equal(np.hstack([first, second]), -f32(ROWS))


def test_real_values_are_quantized_and_saturation_is_told(tmp_path, saved):
    model = echo_model(tmp_path, (1, 3), i8, 0.5, 10)
    np.save(path := tmp_path / "a.npy", [0.25, -1, 58.5])
    assert (entry := entry_of(model, path))["outputs"] == [[[11, 8, 127]]]
    assert entry["warnings"] == []
    assert steps_of(model, saved("1,2,3")) == [[12, 14, 16]]
    np.save(path, f32([0, 100, -100]))
    assert "67% of its values saturate" in command("run", model, path).output
    np.save(path, f32([0, 1, np.nan]))
    assert "NaN cannot be stored as int8" in error_of(model, path)
    np.save(path, i32([0, 1, 2]))
    assert "expected int8" in error_of(model, path)


def test_an_integer_input_without_quantization_takes_whole_numbers(tmp_path, saved):
    model = echo_model(tmp_path, (1, 3), i16)
    assert steps_of(model, saved("1,-2,3.0")) == [[1, -2, 3]]
    assert "cannot hold 2.5" in error_of(model, saved("1,2.5,3"))
    assert "cannot hold 40000" in error_of(model, saved("1,40000,3"))


def test_memory_does_not_grow_with_a_tables_length(model, saved, monkeypatch):
    monkeypatch.setattr("tinykernels._data.tables.reader._BLOCK_CELLS", 300)
    monkeypatch.setattr("tinykernels._data.tables.rows._STRETCH_CHARACTERS", 1000)
    peaks = []
    for repeats in (1, 1800, 3600):  # the first round imports
        path = saved(text_of() * repeats)
        tracemalloc.start()
        command("run", model, path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 50_000


def test_columns_are_not_ignored_silently(model, tmp_path):
    np.save(tmp_path / "x.npy", f32(ROWS))
    (warning,) = entry_of(model, tmp_path / "x.npy", "--columns", "2,1,0")["warnings"]
    assert "--columns does not apply" in warning


def test_too_many_columns_are_listed(model, saved):
    path = saved("x,y,z,norm\n" + text_of(after=",9.8"))
    assert "--columns picks some of 'x', 'y', 'z', 'norm'" in error_of(model, path)


@pytest.mark.parametrize(
    "text",
    [text_of(before="[", after="]"), json.dumps(ROWS), json.dumps({"values": ROWS}, indent=1)],
)
def test_json_is_not_taken_for_a_table(model, saved, text):
    assert "JSON or lists in brackets" in error_of(model, saved(text, name="a.json"))


@pytest.mark.parametrize("shape", [(1, 12), (1, 4, 3)])
@pytest.mark.parametrize("heading", ["label", "Subject", "activity_id", "Timestamp"])
def test_a_column_that_is_no_measurement_is_fed_only_by_name(tmp_path, shape, heading):
    model, path = echo_model(tmp_path, shape), tmp_path / "a.csv"
    path.write_text(f"x,y,{heading}\n" + "5,-2,1\n" * 12)
    assert f"column {heading!r} is no measurement" in error_of(model, path)
    assert steps_of(model, path, "--columns", f"x,y,{heading}")[0] == [5, -2, 1] * 4


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("line", [0, 2])
@pytest.mark.parametrize("width", [1, 3])
def test_a_value_that_excel_has_lost(tmp_path, separator, line, width):
    rows = [[f"{n}.5", "2", "3"][:width] for n in (4, 1, 3, 2, 5)]
    rows[line][0] = "#####"
    (path := tmp_path / "a.csv").write_text("\n".join(map(separator.join, ["xyz"[:width], *rows])))
    error = error_of(echo_model(tmp_path, (1, 2, width)), path)
    assert f"line {line + 2}, column 'x'" in error
    assert "widen the column" in error


def test_a_lost_value_that_is_not_used_loses_no_row(tmp_path):
    (path := tmp_path / "a.csv").write_text("date,x\n#####,1\n#########\n### run 2\n#####,2\n")
    assert steps_of(echo_model(tmp_path, (1, 2, 1)), path, "--columns", "x") == [[1, 2]]


_ODD_LINES = [
    *("", " ", "# a note", "x,y,z", "1,2", "1,2,3,4", "1,2,3,", "1,,3", "1, 2 ,3", '"1",2,3'),
    *("nan,2,3", "1e999,2,3", "1_0,2,3", "0x10,2,3", "+1,.5,5.", "1d2,2,3", "Total,2,3", "1;2;3"),
    *("12:00:01.123 -> 1,2,3", "\u22121,2,3", "1.000,2,3", "1\t,2,3", "1 2,2,3", "1,2,3\x1a"),
]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", "."), (" ", ".")])
@pytest.mark.parametrize("label", ["", "walk"])
def test_clean_stretches_read_as_their_rows_do(
    tmp_path, saved, monkeypatch, separator, mark, label
):
    monkeypatch.setattr("tinykernels._data.tables.reader._BLOCK_CELLS", 30)
    monkeypatch.setattr("tinykernels._data.tables.rows._STRETCH_CHARACTERS", 200)
    monkeypatch.setattr("tinykernels._data.tables.rows._HEAD_LINES", 20)
    model, tail = echo_model(tmp_path, (1, 3)), label and separator + label
    header = separator.join("xyz") + (label and separator + "label") + "\n"
    rows, used = text_of(separator, mark, after=tail) * 20, []

    def outcome(path, read):
        monkeypatch.setattr("tinykernels._data.tables.reader.clean_numbers", read)
        try:
            return tk.run(model, path, columns="x,y,z").as_json()
        except ValueError as error:
            return str(error)

    def counted(*arguments):
        used.append(values := clean_numbers(*arguments))
        return values

    for odd in _ODD_LINES:
        line = odd.translate({ord(","): separator, ord("."): mark}) + (odd.strip() and tail)
        path = saved(f"{header}{rows}{line}\n{rows}")
        assert outcome(path, counted) == outcome(path, lambda *_: None), odd
    assert any(values is not None for values in used)
