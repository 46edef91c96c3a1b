"""tk.SVDF, and the SVDF nodes that a model may not hold."""

import copy
import pickle

import numpy as np
import pytest

import tinykernels as tk
from cases.svdf import svdf
from support import (
    Rng,
    assert_both_refuse,
    assert_same,
    f16,
    f32,
    i8,
    i16,
    i32,
    like,
    oracle,
    tensor,
)
from tinykernels._engine import settings
from tinykernels._engine.program.declarations import compute

ACTIVATIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "relu_n1_to_1": lambda x: np.clip(x, -1, 1),
    "sign_bit": lambda x: np.signbit(x).astype(f32),
}
QUANTIZATION = {
    "input": (0.02, -3),
    "weights_feature": 0.01,
    "weights_time": 0.004,
    "state": (0.07, 5),
    "output": (0.06, 7),
}
INPUTS, UNITS, RANK, MEMORY = 7, 19, 2, 5


@pytest.fixture(params=tk.available_isas())
def each_isa(request):
    with settings.override(isa=request.param):
        yield


def weights(dtype, rng=None):
    """`dtype` is that of the state."""
    rng, filters = rng or Rng(), UNITS * RANK
    if dtype in (f16, f32):
        shapes = (filters, INPUTS), (filters, MEMORY), UNITS
        return [rng.array(shape, dtype, -1, 1) for shape in shapes]
    time = rng.array((filters, MEMORY), dtype, -120, 120)
    return [rng.array((filters, INPUTS), i8), time, rng.array(UNITS, i32, -9999, 9999)]


def kernel(dtype, **options):
    quantization = QUANTIZATION if dtype in (i8, i16) else None
    return tk.SVDF(*weights(dtype), rank=RANK, quantization=quantization, **options)


def frames(dtype, count=9, batch=(2,)):
    return Rng(1).array((count, *batch, INPUTS), i8 if dtype is i16 else dtype)


def nnapi(feature, time, bias, x, state, activation=None):
    """One call of NNAPI's SVDF: float32 sums in order, narrowed to the input's type at the end."""
    dtype, shape = x.dtype, state.shape
    feature, time, bias, x, state = (a.astype(f32) for a in (feature, time, bias, x, state))
    state = state.reshape(len(x), *time.shape)
    state[..., -1] = np.cumsum(feature * x[:, None], axis=-1)[..., -1]
    responses = np.cumsum(time * state, axis=-1)[..., -1].reshape(len(x), len(bias), -1)
    y = sum(np.moveaxis(responses, -1, 0), bias)
    state = np.concatenate([state[..., 1:], np.zeros_like(state[..., :1])], axis=-1)
    return ACTIVATIONS[activation](y).astype(dtype), state.astype(dtype).reshape(shape)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("dtype", [f32, f16])
def test_floats_follow_nnapi(each_isa, dtype, activation):
    k, expected = kernel(dtype, activation=activation), []
    state = np.zeros((2, UNITS * RANK * MEMORY), dtype)
    for x in frames(dtype):
        y, state = nnapi(*weights(dtype), x, state, activation)
        assert_same(k(x), y)
        assert_same(k.get_nnapi_state(), state)
        expected.append(y)
    assert_same(kernel(dtype, activation=activation).run(frames(dtype)), np.stack(expected))


@pytest.mark.parametrize(
    ("activation", "function"), [("tanh", np.tanh), ("sigmoid", lambda x: 1 / (1 + np.exp(-x)))]
)
def test_activations_from_libm(each_isa, activation, function):
    sums = kernel(f32).run(frames(f32)).astype(np.float64)
    actual = kernel(f32, activation=activation).run(frames(f32))
    np.testing.assert_array_max_ulp(actual, function(sums).astype(f32), 4)


