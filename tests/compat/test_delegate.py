import logging

import numpy as np
import pytest

import tinykernels as tk
from cases.pooling import pool
from cases.svdf import random_float, random_integer
from support import Rng, assert_same, constant, f32, i8, i16, like, node, oracle, tensor, to_bytes
from support.corpus import read_wav
from support.registry import families, groups
from tinykernels._engine.tflite import read
from tinykernels.compat import delegate

litert = pytest.importorskip("ai_edge_litert.interpreter")


class Delegated:
    """Stock LiteRT with our delegate."""

    def __init__(self, model):
        self.delegate = litert.load_delegate(delegate.library_path())
        self.interpreter = litert.Interpreter(
            model_content=to_bytes(model), experimental_delegates=[self.delegate]
        )
        self.interpreter.allocate_tensors()

    def __call__(self, *inputs):
        for details, x in zip(self.interpreter.get_input_details(), inputs, strict=True):
            self.interpreter.set_tensor(details["index"], x)
        self.interpreter.invoke()
        outputs = self.interpreter.get_output_details()
        return [np.asarray(self.interpreter.get_tensor(details["index"])) for details in outputs]

    @property
    def claimed(self):
        return sum(op["op_name"] == "DELEGATE" for op in self.interpreter._get_ops_details())


def delay(x, length):
    return node("SignalDelay", x, like(x), delay_length=length)


def test_every_signal_op_gives_tflms_bytes():
    seen = set()
    for group in (group for family in families() for group in groups(family)):
        if not any(word in group.family for word in ("signal", "streams")):
            continue
        case = group.case(0)
        ops = {node.op for node in read(case.model).graphs[0].nodes}
        if not all(op.startswith("Signal") for op in ops):
            continue
        seen |= ops
        model, answer = Delegated(case.model), oracle.run(case.model, case.inputs)
        for inputs, expected, status in zip(case.inputs, *answer[:2], strict=True):
            if case.mask:
                case.mask(expected, status)
            assert_same(model(*inputs), expected, group.id)
    assert len(seen) == 14


def test_the_audio_preprocessor(corpus):
    content = (corpus / "models/tflm/audio_preprocessor_int8.tflite").read_bytes()
    samples = read_wav(corpus / "data/tflm/yes_1000ms.wav")
    frames = [samples[None, at : at + 480] for at in range(0, 15520, 320)]
    expected, model = oracle.run(content, frames).outputs, Delegated(content)
    for _ in range(2):
        assert_same([model(frame)[0] for frame in frames], [y for (y,) in expected])
        delegate.reset(model.delegate)


@pytest.mark.parametrize("dtype", [f32, i8, i16])
@pytest.mark.parametrize("op", ["AVERAGE_POOL_2D", "MAX_POOL_2D", "SVDF"])
def test_builtins_get_tflms_arithmetic(op, dtype):
    for seed in range(5):
        rng = Rng(f"{op}{seed}")
        if op == "SVDF":
            content = to_bytes(random_float(rng) if dtype is f32 else random_integer(rng, dtype))
        else:
            content = to_bytes(pool(rng, op, dtype))
        (port,) = tk.Model(content).inputs
        frames = rng.array((5, *port.shape), port.dtype)
        model, expected = Delegated(content), oracle.run(content, frames).outputs
        assert model.claimed == 1
        for _ in range(2):
            assert_same([model(x)[0] for x in frames], [y for (y,) in expected])
            model.interpreter.reset_all_variables()


@pytest.mark.parametrize(("op", "reduce"), [("MaxPool3D", np.max), ("AveragePool3D", np.mean)])
def test_roll_and_3d_pooling_among_litert_nodes(op, reduce):
    x = tensor((1, 4, 4, 6, 3), f32)
    rolled, negated, y = like(x), like(x), like(x, (1, 2, 2, 3, 3))
    window = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1]}
    model = Delegated(
        [
            node("Roll", [x, constant([1, -2]), constant([1, 3])], rolled),
            node("NEG", rolled, negated),
            node(op, negated, y, data_format="NDHWC", padding="VALID", **window),
        ]
    )
    values = Rng().array(x.shape, i8).astype(f32)
    cells = -np.roll(values, (1, -2), (1, 3)).reshape(1, 2, 2, 2, 2, 3, 2, 3)
    np.testing.assert_array_equal(model(values)[0], reduce(cells, axis=(2, 4, 6)), strict=True)


def test_inputs_can_be_resized():
    first = delay(tensor(2, i16), 1)
    model = Delegated([first, delay(first.outputs[0], 2)])
    assert [model(i16(x))[0].tolist() for x in ([1, 2], [3, 4])] == [[0, 0], [0, 1]]
    model.interpreter.resize_tensor_input(0, [2, 4])
    model.interpreter.allocate_tensors()
    assert model(i16([[1, 2, 3, 4], [5, 6, 7, 8]]))[0].tolist() == [[0, 0, 0, 1], [0, 0, 0, 5]]

    model.interpreter.resize_tensor_input(0, [])
    with pytest.raises(RuntimeError, match=r"tinykernels: .*at least one axis"):
        model.interpreter.allocate_tensors()


def test_reset_reaches_only_its_own_delegate():
    first, second = (Delegated(delay(tensor(2, i16), 2)) for _ in range(2))
    first(i16([1, 2])), second(i16([1, 2]))
    delegate.reset(first.delegate)
    assert [model(i16([3, 4]))[0].tolist() for model in (first, second)] == [[0, 0], [1, 2]]
    with pytest.raises(TypeError, match="load_delegate"):
        delegate.reset(first.interpreter)


def test_unsupported_nodes_are_left_to_litert(caplog):
    x = tensor((1, 2, 2, 1), np.uint8, 1.0)
    sizes = {"stride_h": 1, "stride_w": 1, "filter_height": 2, "filter_width": 2}
    model = Delegated(node("MAX_POOL_2D", x, like(x, (1, 1, 1, 1)), padding=1, **sizes))
    assert model(np.uint8([1, 200, 3, 4]).reshape(x.shape))[0].item() == 200

    with caplog.at_level(logging.WARNING), pytest.raises(RuntimeError, match="SignalDelay"):
        Delegated(delay(tensor(2, i16), -1))
    assert "delay_length must be at least 0" in caplog.text


def test_a_run_time_failure_is_an_error():
    x = tensor(3, f32)
    model = Delegated(node("Roll", [x, constant([1]), tensor(1, np.int32)], like(x)))
    with pytest.raises(RuntimeError, match=r"tinykernels: .*axis"):
        model(f32([1, 2, 3]), np.int32([5]))
    assert model(f32([1, 2, 3]), np.int32([0]))[0].tolist() == [3, 1, 2]


def test_options_are_refused():
    with pytest.raises(ValueError, match="takes no options"):
        litert.load_delegate(delegate.library_path(), {"threads": 2})
