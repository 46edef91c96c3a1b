"""Odd files that TFLM accepts must read, and bad ones must raise ModelError."""

import contextlib
import gzip
import struct

import numpy as np
import pytest

from support import (
    Rng,
    assert_same,
    builders,
    constant,
    f32,
    i8,
    network,
    node,
    one_op,
    tensor,
    to_bytes,
)
from tinykernels._engine.errors import ModelError
from tinykernels._engine.graph import Signature
from tinykernels._engine.tflite import read, read_custom_options, schema, write
from tinykernels._engine.tflite.flexbuffer import write_custom_options
from tinykernels._engine.tflite.writer import _Writer


def sample():
    x, y, z = tensor((1, 3), i8, 0.5, name="x"), tensor((1, 2), i8, 0.5), tensor(2, f32)
    weights = constant(i8([[1, 2, 3], [4, 5, 6]]), [0.5, 0.25], name="weights")
    model = network(
        [
            node("FULLY_CONNECTED", [x, weights, None], y, keep_num_dims=True),
            node("Custom", [y, constant(i8([1, 2, 3]), int4=True)], z, a=[1, 2], b={"c": "d"}),
        ],
        node("RESHAPE", tensor(2, f32), tensor(2, f32), new_shape=[2]),
    )
    model.signatures, model.metadata = [Signature("main", 0, {"x": 0}, {"z": 4})], {"m": b"1"}
    return model


def altered(table, change, model=None):
    return builders.altered(table, change, model or sample())


def with_fields(table, **changes):
    return altered(table, lambda writer, fields: changes)


def with_weights(**changes):
    return altered("Tensor", lambda _, fields: changes if fields["name"] == "weights" else {})


def first_node(data):
    return read(data).graphs[0].nodes[0]


def test_old_op_codes():
    assert first_node(with_fields("OperatorCode", builtin_code=None)).op == "FULLY_CONNECTED"


def test_options_of_another_op_read_as_empty():
    data = with_fields(
        "Operator", builtin_options_type=schema.ENUMS["BuiltinOptions"]["AddOptions"]
    )
    assert first_node(data).options == {}


@pytest.mark.parametrize("data", [b"", b"\x01\x04\x01", b"not a flexbuffer"])
def test_custom_options_that_are_no_map_read_as_empty(data):
    assert read_custom_options(data) == {}


def test_buffer_longer_than_its_tensor():
    assert_same(first_node(with_weights(shape=[2, 2])).inputs[1].data, i8([[1, 2], [3, 4]]))


def test_variables_and_inputs_with_a_buffer_are_no_constants():
    assert first_node(with_weights(is_variable=True)).inputs[1].data is None
    assert first_node(altered("SubGraph", lambda *_: {"inputs": [0, 1]})).inputs[1].data is None


def test_buffer_after_the_flatbuffer():
    model = one_op("ABS", constant([0, 0]), [])
    outside = {"data": None, "offset": 1001, "size": 8}
    data = altered("Buffer", lambda _, fields: outside if fields["data"] else {}, model)
    data = data.ljust(1001, b"\0") + struct.pack("<2i", 5, -6)
    assert_same(first_node(data).inputs[0].data, np.int32([5, -6]))
    assert first_node(data).inputs[0].storage == "offset"
    with pytest.raises(ModelError, match="tensor 0: the file is truncated"):
        read(data[:-1])


def test_missing_identifier_and_stale_signature():
    assert first_node(write(sample()).replace(b"TFL3", bytes(4))).op == "FULLY_CONNECTED"
    assert read(with_fields("TensorMap", tensor_index=99)).signatures == []


def test_a_sparse_tensor_has_no_values():
    def sparse(writer, fields):
        return {"shape": [9, 9], "sparsity": writer._table("SparsityParameters")}

    weights = first_node(altered("Tensor", sparse)).inputs[1]
    assert (weights.storage, weights.data) == ("sparse", None)