@pytest.mark.parametrize("dtype", [i8, i16])
def test_integers_equal_tflm(dtype):
    scales = 0.02, 0.01, 0.004, 0.07, 0.06
    layer = svdf(*weights(dtype), rank=RANK, batch=2, scales=scales, zeros=(-3, 5, 7))
    expected = np.stack([y for (y,) in oracle.run([layer], frames(dtype)).outputs])
    assert len(np.unique(expected)) > 50
    assert_same(kernel(dtype).run(frames(dtype)), expected)


def test_the_state_zero_point_wraps(each_isa):
    quantization = dict.fromkeys(QUANTIZATION, 1) | {"state": (1, 10)}
    k = tk.SVDF(i8([[1]]), i8([[1]]), quantization=quantization)
    assert k.run(i8([[100], [117], [118], [127]])).ravel().tolist() == [100, 117, -128, -128]


def test_half_conversions_equal_numpy():
    halves = np.arange(1 << 16, dtype=np.uint16).view(f16)
    widened = np.empty(halves.size, f32)
    compute("half_cast_f32", input=halves, output=widened, count=halves.size)
    with np.errstate(all="ignore"):
        assert_same(widened, halves.astype(f32))
        exact = np.append(widened[:0x7C00], f32(65536))
        ties = (exact[:-1] + exact[1:]) / 2
        near = [exact, ties, np.nextafter(ties, f32(0)), np.nextafter(ties, f32(np.inf))]
        values = np.concatenate([*near, f32([1e-40, 1e-9, 1e9, np.inf, np.nan])])
        values = np.concatenate([values, -values])
        narrowed = np.empty(values.size, f16)
        compute("half_cast_f16", input=values, output=narrowed, count=values.size)
        assert_same(narrowed, values.astype(f16))


@pytest.mark.parametrize("dtype", [f32, f16, i8, i16])
class TestEachForm:
    def test_state_travels(self, each_isa, dtype):
        x, k = frames(dtype), kernel(dtype)
        expected = kernel(dtype).run(x)
        k.run(x[:4])
        by_bytes, by_nnapi = kernel(dtype), kernel(dtype)
        by_bytes.set_state(k.get_state())
        by_nnapi.set_nnapi_state(k.get_nnapi_state())
        for other in by_bytes, by_nnapi, copy.deepcopy(k), pickle.loads(pickle.dumps(k)):
            assert_same(other.run(x[4:]), expected[4:])
        assert_same(k.run_many([x, x[:2]])[0], expected)
        k.reset()
        assert_same(k.run(x), expected)

    def test_saved_state_is_the_same_on_every_isa(self, dtype):
        states = set()
        for isa in tk.available_isas():
            with settings.override(isa=isa):
                k = kernel(dtype)
                k.run(frames(dtype))
                states.add(k.get_state())
        assert len(states) == 1

    def test_a_new_kernel_has_the_state_that_calls_start_from(self, each_isa, dtype):
        x, k = frames(dtype, batch=()), kernel(dtype)
        k.set_nnapi_state(kernel(dtype).get_nnapi_state())
        assert_same(k.run(x), kernel(dtype).run(x))

    def test_batches_are_separate_streams(self, each_isa, dtype):
        x, k = frames(dtype), kernel(dtype)
        expected = kernel(dtype).run(x)
        assert_same(k.run(x[:3, 1]), expected[:3, 1])
        assert_same(k.run(x[3:, 1:]), expected[3:, 1:])

    def test_no_bias_is_zero(self, each_isa, dtype):
        feature, time, bias = weights(dtype)
        options = {"rank": RANK, "quantization": QUANTIZATION if dtype in (i8, i16) else None}
        expected = tk.SVDF(feature, time, 0 * bias, **options).run(frames(dtype))
        assert_same(tk.SVDF(feature, time, **options).run(frames(dtype)), expected)

    def test_an_empty_batch(self, dtype):
        k = kernel(dtype)
        assert k.run(frames(dtype, batch=(0,))).shape == (9, 0, UNITS)
        assert k.get_nnapi_state().shape == (0, UNITS * RANK * MEMORY)


def test_weights_are_copied():
    arrays = weights(f32)
    k = tk.SVDF(*arrays, rank=RANK)
    for array in arrays:
        array[...] = 0
    assert_same(k.run(frames(f32)), kernel(f32).run(frames(f32)))


