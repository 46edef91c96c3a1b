"""Logs as people print them, tolerances, and what verify says of a difference."""

import numpy as np
import pytest

from support import constant, f32, i8, i16, i32, node, tensor, to_bytes
from support.command import command, command_json, echo_model, identity_model, save_model
from tinykernels import testing

X = i8([[-128, 5, 127], [10, 0, -1], [99, 16, -17]])


def negated(dtype=i8):
    """Its output is 0 - x, through a node in between."""
    quantization = (0.5,) if dtype == i8 else ()
    x, flat, y = (tensor(3, dtype, *quantization) for _ in range(3))
    return [
        node("RESHAPE", [x, constant([3])], flat),
        node("SUB", [constant(dtype([0]), *quantization), flat], y),
    ]


Y = np.minimum(-X.astype(int), 127).astype(i8)


@pytest.fixture
def verify(tmp_path):
    def run(log, *options, model=None, x=X, status=0):
        path = save_model(tmp_path / "m.tflite", model or negated())
        (tmp_path / "log.txt").write_bytes(log if isinstance(log, bytes) else log.encode())
        np.save(tmp_path / "x.npy", x)
        arguments = "verify", path, tmp_path / "x.npy", "--against", tmp_path / "log.txt", *options
        if "--json" in options:
            return command_json(*arguments, status=status)["inputs"][0]
        return " ".join(command(*arguments, status=status).output.split())

    return run


def keyed(values, rows=Y, line="tk {} output_0 {}\n"):
    return "".join(line.format(step, values(row)) for step, row in enumerate(rows))


def joined(form, separator=" ", view=None):
    return lambda row: separator.join(map(form.format, row.view(view or row.dtype).tolist()))


def packed(row):
    return row.tobytes().hex()


NOISE = b"\xff\xfe\x00r\x00l\x9c\xe0\x1b\x8c\n\xfe"
LOGS = {
    "spaced hex": keyed(joined("{:02X}", view=np.uint8)),
    "Arduino's HEX": keyed(joined("{:X}", view=np.uint8)),
    "0x": keyed(joined("{:#04x}", ", ", np.uint8)),
    "%x of int8": keyed(lambda row: joined("{:x}", view=np.uint32)(row.astype(i32))),
    "decimal": keyed(joined("{}")),
    "trailing commas": keyed(joined("{:4},", "")),
    "a Python list": keyed(np.ndarray.tolist, line="tk {} output_0: {}\r"),
    "dequantized": keyed(lambda row: joined("{:.2f}", "\t")(row / 2)),
    "cursor codes": keyed(packed, line="$ \x1b[8D\x1b[J\x1b[?25ltk {} output_0 {}\x1b[K\x1b8\n"),
    "placed by the cursor": keyed(packed, line="\x1b[{0};1Htk {0} output_0 {1}"),
    "codes as text": keyed(packed, line="␛[0;32mI (7) app: tk {} output_0 {}␛[0m[0m\n"),
    "boot noise": NOISE + keyed(joined("{}")).encode(),
    "UTF-16": keyed(packed).encode("utf-16"),
    "no keys": keyed(joined("{}", ","), line="{1}\n"),
    "a label": "heap: 7 8 9\n" + keyed(np.ndarray.tolist, line="12:00:0{0} -> Output {0}: {1}\n"),
}


@pytest.mark.parametrize("form", LOGS)
def test_forms(verify, form):
    assert "equal to the dump in 3 steps" in verify(LOGS[form])
    assert "different from the dump in 2 of 3" in verify(LOGS[form], x=X[::-1], status=1)


@pytest.mark.parametrize(("form", "said"), [("{:x}", "hex"), ("{}", "decimal numbers")])
def test_digits_that_may_be_hex_or_decimal(verify, form, said):
    x, model = i8([[16, 32], [17, 33], [18, 34]]), identity_model(2, i8)
    log = keyed(joined(form), x)
    assert f"output_0 in the log was read as {said}" in verify(log, model=model, x=x)
    x[1, 1] = 40
    assert "tinykernels 40, the dump 33" in verify(log, model=model, x=x, status=1)


def test_wide_values(verify):
    x = i16([[-32768, 300], [1, 2]])
    for values in joined("{}"), joined("{:#x}", view=np.uint16), joined("{:x}", view=np.uint8):
        verify(keyed(values, x), model=identity_model(2, i16), x=x)


