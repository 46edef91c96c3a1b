"""The whole of c_api.h, against TensorFlow Lite's own library where that defines the answer."""

import ctypes
import gc
import itertools
import threading

import numpy as np
import pytest

from cases.svdf import random_float
from support import Rng, constant, f32, network, node, oracle, tensor, to_bytes
from support.c_api import INT, INTS, POINTER, PROTOTYPES, SIZE, TEXT, Api, Quantization
from support.side_by_side import assert_alike
from tinykernels._engine.graph import Network
from tinykernels._engine.runtime.cache import forget_all
from tinykernels.compat import tflite_c
from tinykernels.compat._entries import Entry

CANCELLED = 8


@pytest.fixture
def api():
    return Api(tflite_c.library_path())


@pytest.fixture
def both(api):
    bundled = pytest.importorskip("pymicro_wakeword.microwakeword")._MODULE_LIB_DIR
    return api, Api(str(next(bundled.glob("*tensorflowlite_c.*"))))


class TensorFields(ctypes.Structure):
    _fields_ = (
        ("type", INT),
        ("data", POINTER),
        ("dims", INTS),
        ("params", Quantization),
        ("allocation_type", INT),
        ("bytes", SIZE),
        ("allocation", POINTER),
        ("name", TEXT),
        ("delegate", POINTER),
        ("buffer_handle", INT),
        ("data_is_stale", ctypes.c_bool),
        ("is_variable", ctypes.c_bool),
        ("quantization_type", INT),
        ("quantization", ctypes.POINTER(INTS)),
        ("sparsity", POINTER),
        ("dims_signature", INTS),
    )


def fields_of(tensor):
    def listed(array):
        return array[1 : 1 + array[0]] if array else []

    t = TensorFields.from_address(tensor)
    affine = [listed(t.quantization[i]) for i in (0, 1)] if t.quantization_type else None
    return t.type, listed(t.dims), t.bytes, t.name, t.is_variable, affine, listed(t.dims_signature)


def test_null_crashes_nothing(api):
    assert len(PROTOTYPES) == 51
    for name, (result, *arguments) in PROTOTYPES.items():
        found = getattr(api, name)(*(None if a in (POINTER, TEXT) else 0 for a in arguments))
        if arguments and result in (POINTER, TEXT, INTS, SIZE):
            assert not found, name
        elif any(verb in name for verb in ("Allocate", "Invoke", "Cancel", "Resize", "Buffer")):
            assert found == 1, name


@pytest.mark.parametrize("model", ["streaming_model", "crossed_model"])
def test_counts_names_and_tensors(both, model, request):
    content = request.getfixturevalue(model).read_bytes()
    for each in both:
        options = each.InterpreterOptionsCreate()
        each.InterpreterOptionsSetNumThreads(options, 2)
        copy, model = each.InterpreterOptionsCopy(options), each.ModelCreate(content, len(content))
        each.InterpreterOptionsDelete(options)
        each.interpreter = each.InterpreterCreate(model, copy)
        each.InterpreterOptionsDelete(copy), each.ModelDelete(model)

    def indices(c, side):
        count = getattr(c, f"InterpreterGet{side}TensorCount")(c.interpreter)
        return getattr(c, f"Interpreter{side}TensorIndices")(c.interpreter)[:count]

    def tensors(c):
        found = [c.InterpreterGetTensor(c.interpreter, index) for index in (0, 2, 3, 4, 5)]
        return [(c.describe(t), c.TensorName(t), fields_of(t)) for t in found]

    assert_alike(
        *both,
        lambda c: (c.Version(), c.ExtensionApisVersion(), c.SchemaVersion()),
        lambda c: (indices(c, "Input"), indices(c, "Output")),
        lambda c: c.InterpreterGetSignatureCount(c.interpreter),
        lambda c: [c.InterpreterGetSignatureKey(c.interpreter, i) for i in (-1, 0, 1)],
        lambda c: [c.InterpreterGetTensor(c.interpreter, i) for i in (-1, 9999)],
        lambda c: c.TensorData(c.InterpreterGetInputTensor(c.interpreter, 0)),
        lambda c: c.InterpreterCancel(c.interpreter),
        lambda c: [c.ModelCreate(content, size) for size in (0, 7, 200)],
        tensors,
        lambda c: c.InterpreterAllocateTensors(c.interpreter),
        tensors,
        lambda c: c.InterpreterDelete(c.interpreter),
    )