def test_bad_calls_leave_the_state():
    k = kernel(f32)
    k.run(frames(f32))
    before = k.get_state()
    with pytest.raises(TypeError, match=r"float32.*float64"):
        k(np.zeros((2, INPUTS)))
    with pytest.raises(ValueError, match=r"\[2, 7\].*\[3, 7\]"):
        k(np.zeros((3, INPUTS), f32))
    with pytest.raises(ValueError, match=r"\[batch, 190\], found \[2, 5\]"):
        k.set_nnapi_state(np.zeros((2, 5), f32))
    with pytest.raises(TypeError, match="must be float32, found float16"):
        k.set_nnapi_state(np.zeros((2, 190), f16))
    with pytest.raises(ValueError, match="SVDF"):
        k.set_state(kernel(f32, activation="relu").get_state())
    assert k.get_state() == before


@pytest.mark.parametrize(
    ("dtype", "changes", "error", "message"),
    [
        (f32, {"rank": 0}, ValueError, "rank must be at least 1"),
        (f32, {"rank": 3}, ValueError, "must divide the 38 filters"),
        (f32, {"rank": 1.5}, TypeError, "rank must be an integer"),
        (f32, {"rank": 1}, ValueError, r"expected shape \[38\], found 'bias'"),
        (f32, {"activation": "gelu"}, ValueError, "activation must be one of"),
        (f32, {"weights_feature": np.zeros((38, 7))}, TypeError, "found float64"),
        (f32, {"weights_feature": np.zeros(7, f32)}, ValueError, r"\[filters, inputs\]"),
        (f32, {"weights_time": np.zeros((38, 5), f16)}, TypeError, "must be float32"),
        (f32, {"weights_time": np.zeros((38, 0), f32)}, ValueError, "memory of 1 or more"),
        (f32, {"weights_time": np.zeros((5, 38), f32)}, ValueError, r"\[38, memory\]"),
        (f32, {"quantization": QUANTIZATION}, ValueError, "is for int8"),
        (i16, {"bias": np.zeros(19, f32)}, TypeError, "bias must be int32"),
        (i16, {"activation": "relu"}, ValueError, "applies no activation"),
        (i16, {"quantization": None}, ValueError, "'input', 'weights_feature'"),
        (i16, {"quantization": (0.1, 0)}, TypeError, "a mapping"),
        (i16, {"quantization": {"input": 1}}, ValueError, r"the keys \['input'\]"),
        (i16, {"quantization": QUANTIZATION | {"state": "x"}}, TypeError, "must be a scale"),
        (i16, {"quantization": QUANTIZATION | {"state": 1e99}}, ValueError, "positive float32"),
        (i16, {"quantization": QUANTIZATION | {"output": (1, 128)}}, ValueError, "128, outside"),
        (i16, {"quantization": QUANTIZATION | {"weights_time": (1, 2)}}, ValueError, "must be 0"),
    ],
)
def test_bad_parameters(dtype, changes, error, message):
    arguments = dict(zip(("weights_feature", "weights_time", "bias"), weights(dtype), strict=True))
    arguments |= {"rank": RANK, "quantization": QUANTIZATION if dtype is i16 else None}
    with pytest.raises(error, match=message):
        tk.SVDF(**arguments | changes)


@pytest.mark.parametrize(
    ("index", "replacement", "message"),
    [
        (0, lambda x: tensor(x.shape, f32), "hybrid"),
        (0, lambda x: like(x, (1, INPUTS + 1)), "expected 7 values"),
        (3, lambda bias: tensor(bias.shape, i32, 2.0), "the state's scale times"),
        (4, like, "must be a variable"),
    ],
)
def test_models_that_tflm_refuses(index, replacement, message):
    layer = svdf(*weights(i16), rank=RANK, scales=[1] * 5)
    layer.inputs[index] = replacement(layer.inputs[index])
    assert_both_refuse([layer], message)
