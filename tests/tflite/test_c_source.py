"""A model as C source, in the forms that tools write and people keep."""

import pytest

import tinykernels as tk
from support import assert_same, constant, f32, node, tensor, to_bytes
from support.command import command_json
from tinykernels._engine.tflite import model_in
from tinykernels.compat import litert
from tinykernels.compat.tflite_micro import runtime

MODEL = to_bytes(node("MUL", [tensor(3, f32), constant([1.5, -2.0, 1e9])], tensor(3, f32)))
OTHER = to_bytes(node("NEG", tensor(3, f32), tensor(3, f32)))


def listed(literal="0x{:02x}".format, model=MODEL, separator=", ", line_end=",\n  "):
    rows = (model[start : start + 12] for start in range(0, len(model), 12))
    return line_end.join(separator.join(map(literal, row)) for row in rows)


def array(body, name="model_tflite"):
    return f"unsigned char {name}[] = {{\n  {body}\n}};\nunsigned int {name}_len = 1;\n"


SKETCH = f"""// Don't edit: {{ 1, 2, 3, 4, 0x54, 0x46, 0x4c, 0x33, 5 }} "
#include <TensorFlowLite.h>
const char* URL = "http://example/*"; const char quote = '"', brace = '{{';
const float mean[] = {{0.5f, 1, 2, 3, 4, 5, 6, 7, 8}};
/* {array(listed(model=OTHER))} */
const byte model[] PROGMEM __attribute__((aligned(4))) = {{ // café
  {listed(line_end=", /* row */" + chr(10))},
}};
void setup() {{ for (int i = 0; i < 8; i++) {{ f(1, 2, 3, 4, 5, 6, 7, 8); }} }}
"""
FORMS = {
    "xxd": array(listed()),
    "xxd from a pipe": f"  {listed()}\n",
    "xxd -u": array(listed("0X{:02X}".format)),
    "TFLM's generator": "#include <cstdint>\n\nalignas(16) const unsigned char g_model_data[] = {"
    + ",".join(map(hex, MODEL))
    + "};\n",
    "sketch": SKETCH,
    "Edge Impulse": "#define ALIGN(X) __attribute__((aligned(X)))\nconst size_t arena_size = 9;\n"
    + f"MODEL_SECTION(EI_MODEL_SECTION) ALIGN(16) const {array(listed())}",
    "decimal": array(listed(str)),
    "signed": array(listed(lambda byte: str(byte - 256 * (byte > 127)))),
    "octal": array(listed("0{:o}".format)),
    "casts and suffixes": array(listed("(uint8_t) {:#x}U".format)),
    "characters": array(listed(lambda b: f"'{chr(b)}'" if b in b"TFL3," else f"'\\x{b:x}'")),
    "a macro": f"#define MODEL {{ {listed(line_end=', ' + chr(92) + chr(10))} }}",
    "strings": 'const char model[] = "' + listed("\\{:o}".format, MODEL, "", '"\n"') + '";',
    "twice": array(listed()) + array(listed(), "copy"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert model_in(FORMS[form].encode()) == MODEL


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("form", ["sketch", "xxd from a pipe"])
def test_as_windows_saves_it(form, encoding):
    assert model_in(FORMS[form].replace("\n", "\r\n").encode(encoding)) == MODEL


def test_a_long_array(monkeypatch):
    monkeypatch.setattr("tinykernels._engine.tflite.c_source._CHUNK_BYTES", 50)
    assert model_in(FORMS["xxd"].encode()) == MODEL


def test_wherever_a_path_goes(tmp_path):
    (path := tmp_path / "model.h").write_text(SKETCH, "utf-8")
    assert_same(tk.Model(path)(f32([2, 2, 2])), f32([3, -4, 2e9]))
    assert litert.Interpreter(str(path)).get_input_details()[0]["shape"] == [3]
    assert runtime.Interpreter.from_file(path).get_input_details(0)["shape"] == [3]
    assert command_json("inspect", path)["file_bytes"] == len(MODEL)


def test_an_embedded_file_is_found_beside_the_source(tmp_path):
    (path := tmp_path / "learn.h").write_text('INCBIN(learn, "tflite-model/learn.tflite");')
    with pytest.raises(tk.ModelError, match=r"embeds the file 'learn\.tflite'"):
        tk.Model(path)
    (tmp_path / "learn.tflite").write_bytes(OTHER)
    assert_same(tk.Model(path)(f32([1, 2, 3])), f32([-1, -2, -3]))


BAD = {
    r"2 models \(first, second\)": array(listed(), "first") + array(listed(model=OTHER), "second"),
    "cut short": array(listed())[:300],
    "truncated or damaged": array(listed(model=MODEL[:96])),
    r"line 3 .* found '\.\.\. 0x00'": array(listed(model=MODEL[:12]) + ",\n... 0x00"),
    "line 2 .* found '256'": array(listed(model=MODEL[:12]) + ", 256"),
    "line 2 .* found ''": array(listed(model=MODEL[:12]) + ",, 1"),
    "only declares g_model": "extern const unsigned char g_model[];\nextern const int g_model_len;",
    "EON Compiler": "const int8_t tensor_data1[2] = {1, 2};\nTensorInfo_t tensorData[] = {};",
    "not the identifier TFL3": array(listed(model=bytes(24))),
    "it is text": "int main() { return 0; }",
}


@pytest.mark.parametrize("message", BAD)
def test_error_names_the_cause(message):
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(BAD[message].encode())


@pytest.mark.parametrize("piece", ["{", "{,", "/*", '"\\', '="', "'", "= ", "incbin", "extern a"])
def test_no_text_takes_quadratic_time(piece):
    text = (piece * 40_000).encode()
    assert model_in(text) == text
