"""Each kind of fault: what `check` says, and that the wheel does just that."""

import struct

import numpy as np
import pytest

import tinykernels as tk
from support import (
    SAME,
    TANH,
    VALID,
    constant,
    f16,
    f32,
    graph,
    i8,
    i16,
    i32,
    i64,
    network,
    node,
    oracle,
    registry,
    tensor,
    to_bytes,
    u8,
    variable,
)
from support.builders import altered
from support.command import command, command_json, save_model
from tinykernels._board.survey import survey
from tinykernels._engine.graph import OPAQUE, Network, Signature, Tensor
from tinykernels._engine.lowering.registry import FUNCTIONS
from tinykernels._engine.tflite import read

WINDOW = {"padding": VALID, "stride_h": 1, "stride_w": 1}


def real(*shape, open_axes=()):
    signature = tuple(-1 if axis in open_axes else n for axis, n in enumerate(shape))
    return tensor(shape, f32, shape_signature=signature if open_axes else None)


def unary(op, dtype=f32, *quantization, **options):
    return node(op, *(tensor((1, 4), dtype, *quantization) for _ in "xy"), **options)


def dense(weights, x=None, y=None, **options):
    inputs = [x or real(1, 2), weights, None]
    return node("FULLY_CONNECTED", inputs, y or real(1, 2), keep_num_dims=False, **options)


def special(type_name):
    return Tensor((2, 2), OPAQUE, special_type=type_name)


def filled_to_the_batch():
    x, shape, zeros = real(1, 4, open_axes=[0]), tensor(2, i32), real(1, 4, open_axes=[0])
    return [
        node("SHAPE", x, shape),
        node("FILL", [shape, constant(0.0)], zeros),
        node("ADD", [x, zeros], real(1, 4, open_axes=[0])),
    ]


def embedding():
    x, indices, is_negative = tensor(3, i32), tensor(3, i32), tensor(3, bool)
    return [
        node("LESS", [x, constant(0)], is_negative),
        node("SELECT", [is_negative, x, x], indices),
        node("GATHER", [constant(np.eye(3, dtype=f32)), indices], real(3, 3)),
    ]


def depthwise(dtype, bias):
    scale = () if dtype == f32 else (1.0,)
    weights = constant(np.ones((1, 1, 1, 2), f32 if dtype == f32 else i8), *scale)
    x, y = (tensor((1, 1, 1, 2), dtype, *scale) for _ in "xy")
    return node("DEPTHWISE_CONV_2D", [x, weights, bias], y, **WINDOW, depth_multiplier=1)


def with_intermediate():
    layer = unary("NEG")
    layer.intermediates = [real(4)]
    return layer


def after_the_flatbuffer():
    outside = {"data": None, "offset": 1000, "size": 16}
    model = network(dense(constant(f32([[1, 0], [0, 1]]))))
    data = altered("Buffer", lambda _, fields: outside if fields["data"] else {}, model)
    return data.ljust(1000, b"\0") + struct.pack("<4f", 1, 0, 0, 1)


def in_an_external_buffer():
    from ai_edge_litert import schema_py_generated as schema
    from flatbuffers import Builder

    model = schema.ModelT.InitFromPackedBuf(to_bytes(dense(constant(np.eye(2, dtype=f32)))))
    weights = model.subgraphs[0].tensors[1]
    weights.buffer, weights.externalBuffer = 0, 1
    builder = Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def collecting_loop():
    """Takes the first i of 3 values at turn i, as a recurrent layer does with its sequence."""
    count, values = tensor(1, i32), real(3)
    more, head, one_more = tensor(1, bool), real(1, open_axes=[0]), tensor(1, i32)
    test = graph(node("LESS", [count, constant([3])], more), [count, values])
    body = [
        node("SLICE", [values, constant([0]), count], head),
        node("ADD", [count, constant([1])], one_more),
    ]
    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    loop = node("WHILE", [constant([0]), real(3)], [tensor(1, i32), real(3)], **options)
    return network(loop, test, graph(body, [count, values], [one_more, values]))


