import numpy as np
import pytest

from cases.control import initializer
from cases.svdf import random_float
from support import (
    VALID,
    Rng,
    assert_same,
    constant,
    f32,
    graph,
    i8,
    like,
    network,
    node,
    oracle,
    resource,
    tensor,
    to_bytes,
)
from support.side_by_side import assert_alike, assert_same_interface
from tinykernels._engine.limits import MAX_CACHED_SHAPES
from tinykernels.compat import _session, delegate
from tinykernels.compat import litert as ours

theirs = pytest.importorskip("ai_edge_litert.interpreter")


def both(path=None, **options):
    return [
        module.Interpreter(
            path, experimental_op_resolver_type=module.OpResolverType.BUILTIN_REF, **options
        )
        for module in (ours, theirs)
    ]


def call(interpreter, x):
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


DETAILS = [
    lambda it: it.get_input_details(),
    lambda it: it.get_output_details(),
    lambda it: it.get_signature_list(),
    lambda it: it.get_signature_runner().get_input_details(),
    lambda it: it.get_signature_runner().get_output_details(),
]


def test_details(streaming_model):
    assert_alike(
        *both(streaming_model, num_threads=2),
        *DETAILS,
        lambda it: it.get_tensor_details(),
        lambda it: it._get_ops_details(),
        lambda it: it._get_tensor_details(2, 0),
        lambda it: it.num_subgraphs(),
        lambda it: it.allocate_tensors(),
        *DETAILS,
    )


def test_the_bits_are_tflms(streaming_model, frames):
    expected = [y for (y,) in oracle.run(streaming_model.read_bytes(), frames).outputs]
    interpreter = ours.Interpreter(model_content=streaming_model.read_bytes())
    interpreter.allocate_tensors()
    assert_same([call(interpreter, x) for x in frames[:5]], expected[:5])
    interpreter.allocate_tensors()  # changes nothing
    runner = interpreter.get_signature_runner()
    assert_same([runner(audio=x)["score"] for x in frames[5:]], expected[5:])

    interpreter.reset_all_variables()
    source, target = (
        interpreter.tensor(details[0]["index"])
        for details in (interpreter.get_input_details(), interpreter.get_output_details())
    )
    for x, y in zip(frames, expected, strict=True):
        source()[...] = x
        interpreter.invoke()
        assert_same(target(), y)


@pytest.mark.parametrize("preserve", [False, True])
def test_resizing_reaches_inner_tensors(preserve):
    x, inner, y = (tensor((1, 3), f32, shape_signature=(-1, 3), name=name) for name in "xiy")
    model = to_bytes([node("NEG", x, inner), node("ABS", inner, y)])
    interpreters = both(model_content=model, experimental_preserve_all_tensors=preserve)
    for rows in (4, 1):
        assert_alike(
            *interpreters,
            lambda it, rows=rows: it.resize_tensor_input(0, [rows, 3]),
            lambda it: it.get_tensor_details(),
            lambda it: it.allocate_tensors(),
            lambda it: it.get_tensor_details(),
        )


def test_resizing(resizable_model):
    x = np.arange(12, dtype=f32).reshape(4, 3)
    assert_alike(
        *both(resizable_model),
        lambda it: it.resize_tensor_input(0, [4, 3], strict=True),
        *DETAILS,
        lambda it: it.invoke(),
        lambda it: it.allocate_tensors(),
        *DETAILS,
        lambda it: call(it, x),
        lambda it: it.get_signature_runner("dense")(x=x[:2]),
        lambda it: call(it, x[2:]),
        lambda it: it.resize_tensor_input(0, [4, 6], strict=True),
        lambda it: it.resize_tensor_input(0, [3], strict=True),
        lambda it: it.resize_tensor_input(0, [[3]]),
        lambda it: it.resize_tensor_input(99, [3]),
    )
    interpreter = ours.Interpreter(resizable_model)
    interpreter.resize_tensor_input(0, [1, 4])
    with pytest.raises(RuntimeError, match="FULLY_CONNECTED"):
        interpreter.allocate_tensors()


