"""The writer against LiteRT's bindings and both runtimes, and the reader against the writer."""

import re
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from flatbuffers import flexbuffers, number_types

from support import (
    RELU,
    Rng,
    assert_same,
    constant,
    f32,
    graph,
    i8,
    network,
    node,
    one_op,
    oracle,
    resource,
    tensor,
    variable,
)
from tinykernels._engine.graph import Signature, Tensor
from tinykernels._engine.tflite import read, read_custom_options, schema, write

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()  # noqa: SIM905


def plain(value):
    """Turns graph types, which compare by identity, into something that compares by value."""
    if is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in fields(value) if f.compare}
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return [plain(item) for item in value] if isinstance(value, list) else value


def accumulator():
    """Adds its input to a resource variable, which a second graph initialises."""
    x, old, new = (tensor(2, f32, name=name) for name in ("x", "old", "new"))
    handle, init_handle, name = resource(), resource(), {"container": "", "shared_name": "sum"}
    main = [
        node("CALL_ONCE", [], [], init_subgraph_index=1),
        node("VAR_HANDLE", [], handle, **name),
        node("READ_VARIABLE", handle, old),
        node("ADD", [old, x], new, fused_activation_function=RELU, pot_scale_int16=False),
        node("ASSIGN_VARIABLE", [handle, new], []),
    ]
    init = [
        node("VAR_HANDLE", [], init_handle, **name),
        node("ASSIGN_VARIABLE", [init_handle, constant([10.0, -10.0])], []),
    ]
    model = network(graph(main, x, new), init)
    model.signatures = [Signature("add", 0, {"x": 0}, {"sum": model.graphs[0].tensors.index(new)})]
    x.signature_name, new.signature_name = "x", "sum"
    model.metadata, model.description = {"note": b"\0\1\2"}, "sums"
    return model


def test_everything_survives():
    model, rng = accumulator(), Rng()
    inputs = [
        *(constant(rng.array((2, 3), dtype), name=dtype) for dtype in DTYPES),
        constant(rng.array((3, 5), i8, -8, 7), rng.scales(5), 0, 1, int4=True),
        constant(np.zeros((0, 2), f32)),
        constant(7),
        None,
        variable(4, i8, 0.5, -3),
        tensor((1, 4), f32, shape_signature=(-1, 4), name="größe"),
    ]
    options = {"a": -1, "b": [1, 300], "c": "text", "d": 0.1, "e": True, "f": {"g": [1, "x"]}}
    nodes = [node("Custom", inputs, tensor((), bool), **options), node("ABS", [], [])]
    nodes[1].op, nodes[1].intermediates = "BUILTIN_999", [tensor(1, i8, 0.25)]
    model.graphs.append(graph(nodes))
    model.graphs[2].name = "odds and ends"
    data = write(model)
    assert plain(read(data)) == plain(model)
    assert write(read(data)) == data


def test_tflm_runs_what_we_write():
    outputs = oracle.run(accumulator(), [f32([1, 2]), f32([1, 2])]).outputs
    assert_same(outputs, [[f32([11, 0])], [f32([12, 2])]])


def test_litert_runs_what_we_write():
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    add = litert.Interpreter(model_content=write(accumulator())).get_signature_runner("add")
    assert_same(add(x=f32([1, 2]))["sum"], f32([11, 0]))
    broadcast = one_op("BROADCAST_TO", [tensor(1, f32), constant([3])], tensor(3, f32))
    litert.Interpreter(model_content=write(broadcast)).allocate_tensors()


def test_tflm_unpacks_int4_as_we_pack_it():
    weights = constant(i8([[-8, 7, -1], [0, 3, -4], [5, -6, 2]]), 1.0, int4=True)
    model = one_op("FULLY_CONNECTED", [tensor((3, 3), i8, 1), weights], tensor((3, 3), i8, 1))
    assert_same(oracle.run(model, [np.eye(3, dtype=i8)]).outputs, [[weights.data.T]])


def test_constants_are_aligned_read_only_views():
    data = write(one_op("PACK", [constant(np.ones(n, i8)) for n in range(1, 20)], []))
    file = np.frombuffer(data, np.uint8)
    for each in read(data).graphs[0].nodes[0].inputs:
        assert np.shares_memory(each.data, file)
        assert not each.data.flags.writeable
        assert (each.data.ctypes.data - file.ctypes.data) % 16 == 0


def camel(name):
    return "".join(word.capitalize() for word in name.split("_"))


def bindings():
    return pytest.importorskip("ai_edge_litert.schema_py_generated")


def options_by_bindings(operator):
    """An operator's options, as the bindings read them, under their CamelCase names."""
    union = "BuiltinOptions2" if operator.BuiltinOptions2Type() else "BuiltinOptions"
    tag, stored = getattr(operator, union + "Type")(), getattr(operator, union)()
    if not tag or stored is None:
        return {}
    name = next(name for name, number in vars(getattr(bindings(), union)).items() if number == tag)
    table, options = getattr(bindings(), name)(), {}
    table.Init(stored.Bytes, stored.Pos)
    for field in dir(table):
        if field == "QuantSpec" and table.QuantSpecIsNone():
            continue
        if hasattr(table, field + "Length"):
            options[field] = listed(table, field)
        elif not re.search(r"^(_|Init$|GetRootAs)|(AsNumpy|Length|IsNone|HasIdentifier)$", field):
            value = getattr(table, field)()
            options[field] = (value or b"").decode() if isinstance(value, bytes | None) else value
    return options