# The model, and words from the message and the remedy.
REFUSED = {
    "a missing op": (unary("GELU"), "no kernel for GELU", "silu"),
    "an op that only we have": (unary("MaxPool3D"), "custom op MaxPool3D", "no 3D layers"),
    "Edge TPU": (unary("edgetpu-custom-op"), "edgetpu-custom-op", "before edgetpu_compiler"),
    "Vela": (unary("ethos-u"), "ethos-u", "before Vela"),
    "Flex": (unary("FlexErf"), "FlexErf", "SELECT_TF_OPS"),
    "a Flex loop": (unary("FlexTensorListStack"), "FlexTensorListStack", "unroll=True"),
    "a custom op": (unary("Mine"), "custom op Mine", "AddCustom"),
    "UpSampling2D": (unary("TILE"), "TILE", 'interpolation="bilinear"'),
    "Embedding": (embedding(), "SELECT", "tf.gather"),
    "a computed shape": (filled_to_the_batch(), "must be a constant", "batch_size=1"),
    "dynamic range": (dense(constant(np.eye(2, dtype=i8), 0.1)), "hybrid", "full integer"),
    "float16": (node("DEQUANTIZE", constant(f16([1])), real(1)), "float16", "supported_types"),
    "uint8": (unary("SOFTMAX", u8, 0.1, beta=1.0), "uint8", "quantize the model to int8"),
    "int8 EXP": (unary("EXP", i8, 0.1), "found int8", 'denylisted_ops=["EXP"]'),
    "int2": (graph(dense(special("int2")), []), "int2", "int8 or int4"),
    "uint4": (graph(dense(special("uint4")), []), "uint4", "int8 or int4"),
    "a scale": (unary("SOFTMAX", i8, 0.1, beta=1.0), "scale 1/256", "own converter"),
    "no bias": (depthwise(f32, None), "without a bias", "use_bias=True"),
    "an empty output": (node("NEG", real(2, 0), real(2, 0)), "is empty", "fixed shapes"),
    "an axis of 1": (node("EXP", real(1, 4), real(4)), "give shape [1, 4]", "fixed shapes"),
    "an intermediate": (with_intermediate(), "intermediate", "unroll=True"),
    "a float Delay": (unary("SignalDelay", delay_length=1), "expected int16", "int16"),
    "a long join": (node("CONCATENATION", [real(1)] * 11, real(11)), "at most 10", "at a time"),
}
FAILING = {
    "16x8": (node("NEG", *(tensor(4, i16, 0.1) for _ in "xy")), "found int16", "int8"),
    "int8 SQRT": (unary("SQRT", i8, 0.1), "found int8", "denylisted_ops"),
    "int64": (node("ARG_MAX", [real(4), constant(0)], tensor((), i64)), "int64", "tf.int32"),
    "5 axes": (
        node("PRELU", [real(2, 2, 2, 2, 2), constant([1.0, 2.0])], real(2, 2, 2, 2, 2)),
        "at most 4 axes",
        "Keep to 4 axes",
    ),
}


def errors_of(model):
    verdict = tk.check(to_bytes(model), board="wheel")
    errors = [problem for problem in verdict.problems if problem.severity == "error"]
    assert verdict.ok == bool(verdict) == (not errors)
    return verdict, errors


def assert_says(model, effect, message, remedy):
    verdict, errors = errors_of(model)
    assert errors[0].message.startswith(effect)
    assert message in errors[0].message
    assert remedy in errors[0].remedy
    assert (verdict.arena_bytes is None) == (effect == "TFLM refuses")


@pytest.mark.parametrize("kind", REFUSED)
def test_what_does_not_load(kind):
    assert_says(REFUSED[kind][0], "TFLM refuses", *REFUSED[kind][1:])
    with pytest.raises((oracle.Refused, oracle.Crashed)):
        oracle.run(REFUSED[kind][0], [])


@pytest.mark.parametrize("kind", FAILING)
def test_what_loads_and_does_not_run(kind):
    model, *words = FAILING[kind]
    assert_says(model, "TFLM's Invoke fails", *words)
    oracle.run(model, [])
    with pytest.raises((oracle.Refused, oracle.Crashed)):
        oracle.run(model, [np.ones(model.inputs[0].shape, model.inputs[0].dtype)])


def rescaled(op, x, y, *others, **options):
    return node(op, [tensor(4, i8, *x), *others], tensor(4, i8, *y), **options)


def spread_over_batches():
    inputs = [real(1, 4, 1, open_axes=[0]), constant([2]), constant([[0, 0]])]
    return node("SPACE_TO_BATCH_ND", inputs, real(1, 2, 1, open_axes=[0]))


def enlarged():
    inputs = [constant([1, 2, 2, 1]), constant(np.ones((1, 2, 2, 1), f32))]
    x, y = (real(1, 1, 1, 1, open_axes=[1, 2]) for _ in "xy")
    return node("TRANSPOSE_CONV", [*inputs, x], y, padding=SAME, stride_h=2, stride_w=2)