def test_mistakes_raise_the_same_types(streaming_model, frames):
    x = frames[0]
    assert_alike(
        *both(streaming_model),
        lambda it: it.set_tensor(0, x),
        lambda it: it.get_tensor(0),
        lambda it: it.tensor(0)(),
        lambda it: it.invoke(),
        lambda it: it.reset_all_variables(),
        lambda it: it.allocate_tensors(),
        *(lambda it, bad=bad: it.set_tensor(0, bad) for bad in (x[0], x.T, x * 1.0, [1], None)),
        *(lambda it, index=index: it.get_tensor(index) for index in (-1, 99, "x")),
        lambda it: it.set_tensor(99, x),
        lambda it: it.get_tensor(0, 9),
        lambda it: it.get_tensor_details(9),
        lambda it: it.get_signature_runner("other"),
        lambda it: it.get_signature_runner()(),
        lambda it: it.get_signature_runner()(other=x),
    )
    unknown = to_bytes(node("NoSuchOp", tensor(1, i8), tensor(1, i8)))
    assert_alike(
        ours.Interpreter,
        theirs.Interpreter,
        lambda cls: cls(),
        lambda cls: cls(streaming_model, unknown),
        lambda cls: cls(streaming_model.with_name("missing")),
        lambda cls: cls(model_content=b"x" * 99),
        lambda cls: cls(model_content="text"),
        lambda cls: cls(streaming_model, num_threads=0),
        lambda cls: cls(streaming_model, num_threads=1.0),
        lambda cls: cls(streaming_model, experimental_op_resolver_type=7),
        lambda cls: cls(model_content=unknown).allocate_tensors(),
    )


def test_preserved_tensors(streaming_model, frames):
    assert_alike(
        *both(streaming_model, experimental_preserve_all_tensors=True),
        lambda it: it.allocate_tensors(),
        lambda it: [call(it, x).shape for x in frames[:2]],
        lambda it: [
            it.get_tensor(details["index"])
            for details in it.get_tensor_details()
            if details["dtype"] != np.object_ and details["name"] != "scores"
        ],
    )


def test_a_variable_tensor_can_be_saved_and_restored():
    rng = Rng("variable")
    model = random_float(rng)
    interpreter = ours.Interpreter(model_content=to_bytes(model))
    interpreter.allocate_tensors()
    frames = rng.array((6, *interpreter.get_input_details()[0]["shape"]), f32)
    answer = oracle.run(model, frames, tensors=True)
    index = int(interpreter._get_ops_details()[0]["inputs"][4])
    interpreter.set_tensor(index, answer.tensors[2][index])
    assert_same([call(interpreter, x) for x in frames[3:]], [y for (y,) in answer.outputs[3:]])
    assert_same(interpreter.get_tensor(index), answer.tensors[-1][index])


def test_signatures_share_variables(sharing_model):
    keys = ["set", "add", "times", "add", "add", "set", "times"]
    assert_alike(
        *both(sharing_model),
        lambda it: it.get_signature_runner(),
        lambda it: [it.get_signature_runner(key)(x=f32([2, 3])) for key in keys],
    )


def test_resizing_a_transposed_convolution_and_a_reshape():
    image, flat = tensor((1, 4, 4, 1), f32), tensor((1, 16), f32)
    inputs = [
        constant([2, 4, 4, 1]),
        constant(np.ones((1, 2, 2, 1), f32)),
        tensor((1, 2, 2, 1), f32),
    ]
    nodes = [
        node("TRANSPOSE_CONV", inputs, image, padding=VALID, stride_h=2, stride_w=2),
        node("RESHAPE", image, flat, new_shape=[-1, 16]),
    ]
    x = np.arange(8, dtype=f32).reshape(2, 2, 2, 1)
    for interpreter in both(model_content=to_bytes(nodes)):
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], x.shape)
        interpreter.allocate_tensors()
        assert_same(call(interpreter, x), x.repeat(2, 1).repeat(2, 2).reshape(2, 16))