def listed(table, field):
    return [getattr(table, field)(k) for k in range(getattr(table, field + "Length")())]


def test_every_options_table_belongs_to_an_op_and_survives():
    def sample(field):
        if field.element is not None:
            return [1, 0]
        return {"Bool": not field.default, "Float32": 0.5, schema.REFERENCE: "a"}.get(field.kind, 3)

    unclaimed = {*schema.ENUMS["BuiltinOptions"], *schema.ENUMS["BuiltinOptions2"]}
    for op in schema.ENUMS["BuiltinOperator"]:
        if table := schema.options_table(op):
            unclaimed.discard(table.name)
            options = {name: sample(field) for name, field in schema.fields(table.name).items()}
            data = write(one_op(op, [], [], **options))
            assert read(data).graphs[0].nodes[0].options == options
            stored = options_by_bindings(bindings().Model.GetRootAs(data).Subgraphs(0).Operators(0))
            assert stored == {camel(name): value for name, value in options.items()}
    assert unclaimed == {"NONE"}


def test_options_left_out_take_their_defaults():
    options = read(write(one_op("CONV_2D", [], [], stride_w=2))).graphs[0].nodes[0].options
    assert (options["stride_w"], options["stride_h"], options["dilation_w_factor"]) == (2, 0, 1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (one_op("CONV_2D", [], [], strideW=1), "Conv2DOptions has no field 'strideW'.*stride_w"),
        (one_op("CONV_2D", [], [], padding="same"), "Conv2DOptions.padding cannot hold 'same'"),
        (one_op("CONV_2D", [], [], padding=300), "Conv2DOptions.padding cannot hold 300"),
        (one_op("RELU", [], [], alpha=1), "RELU takes no options"),
        (one_op("ABS", constant(i8([8]), int4=True), []), "between -8 and 7"),
        (one_op("ABS", Tensor((2,), np.dtype(i8), data=i8([1])), []), r"holds int8\[1\]"),
    ],
)
def test_writer_names_mistakes(model, message):
    with pytest.raises(ValueError, match=message):
        write(model)


def test_custom_options_of_every_flexbuffer_type():
    builder = flexbuffers.Builder()
    with builder.Map():
        builder.IndirectInt("a", -70000)
        builder.IndirectUInt("b", 2**63)
        builder.IndirectFloat("c", 0.1)
        builder.FixedTypedVectorFromElements("d", [1.5, 2.5, 3.5])
        builder.TypedVectorFromElements("e", [True, False])
        builder.Blob("f", b"\0\1")
        builder.Null("g")
        builder.VectorFromElements("Z", [1, "two", [3.0]])
    data = bytes(builder.Finish())
    assert list(read_custom_options(data).items()) == list(flexbuffers.Loads(data).items())


def test_reader_agrees_with_the_bindings_on_the_corpus(corpus):
    paths = sorted(corpus.glob("models/*/*.tflite"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        model = bindings().Model.GetRootAs(data)
        for ours, theirs in zip(read(data).graphs, listed(model, "Subgraphs"), strict=True):
            index = {None: -1} | {each: k for k, each in enumerate(ours.tensors)}
            for pair in zip(ours.tensors, listed(theirs, "Tensors"), strict=True):
                assert_same_tensor(*pair, model)
            nodes = list(zip(ours.nodes, listed(theirs, "Operators"), strict=True))
            for pair in nodes:
                assert_same_op(*pair, model)
            for a, b in [(ours, theirs), *nodes]:
                assert [index[each] for each in a.inputs] == listed(b, "Inputs")
                assert [index[each] for each in a.outputs] == listed(b, "Outputs")


def assert_same_tensor(ours, theirs, model):
    assert ours.name == (theirs.Name() or b"").decode()
    assert list(ours.shape) == listed(theirs, "Shape")
    assert getattr(bindings().TensorType, ours.type_name.upper()) == theirs.Type()
    assert ours.is_variable == theirs.IsVariable()
    quantization, buffer = theirs.Quantization(), model.Buffers(theirs.Buffer())
    if quantization and quantization.ScaleLength() and quantization.ZeroPointLength():
        assert_same(ours.quantization.scales, quantization.ScaleAsNumpy())
        assert_same(ours.quantization.zero_points, quantization.ZeroPointAsNumpy())
        assert ours.quantization.axis == quantization.QuantizedDimension()
    else:
        assert ours.quantization is None
    if not buffer.DataLength() or ours.is_variable:
        assert ours.data is None or ours.size == 0
    elif not ours.special_type:
        assert ours.data.tobytes() == buffer.DataAsNumpy()[: ours.nbytes].tobytes()


def assert_same_op(ours, theirs, model):
    code = model.OperatorCodes(theirs.OpcodeIndex())
    if ours.is_custom:
        assert ours.op == code.CustomCode().decode()
        stored = bytes(listed(theirs, "CustomOptions"))
        is_map = stored and flexbuffers.GetRoot(stored).IsMap
        assert ours.options == (flexbuffers.Loads(stored) if is_map else {})
    else:
        # BuiltinCode() prefers the deprecated code even where it is missing; TFLM takes the larger.
        newer = code._tab.GetSlot(10, 0, number_types.Int32Flags)
        assert getattr(bindings().BuiltinOperator, ours.op) == max(
            newer, code.DeprecatedBuiltinCode()
        )
        assert {camel(k): v for k, v in ours.options.items()} == options_by_bindings(theirs)