X = i8([1, 2, 30, 100])
ONES = f32([[1, 1]])
PER_ROW = constant(i8([[1], [1]]), [1, 2])
# The model, an input, what it means for that input, and words from the message and the remedy.
NONSENSE = {
    "a dilated convolution": (
        spread_over_batches(), f32([[[1], [2], [3], [4]]]), [1, 3, 2, 4], "[2, 2, 1]", "batch size"
    ),
    "an open image": (enlarged(), f32([[[[1]]]]), [1] * 4, "should give", "every axis"),
    "offset and size": (after_the_flatbuffer(), ONES, ONES, "offset and size", "buffer_offset"),
    "RELU6": (
        rescaled("RELU6", (0.5,), (0.1,)), X, [5, 10, 60, 60], "of scale 0.5", "denylisted_ops"
    ),
    "TANH": (rescaled("TANH", (1,), (0.1,)), X, [8, 10, 10, 10], "of scale 0.0078", "float32"),
    "CUMSUM": (
        rescaled("CUMSUM", (1, 1), (1,), constant(0)), X, [0, 1, 30, 127], "wrong zero", "float32"
    ),
    "ZEROS_LIKE": (rescaled("ZEROS_LIKE", (1,), (1, 9)), X, [9] * 4, "zero bytes", "float32"),
    "a scale per row": (
        node("EMBEDDING_LOOKUP", [tensor(2, i32), PER_ROW], real(2, 1)),
        i32([0, 1]), [1, 2], "first of the 2 scales", "per tensor",
    ),
    "a fused tanh": (
        dense(constant(f32([[9, 0], [0, 9]])), fused_activation_function=TANH),
        ONES, ONES, "fused activation", "of its own",
    ),
    "an int32 bias of 16x8": (
        depthwise(i16, constant([3, 4], 1.0)), i16([[[[1, 1]]]]), [4, 5], "found int32", "to int8"
    ),
    "eight axes": (
        node("MAXIMUM", [real(*[1] * 6, 2, 1), constant([0.0, 5.0])], real(*[1] * 6, 2, 2)),
        f32([1, 9]).reshape(*[1] * 6, 2, 1), [1, 5, 9, 9], "at most 6 axes", "axes",
    ),
    "int16 GREATER": (
        node("GREATER", [tensor(1, i16, 0.1), constant(i16([0]), 0.1)], tensor(1, bool)),
        i16([9]), [True], "multipliers", "float32",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", NONSENSE)
def test_what_runs_wrongly(kind):
    model, x, meant, *words = NONSENSE[kind]
    assert_says(model, "TFLM computes nonsense", *words)
    ((found,),) = oracle.run(model, [x]).outputs
    assert found.size != np.size(meant) or np.abs(found.ravel() - f32(meant).ravel()).max() >= 1


def test_a_size_that_changes_in_a_loop():
    assert_says(collecting_loop(), "TFLM computes nonsense", "changes as the model", "unroll=True")
    (error,) = errors_of(collecting_loop())[1]
    assert (error.subgraph, error.node, error.op) == (2, 0, "SLICE")
    assert "batch" not in error.remedy


def test_an_external_buffer_is_named():
    pytest.importorskip("ai_edge_litert")
    model = in_an_external_buffer()
    assert_says(model, "TFLM computes nonsense", "external buffer", "in the .tflite file")
    with pytest.raises(tk.ModelError, match=r"in an external buffer\. Convert without"):
        tk.Model(model)


@pytest.mark.parametrize(
    "kind", ["Edge TPU", "Vela", "Flex", "UpSampling2D", "dynamic range", "float16", "int8 EXP"]
)
def test_ordinary_refusals_have_the_remedy(kind):
    model, _, remedy = REFUSED[kind]
    with pytest.raises(tk.ModelError) as raised:
        tk.Model(to_bytes(model))
    assert remedy in str(raised.value)


@pytest.mark.parametrize("name", ["int2", "uint4"])
def test_narrow_types_are_named(name):
    x = real(1, 2)
    with pytest.raises(tk.ModelError, match=f"TFLM has no {name}; quantize"):
        tk.Model(to_bytes(graph(dense(special(name), x), [x])))


def test_every_problem_is_listed():
    nodes = [unary("GELU"), unary("NEG"), unary("EXP", i8, 0.1), *filled_to_the_batch()]
    _, errors = errors_of(nodes)
    assert [(error.node, error.op) for error in errors] == [(0, "GELU"), (2, "EXP"), (4, "FILL")]


def test_a_subgraph_that_never_runs_has_only_to_load():
    def entries(second):
        graphs = [graph(unary("NEG")), graph(second)]
        return Network(graphs, [Signature(key, k, {}, {}) for k, key in enumerate("ab")])

    verdict, errors = errors_of(runs := entries(unary("SQRT", i8, 0.1)))
    assert not errors
    assert "never b" in verdict.problems[0].message
    oracle.run(runs, [np.ones((1, 4), f32)])
    refused = entries(unary("EXP", i8, 0.1))
    assert errors_of(refused)[1][0].subgraph == 1
    with pytest.raises(oracle.Refused):
        oracle.run(refused, [])


def test_warnings_leave_it_ok():
    wide = node("SOFTMAX", tensor(600, i8, 0.1), tensor(600, i8, 1 / 256, -128), beta=1.0)
    verdict, errors = errors_of([wide, node("NEG", real(1, 1, open_axes=[1]), real(1, 1))])
    assert not errors
    assert "cannot resize the input [1, -1]" in verdict.problems[0].message
    assert "aborts" in verdict.problems[1].message
    with pytest.raises(oracle.Crashed):
        oracle.run(wide, [np.zeros(600, i8)])


def test_a_handle_that_is_flagged_as_state_is_not_taken_for_an_argument():
    handle = Tensor((), OPAQUE, special_type="resource", is_variable=True)
    nodes = [node("VAR_HANDLE", [], handle, container="", shared_name="v")]
    nodes.append(node("ASSIGN_VARIABLE", [handle, x := real(1, 2)], []))
    nodes.append(node("READ_VARIABLE", handle, y := real(1, 2)))
    assert "does not come from a VAR_HANDLE" in errors_of(graph(nodes, [x], y))[1][0].message


def test_a_branch_that_takes_another_type():
    branches = {"then_subgraph_index": 1, "else_subgraph_index": 1}
    choice = node("IF", [tensor(1, np.bool_), tensor((1, 4), i32)], real(1, 4), **branches)
    model = network(choice, unary("NEG"))
    assert "nonsense: subgraph 1 has float32[1, 4] for int32" in errors_of(model)[1][0].message


def test_state_is_no_unwritten_tensor():
    inputs = [real(1, 1), constant([[2.0]]), constant([[1.0]]), constant([0.0])]
    assert tk.check(to_bytes(node("SVDF", [*inputs, variable((1, 1), f32)], real(1, 1), rank=1)))


@pytest.mark.parametrize("family", registry.families())
def test_the_parity_cases_load_and_run(family):
    """The wheel runs them all. Some show its quirks, and so compute nonsense."""
    for group in registry.groups(family):
        model = group.function(registry.Rng(f"{group.name}/0"), **group.variant).model
        found = survey(read(to_bytes(model)))
        problems, loads = found.problems, found.loads
        assert loads, (group.name, problems)
        assert not [p for p in problems if "Invoke fails" in p.message], group.name


@pytest.mark.parametrize("error", [TypeError, KeyError, AttributeError, AssertionError])
def test_our_own_bug_is_no_verdict(error, monkeypatch, tmp_path):
    def broken(op):
        raise error("a slip")

    model = save_model(tmp_path / "m.tflite", unary("NEG"))
    command("check", model)
    monkeypatch.setitem(FUNCTIONS, ("NEG", False), broken)
    for arguments in ["check"], ["export", "-o", tmp_path / "m.cc"]:
        said = " ".join(command(*arguments, model, status=2).output.split())
        assert f"internal error in tinykernels ({error.__name__}" in said
        assert "TFLM" not in said


def test_run_gives_the_devices_nonsense_and_says_so(tmp_path):
    x, y = tensor(3, f32), tensor(3, f32)
    ignored = node("ADD", [x, x], y, fused_activation_function=TANH)
    np.save(tmp_path / "x.npy", f32([1, 2, 3]))
    arguments = "run", save_model(tmp_path / "m.tflite", ignored), tmp_path / "x.npy"
    assert command_json(*arguments)["files"][0]["outputs"] == [[[2, 4, 6]]]
    said = " ".join(command(*arguments).output.split())
    assert "ignores the fused activation. These results are the device's bits" in said
    sound = save_model(tmp_path / "m.tflite", node("ADD", [x, x], y))
    assert "nonsense" not in command("run", sound, tmp_path / "x.npy").output