def test_every_name_and_parameter_is_there():
    assert assert_same_interface(ours, theirs) == sorted(ours.__all__)


@pytest.mark.parametrize("number", [np.array, np.int32, np.uint8, np.int64])
def test_numpy_integers_are_indices(resizable_model, number):
    x, zero = np.arange(6, dtype=f32).reshape(2, 3), number(0)
    for interpreter in (interpreters := both(resizable_model)):
        interpreter.resize_tensor_input(zero, [number(2), 3])
        interpreter.allocate_tensors()
        interpreter.set_tensor(zero, x)
        interpreter.invoke()
    assert_alike(
        *interpreters,
        lambda it: [it.get_tensor(number(index), zero) for index in range(4)],
        lambda it: [it.tensor(number(index))().copy() for index in range(4)],
        lambda it: it.get_tensor_details(zero),
        lambda it: it._get_tensor_details(number(3), zero),
        lambda it: it._get_op_details(zero),
        lambda it: it._get_full_signature_list(),
        lambda it: it.get_tensor(np.array([0, 1])),
        lambda it: it.set_tensor(np.array([0, 1]), x),
    )


def test_custom_op_registerers(resizable_model):
    def run(module, registerers):
        it = module.InterpreterWithCustomOps(registerers, model_path=resizable_model)
        return isinstance(it, module.Interpreter), it.get_signature_runner()(x=f32([[1, 2, 3]]))

    choices = None, [], [lambda resolver: None], ["no_such_registerer"], [3]
    assert_alike(ours, theirs, *(lambda module, r=r: run(module, r) for r in choices))


@pytest.mark.filterwarnings("ignore:.*Delegate.__del__")  # LiteRT's, after a failure
def test_a_delegate_that_is_missing_or_declines_fails(resizable_model, tmp_path, c_library):
    declining = c_library(
        """
        #include <stddef.h>
        void *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                            void (*report)(const char *)) {
          report(count == 1 && keys[0][0] == 'd' ? values[0] : "?");
          return NULL;
        }
        void tflite_plugin_destroy_delegate(void *delegate) {}
        """
    )
    for module in ours, theirs:
        with pytest.raises(OSError, match="libedgetpu"):
            module.load_delegate(str(tmp_path / "libedgetpu.so.1"))
        with pytest.raises(ValueError, match="usb:7"):
            module.load_delegate(declining, {"device": "usb:7"})
    with pytest.raises(AttributeError, match="tflite_plugin_create_delegate"):
        ours.load_delegate(c_library("int other(void) { return 0; }"))
    delegates = [ours.load_delegate(delegate.library_path())]
    runner = ours.Interpreter(resizable_model, None, delegates).get_signature_runner()
    assert runner(x=f32([[1, 2, 3]]))["y"].tolist() == [[9, 25]]


@pytest.fixture
def compilations(monkeypatch):
    made, compile_network = [], _session.compile_network

    def counting(*arguments, **keywords):
        made.append(keywords["input_shapes"])
        return compile_network(*arguments, **keywords)

    monkeypatch.setattr(_session, "compile_network", counting)
    monkeypatch.setattr("tinykernels._engine.runtime.cache.MAX_SHARED_ENTRIES", 0)
    return made


def test_shapes_that_were_seen_compile_nothing(resizable_model, compilations, monkeypatch):
    runners = [it.get_signature_runner() for it in both(resizable_model)]

    def run(*sizes):
        compilations.clear()
        batches = [np.arange(3 * rows, dtype=f32).reshape(rows, 3) for rows in sizes]
        assert_alike(*runners, lambda runner: [runner(x=x) for x in batches])
        return len(compilations)

    assert run(1, 5, 1, 5, 2, 5, 1) == 3
    assert run(*range(10, 10 + MAX_CACHED_SHAPES), 10, 1) == MAX_CACHED_SHAPES + 1
    monkeypatch.setattr(_session, "MAX_CACHED_BYTES", 0)
    assert run(3, 4, 3, 4, 6, 3) == 4