def test_floats_need_nine_digits_or_a_tolerance(verify):
    x = f32([[0.1, 1 / 3, np.nan], [1e-9, -7.123456789, 5]])
    floats = {"model": negated(f32), "x": x}
    verify(keyed(joined("{:.9g}"), -x), **floats)
    short = keyed(joined("{:f}"), -x)
    assert "of up to 7 digits, where every bit may take 9" in verify(short, **floats, status=1)
    assert "within 1e-06 of the dump" in verify(short, "--tolerance", 1e-6, **floats)
    verify(short.replace("nan", "0"), "--tolerance", 1e30, **floats, status=1)


def test_a_tolerance_counts_steps(verify):
    off = Y + i8([[0, 1, 0], [0, 0, 0], [0, 0, -2]])
    entry = verify(keyed(packed, off), "--tolerance", 1, "--json", status=1)
    assert (entry["first_difference"]["step"], entry["largest_difference"]) == (2, 2)
    assert verify(keyed(packed, off), "--tolerance", 2, "--json")["result"] == "equal"
    assert verify(keyed(packed, ~Y), "--json", status=1)["largest_difference"] == 255
    assert "finite" in verify(keyed(packed), "--tolerance", "nan", status=2)


def test_the_one_call_takes_a_tolerance(tmp_path):
    np.save(dump := tmp_path / "d.npy", Y - 1)
    testing.verify(to_bytes(negated()), X, against=dump, tolerance=1)
    with pytest.raises(AssertionError, match="largest difference in an output is 1"):
        testing.verify(to_bytes(negated()), X, against=dump, tolerance=0.5)


def test_outputs_alone_name_no_node(verify):
    log = keyed(packed, Y - 1)
    said = verify(log, status=1)
    assert "cannot name the node" in said
    assert "SUB" not in said
    assert verify(log, "--json", status=1)["first_difference"]["node"] is None
    inner = keyed(packed, X, "tk {} tensor_2 {}\n")
    assert "step 0, node 1 (SUB)" in verify(log + inner, status=1)
    late = "".join(inner.splitlines(keepends=True)[1:])
    assert "an earlier one may be to blame" in verify(log + late, status=1)


def test_older_firmware_is_recognized(verify):
    """The sum 10498 gives 37, and formerly gave 36."""
    inputs = [tensor((1, 1), i8, 0.149), constant(i8([[1]]), 0.007), constant([10498], 0.001043)]
    layer = node("FULLY_CONNECTED", inputs, tensor((1, 1), i8, 0.3), keep_num_dims=False)
    case = {"model": layer, "x": i8([[[0]]]), "status": 1}
    assert "with --legacy-multipliers it is equal" in verify("tk 0 output_0 24", **case)
    assert "without --legacy" in verify("tk 0 output_0 25", "--legacy-multipliers", **case)
    assert "legacy" not in verify("tk 0 output_0 20", **case)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("tk 0 output_0 1, 2", "has 2 values at step 0"),
        ("\ntk 0 output_0 1, 2, 300", "line 2: it has values that are not int8"),
        ("a: 1 2 3\nb: 1 2 3\n", "any of ['a:', 'b:']"),
        ("1 2 3\n1 2\n", "has 2 values at step 1"),
    ],
)
def test_a_bad_log_is_named(verify, log, message):
    assert message in verify(log, status=2)


def test_the_assertion_takes_the_options_for_files(tmp_path):
    model, table, dump = echo_model(tmp_path, (1, 2)), tmp_path / "a.csv", tmp_path / "a.log"
    table.write_text("time,x,y\n0,1.5,2\n")
    dump.write_text("tk 0 output_0 2.0, 1.5\n")
    testing.verify(model, table, against=dump, columns="y,x")
    with pytest.raises(AssertionError, match="different from the dump"):
        testing.verify(model, table, against=dump, columns="x,y")


def test_a_log_that_counts_from_one(verify):
    log = "".join(f"tk {step} output_0 {packed(row)}\n" for step, row in enumerate(Y, 1))
    assert "seems to count from 1" in verify(log, status=1)


def test_a_log_given_as_an_input(verify, tmp_path):
    (stray := tmp_path / "serial.log").write_text("booting\n" + keyed(packed))
    assert "give it with --against" in verify(keyed(packed), stray, status=2)


def test_a_header_of_unfinished_arrays_is_refused_in_linear_time(tmp_path):
    (tmp_path / "a.h").write_text("static const int a_output_0[A][3] = {\n" * 200_000)
    with pytest.raises(ValueError, match="found no output_N"):
        testing.verify(to_bytes(negated()), X, against=tmp_path / "a.h")