def test_a_signature_runner(both, crossed_model):
    for each in both:
        each.open(crossed_model)
        each.runner = each.InterpreterGetSignatureRunner(each.interpreter, b"crossed")
    x = np.arange(6, dtype=f32).reshape(2, 3)

    def resize(c, name, *shape):
        dims = (INT * len(shape))(*shape)
        return c.SignatureRunnerResizeInputTensor(c.runner, name, dims, len(shape))

    def run(c):
        for name, factor in (b"k", 3), (b"m", 1), (b"z", -1):
            assert c.write(c.SignatureRunnerGetInputTensor(c.runner, name), x * factor) == 0
        assert c.SignatureRunnerInvoke(c.runner) == 0
        found = [c.SignatureRunnerGetOutputTensor(c.runner, n) for n in (b"real", b"steps")]
        assert found[0] == c.output
        return [(c.describe(t), c.read(t)) for t in found]

    assert_alike(
        *both,
        lambda c: c.InterpreterGetSignatureRunner(c.interpreter, b"other"),
        lambda c: c.SignatureRunnerGetInputCount(c.runner),
        lambda c: c.SignatureRunnerGetOutputCount(c.runner),
        lambda c: [c.SignatureRunnerGetInputName(c.runner, i) for i in range(-1, 4)],
        lambda c: [c.SignatureRunnerGetOutputName(c.runner, i) for i in range(-1, 3)],
        lambda c: c.SignatureRunnerGetInputTensor(c.runner, b"real"),
        lambda c: c.SignatureRunnerGetOutputTensor(c.runner, b"k"),
        lambda c: [resize(c, b"k", 1, 4), resize(c, b"k", 3), resize(c, b"real", 2, 3)],
        lambda c: [resize(c, name, 2, 3) for name in (b"k", b"m", b"z")],
        lambda c: c.SignatureRunnerInvoke(c.runner),
        lambda c: c.SignatureRunnerAllocateTensors(c.runner),
    )
    assert run(both[0]) == run(both[1])
    for each in both:
        each.SignatureRunnerDelete(each.runner), each.InterpreterDelete(each.interpreter)


def test_signatures_share_variables(both, sharing_model):
    def run(c, key):
        runner = c.InterpreterGetSignatureRunner(c.interpreter, key)
        assert c.SignatureRunnerAllocateTensors(runner) == 0
        assert c.write(c.SignatureRunnerGetInputTensor(runner, b"x"), f32([2, 3])) == 0
        assert c.SignatureRunnerInvoke(runner) == 0
        y = c.read(c.SignatureRunnerGetOutputTensor(runner, b"y"))
        c.SignatureRunnerDelete(runner)
        return y

    found = []
    for each in both:
        each.open(sharing_model)
        found.append([run(each, key) for key in (b"set", b"add", b"times", b"add", b"set")])
    assert found[0] == found[1]


def test_pointers_stay_valid_when_inner_tensors_are_read(api, streaming_model, frames):
    answer = oracle.run(streaming_model.read_bytes(), frames, tensors=True)
    api.open(streaming_model)
    assert api.InterpreterAllocateTensors(api.interpreter) == 0
    source, target, inner = api.TensorData(api.input), api.TensorData(api.output), {}
    for step, x in enumerate(frames):
        ctypes.memmove(source, x.ctypes.data, x.nbytes)
        assert api.InterpreterInvoke(api.interpreter) == 0
        if step in (2, 3):
            inner[step] = api.TensorData(api.InterpreterGetTensor(api.interpreter, step))
        assert ctypes.string_at(target, 4) == answer.outputs[step][0].tobytes()
        for index, address in inner.items():
            expected = answer.tensors[step][index].tobytes()
            assert ctypes.string_at(address, len(expected)) == expected
    weights = api.InterpreterGetTensor(api.interpreter, 4)
    stored = Rng("streaming").array((4, 16), np.int8, -9, 9)
    assert api.read(weights) == stored.tobytes()
    assert api.write(weights, stored) == 1
    assert not api.TensorData(api.InterpreterGetTensor(api.interpreter, 1))  # a resource