def test_a_resize_keeps_resources_and_resets_variable_tensors():
    x, y = (tensor((1, 2), f32, shape_signature=(-1, 2)) for _ in range(2))
    handle, old, new = resource(), tensor(2, f32), tensor(2, f32)
    counting = [
        node("VAR_HANDLE", [], handle, container="", shared_name="count"),
        node("READ_VARIABLE", handle, old),
        node("ADD", [old, constant([1.0, 2.0])], new),
        node("ASSIGN_VARIABLE", [handle, new], []),
        node("ADD", [x, new], y),
    ]
    start = node("CALL_ONCE", [], [], init_subgraph_index=1)
    model = network(graph([start, *counting], x, y), initializer({"count": constant([5.0, 7.0])}))

    def step(it, shape):
        it.resize_tensor_input(it.get_input_details()[0]["index"], shape)
        it.allocate_tensors()
        return call(it, np.ones(shape, f32))

    interpreters = both(model_content=to_bytes(model))
    assert_alike(*interpreters, lambda it: [step(it, (rows, 2)) for rows in (1, 3, 3, 1, 3)])

    it = ours.Interpreter(model_content=to_bytes(random_float(Rng("variable"))))
    port = it.get_input_details()[0]
    first = step(it, port["shape"])
    assert not np.array_equal(step(it, port["shape"]), first)
    it.resize_tensor_input(port["index"], port["shape"] + 1)
    assert_same(step(it, port["shape"]), first)


@pytest.mark.parametrize("first_asked", [0, 7])
def test_inner_tensors_of_a_stream(streaming_model, frames, compilations, first_asked):
    answer = oracle.run(streaming_model.read_bytes(), frames, tensors=True)
    it = ours.Interpreter(streaming_model)
    it.allocate_tensors()
    past, window = (int(it._get_op_details(op)["outputs"][0]) for op in (2, 3))
    for step, x in enumerate(frames):
        assert_same(call(it, x), answer.outputs[step][0])
        it.tensor(0)()[...] = 0  # the tensors are still those of the last call
        for index in [window] * (step >= first_asked) + [past] * (step >= 9):
            assert_same(it.get_tensor(index), answer.tensors[step][index])
    assert len(compilations) == 3
    with pytest.raises(ValueError, match="never holds numbers"):
        it.get_tensor(int(it._get_op_details(1)["outputs"][0]))


def test_inner_tensors_of_steps_that_are_fused(compilations):
    rng, x = Rng("fused"), tensor((1, 8), i8, 0.1, 3, shape_signature=(-1, 8))
    tensors = [like(x) for _ in range(7)]
    ops = ["RELU", "LEAKY_RELU", "RELU6", "ABS", "HARD_SWISH", "RELU"]
    nodes = [node("FULLY_CONNECTED", [x, constant(rng.array((8, 8), i8), 0.004), None], tensors[0])]
    nodes += [node(op, a, b) for op, a, b in zip(ops, tensors, tensors[1:], strict=False)]
    model, rows = to_bytes(nodes), rng.array((3, 1, 8), i8)
    expected = oracle.run(model, rows, tensors=True).tensors
    it = ours.Interpreter(model_content=model)
    inner = [int(op["outputs"][0]) for op in it._get_ops_details()]
    for count in 1, 3:
        it.resize_tensor_input(0, [count, 8])
        it.allocate_tensors()
        call(it, rows[:count, 0])
        for index in inner:
            wanted = np.concatenate([step[index] for step in expected[:count]])
            assert_same(it.get_tensor(index), wanted)
    assert len(compilations) == 6


def test_inner_tensors_of_another_signature(sharing_model):
    assert_alike(
        *both(sharing_model),
        lambda it: [it.get_signature_runner(key)(x=f32([2, 3])) for key in ("set", "add", "add")],
        lambda it: [it.get_tensor(index, 1) for index in (0, 2, 3)],
    )