DAMAGED = {
    r"tensor 1 \('weights'\): int8\[2, 4\] needs 8 bytes, .* has 6": with_weights(shape=[2, 4]),
    "weights.*negative dimension": with_weights(shape=[-2, -3]),
    "weights.*9 dimensions": with_weights(shape=[1] * 9),
    "weights.*needs over": with_weights(shape=[0, 2**30, 2**30, 2**30]),
    "weights.*refers to buffer 99": with_weights(buffer=99),
    r"node 0 \(FULLY_CONNECTED\).*tensor -2": with_fields("Operator", inputs=[-2]),
    r"node 0 \(FULLY_CONNECTED\).*tensor -1": with_fields("Operator", outputs=[-1]),
    r"subgraph 1, node 0 \(RESHAPE\).*tensor 3": with_fields("Operator", inputs=[3]),
    "node 0.*op code 7": with_fields("Operator", opcode_index=7),
    "inputs or outputs.*tensor 50": with_fields("SubGraph", outputs=[50]),
    "no subgraphs": with_fields("Model", subgraphs=None),
    "not a .tflite model: it is empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
    "zip archive": b"PK\x03\x04" + bytes(40),
    "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(40),
    "gzip": gzip.compress(write(sample())),
    "C array": b"const unsigned char model[] = {\n  0x1c, 0x00, 0x00, 0x00, 0x54, 0x46,",
    "web page": b"\n<!DOCTYPE html><html>",
    "a recording": b"RIFF\n\0\0\0WAVEfmt ",
    "an image": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    "a NumPy array": b"\x93NUMPY\x01\0",
    "a manifest": b'{\n"model": "m.tflite",\n"micro": {}}',
    "lacks the identifier": bytes(100),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_error_names_the_cause(message):
    with pytest.raises(ModelError, match=message):
        read(DAMAGED[message])


def test_every_truncation_raises_or_loses_only_padding():
    data = write(sample())
    for size in range(len(data)):
        with contextlib.suppress(ModelError):
            assert write(read(data[:size])) == data


def mutations(data, count):
    rng = Rng()
    for _ in range(count):
        mutated = bytearray(data)
        for _ in range(rng.integer(1, 3)):
            byte = rng.choice([0, 1, 4, 0x7F, 0x80, 0xFF, rng.integer(0, 255)])
            mutated[rng.integer(0, len(data) - 1)] = byte
        yield bytes(mutated)


@pytest.mark.parametrize(
    ("reader", "data"),
    [
        (read, write(sample())),
        (read_custom_options, write_custom_options({"a": [1.5], "b": {"c": ["d", 300, b"e"]}})),
    ],
    ids=["model", "custom_options"],
)
def test_mutations_raise_only_model_error(reader, data):
    refused = 0
    for mutated in mutations(data, 1500):
        try:
            reader(mutated)
        except ModelError:
            refused += 1
    assert 0 < refused < 1500


def repeated(table, count, model):
    """A file whose vectors hold each table of one kind `count` times."""
    marked = set()

    class Writer(_Writer):
        def _table(self, name, /, **fields):
            offset = super()._table(name, **fields)
            marked.update([offset] * (name == table))
            return offset

        def _vector(self, tables):
            return super()._vector(t for t in tables for _ in range(count if t in marked else 1))

    return Writer().model(model)


@pytest.mark.parametrize(
    ("table", "model"),
    [
        ("Tensor", one_op("ABS", tensor(1, f32, name="x" * 50_000), [])),
        ("Tensor", one_op("ABS", tensor(1, i8, np.ones(10_000)), [])),
        ("Operator", one_op("PACK", [tensor(1, f32)] * 10_000, [])),
        ("Operator", one_op("SQUEEZE", [], [], squeeze_dims=[0] * 10_000)),
        ("Operator", one_op("Custom", [], [], a=[0] * 1000)),
        ("SubGraph", network([node("ABS", [], [])] * 100)),
    ],
)
def test_aliased_offsets_are_refused(table, model):
    with pytest.raises(ModelError, match=r"over and over|too many"):
        read(repeated(table, 2000, model))


def test_a_large_file_buys_no_more_objects():
    data = repeated("Operator", 2000, one_op("SQUEEZE", [], [], squeeze_dims=[0] * 10_000))
    with pytest.raises(ModelError, match="tables, indices and option values"):
        read(data + bytes(4 << 20))


def test_shared_constants_are_not_mistaken_for_damage():
    weights = np.ones(100_000, i8)
    model = one_op("PACK", [constant(weights, int4=k % 2) for k in range(100)], [])
    assert all(each.data.all() for each in first_node(to_bytes(model)).inputs)


def test_flexbuffer_cycles_and_bombs():
    vector, map_ = 10 << 2, 9 << 2

    def as_map(body, value_at):
        at = len(body)  # a key, the vector of keys, the map with one value, and the root
        return body + bytes([97, 0, 1, 3, 1, 1, 1, at + 7 - value_at, vector, 2, map_, 1])

    assert read_custom_options(as_map(bytes([1, 7, 4]), 1)) == {"a": [7]}
    with pytest.raises(ModelError, match="nest more than"):
        read_custom_options(as_map(bytes([1, 0, vector]), 1))
    # Twelve levels, each of which holds the level below eight times.
    level = bytes([8, *range(17, 25), *[vector] * 8])
    with pytest.raises(ModelError, match="over and over"):
        read_custom_options(as_map(bytes(17) + level * 12, 12 * 17 + 1))


def test_unknown_tensor_type_is_opaque():
    weights = first_node(with_weights(type=99)).inputs[1]
    assert (weights.type_name, weights.data) == ("type_99", None)
    assert schema.tensor_type_code(weights.type_name) == 99