def test_a_variable_tensor_can_be_read_and_written(api, tmp_path):
    rng = Rng("variable")
    model = network(random_float(rng))
    (tmp_path / "svdf").write_bytes(to_bytes(model))
    api.open(tmp_path / "svdf")
    frames = rng.array((6, *api.describe(api.input)[0]), f32)
    answer = oracle.run(model, frames, tensors=True)
    index = next(i for i, t in enumerate(model.graphs[0].tensors) if t.is_variable)
    state = api.InterpreterGetTensor(api.interpreter, index)
    assert api.InterpreterAllocateTensors(api.interpreter) == 0
    assert api.write(state, answer.tensors[2][index]) == 0
    for step in 3, 4, 5:
        assert api.call(frames[step]).tobytes() == answer.outputs[step][0].tobytes()
        assert api.read(state) == answer.tensors[step][index].tobytes()


def test_error_reporters_get_the_cause(api, c_library, tmp_path, caplog):
    library = c_library(
        """
        #include <stdarg.h>
        #include <stdio.h>
        void report(void *text, const char *format, va_list list) {
          vsnprintf(text, 500, format, list);
        }
        """
    )
    text, report = ctypes.create_string_buffer(500), ctypes.CDLL(library).report
    assert not api.ModelCreateFromFileWithErrorReporter(b"100%s\xff", report, text)
    assert b"100%s" in text.value
    assert not api.ModelCreateWithErrorReporter(b"x" * 99, SIZE(-1), report, text)
    assert b"size is impossible" in text.value

    options = api.InterpreterOptionsCreate()
    api.InterpreterOptionsSetErrorReporter(options, report, text)
    api.InterpreterOptionsAddOperator(options, text)
    (tmp_path / "odd").write_bytes(to_bytes(node("Odd%n", tensor(1, f32), tensor(1, f32))))
    api.open(tmp_path / "odd", options)
    assert api.InterpreterAllocateTensors(api.interpreter) == 1
    assert b"unsupported ops: Odd%n" in text.value
    assert api.write(api.input, f32([1])) == 1
    assert text.value == b"TfLiteTensorCopyFromBuffer: the tensor is not allocated"

    api.InterpreterOptionsAddDelegate(options, text)
    content = (tmp_path / "odd").read_bytes()
    assert not api.InterpreterCreate(api.ModelCreate(content, len(content)), options)
    assert b"delegate" in text.value
    assert not caplog.text


def test_only_a_call_in_flight_is_cancelled(api, tmp_path):
    options = api.InterpreterOptionsCreate()
    assert api.InterpreterOptionsEnableCancellation(options, True) == 0
    weights, layers = constant(np.eye(512, dtype=f32)), [tensor((1, 512), f32) for _ in range(13)]
    pairs = itertools.pairwise(layers)
    nodes = [node("FULLY_CONNECTED", [x, weights, None], y) for x, y in pairs]
    (tmp_path / "long").write_bytes(to_bytes(nodes))
    api.open(tmp_path / "long", options)
    assert api.InterpreterAllocateTensors(api.interpreter) == 0
    assert api.InterpreterCancel(api.interpreter) == 0
    assert api.InterpreterInvoke(api.interpreter) == 0

    assert api.resize(16384, 512) == api.InterpreterAllocateTensors(api.interpreter) == 0
    statuses = []
    caller = threading.Thread(
        target=lambda: statuses.append(api.InterpreterInvoke(api.interpreter))
    )
    caller.start()
    while caller.is_alive():
        assert api.InterpreterCancel(api.interpreter) == 0
        caller.join(0.005)
    assert statuses == [CANCELLED]
    api.InterpreterDelete(api.interpreter)


def test_deleting_frees_everything(api, crossed_model):
    def living():
        forget_all()
        gc.collect()
        return sum(isinstance(each, Network | Entry) for each in gc.get_objects())

    before = living()
    api.open(crossed_model)
    runner = api.InterpreterGetSignatureRunner(api.interpreter, None)
    assert api.SignatureRunnerAllocateTensors(runner) == 0
    assert api.TensorData(api.InterpreterGetTensor(api.interpreter, 3))
    assert living() > before
    api.SignatureRunnerDelete(runner), api.InterpreterDelete(api.interpreter)
    assert living() == before
