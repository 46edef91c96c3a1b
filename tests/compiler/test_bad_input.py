"""What the fuzzer has found, one test for each kind."""

import numpy as np
import pytest

import tinykernels as tk
from support import (
    RELU6,
    VALID,
    Rng,
    assert_parity,
    assert_same,
    constant,
    f32,
    graph,
    i8,
    i16,
    like,
    node,
    resource,
    tensor,
    to_bytes,
    u32,
    u64,
    variable,
)
from tinykernels._engine.runtime.stateful import program_of
from tinykernels._engine.settings import override

WINDOW = {"padding": VALID, "stride_h": 1, "stride_w": 1}


@pytest.fixture(params=tk.available_isas())
def _isa(request):
    with override(isa=request.param):
        yield


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
@pytest.mark.parametrize("shift", [32, 33, 35])
def test_a_shift_beyond_31_wraps_its_count_as_in_tflm(op, shift):
    rng, channels = Rng(op), 20
    shape, options = {
        "CONV_2D": ((channels, 1, 1, channels), WINDOW),
        "DEPTHWISE_CONV_2D": ((1, 1, 1, channels), WINDOW | {"depth_multiplier": 1}),
        "FULLY_CONNECTED": ((channels, channels), {"keep_num_dims": True}),
    }[op]
    x = tensor((1, 2, 3, channels), i8, 1.0)
    weights, bias = constant(rng.array(shape, i8, -2, 2), 1.0), constant([1] * channels, 1.0)
    layer = node(op, [x, weights, bias], tensor(x.shape, i8, 1.5 / (1 << shift)), **options)
    outputs = assert_parity(layer, lambda: rng.array(x.shape, i8, -3, 3))
    assert len(np.unique(outputs)) > 4


@pytest.mark.usefixtures("_isa")
def test_a_filter_wider_than_its_image_gives_nothing():
    inputs = [tensor((1, 4, 4, 3), f32), constant(np.ones((8, 2, 9, 3), f32))]
    model = tk.Model(to_bytes(node("CONV_2D", inputs, tensor((1, 3, 0, 8), f32), **WINDOW)))
    assert model(np.ones((1, 4, 4, 3), f32)).shape == (1, 3, 0, 8)


def history(handle, zero_point=0):
    x, old, window, new = (tensor(length, i16, 0.5, zero_point) for length in (1, 2, 3, 2))
    nodes = [
        node("VAR_HANDLE", [], handle, shared_name="history"),
        node("READ_VARIABLE", handle, old),
        node("CONCATENATION", [old, x], window, axis=0),
        node("STRIDED_SLICE", [window, constant([1]), constant([3]), constant([1])], new),
        node("ASSIGN_VARIABLE", [handle, new], []),
    ]
    return graph(nodes, [x], [window])


@pytest.mark.parametrize("rewrites", [False, True])
def test_rewriting_a_history_hides_no_refusal(rewrites):
    late_handle, variable_handle = history(resource()), history(handle := resource())
    late_handle.nodes.append(late_handle.nodes.pop(0))
    handle.is_variable = True
    for model, message in (
        (late_handle, "read before anything writes it"),
        (variable_handle, "does not come from a VAR_HANDLE"),
        (history(resource(), zero_point=3), "must have zero point 0"),
    ):
        with override(rewrites=rewrites), pytest.raises(tk.ModelError, match=message):
            tk.Model(to_bytes(model))


@pytest.mark.usefixtures("_isa")
def test_svdf_refuses_int4_state():
    x, weights = tensor((1, 2), i8, 0.1), constant(np.ones((2, 2), i8), 0.1)
    state = variable((1, 4), i8, 0.1, special_type="int4")
    layer = node("SVDF", [x, weights, weights, None, state], like(x), rank=1)
    with pytest.raises(tk.ModelError, match="int4"):
        tk.Model(to_bytes(layer))


@pytest.mark.parametrize("op", ["SUB", "MINIMUM", "CONCATENATION", "BATCH_MATMUL"])
def test_only_weights_can_be_int4(op):
    """TFLM would read the packed bytes as int8, past their end."""
    x, packed = tensor((2, 2), i8, 0.1), constant(np.ones((2, 2), i8), 0.1, int4=True)
    with pytest.raises(tk.ModelError, match=r"int4.* has a type that this op does not take"):
        tk.Model(to_bytes(node(op, [x, packed], like(x))))


def test_an_activation_needs_a_zero_point_within_its_type():
    x, y = tensor((1, 2, 2, 1), i16, 0.1), tensor((1, 2, 2, 1), i16, 0.1, -(2**30))
    weights = constant(np.ones((1, 1, 1, 1), i8), 0.1)
    with pytest.raises(tk.ModelError, match="outside its type"):
        tk.Model(
            to_bytes(node("CONV_2D", [x, weights], y, fused_activation_function=RELU6, **WINDOW))
        )


def test_softmax_of_a_row_whose_sum_wraps_to_zero():
    x = tensor((1, 8192), i8, 0.1)
    layer = node("SOFTMAX", x, tensor(x.shape, i8, 2**-8, -128), beta=1.0)
    assert_same(assert_parity(layer, [np.zeros(x.shape, i8)]), [[np.full(x.shape, -128, i8)]])


def test_the_sign_bit_of_a_nan_is_the_same_on_every_isa():
    rng = Rng()
    weights = rng.array((24, 35), f32), rng.array((24, 6), f32)
    x = rng.array((20, 3, 35), f32, specials=True)
    results = []
    for isa in tk.available_isas():
        with override(isa=isa):
            results.append(tk.SVDF(*weights, activation="sign_bit").run(x))
    assert_same(results, [results[0]] * len(results))


def test_integers_beyond_every_float_are_out_of_range():
    huge, x = 10**400, np.zeros((1, 2, 2, 1), np.int8)
    with pytest.raises(ValueError, match="window_ms must be finite"):
        tk.Frontend(window_ms=huge)
    with pytest.raises(ValueError, match="positive float32"):
        tk.max_pool(x, 2, quantization=(huge, 0))
    with pytest.raises(ValueError, match="output_scale must be at most"):
        tk.signal.filter_bank_log(np.zeros(4, u32), huge, 3)
    scales = dict.fromkeys(("input", "weights_feature", "weights_time", "state", "output"), huge)
    with pytest.raises(ValueError, match="positive float32"):
        tk.SVDF(x[0, 0], x[0, 0], quantization=scales)


@pytest.mark.parametrize("parts", [(), None, ("1", {}, b"", {})])
def test_a_pickle_without_a_version_is_damaged(parts):
    with pytest.raises(ValueError, match="damaged"):
        tk.Delay.__new__(tk.Delay).__setstate__(parts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("channel", [0, 1])
def test_a_signalling_nan_as_a_scale_is_refused_without_a_warning(channel):
    x, weights = tensor((1, 1, 1, 2), i8, 1.0), constant(np.ones((2, 1, 1, 2), i8), [0.25, 0.75])
    content = to_bytes(node("CONV_2D", [x, weights], like(x), **WINDOW))
    scale = weights.quantization.scales[channel].tobytes()
    assert content.count(scale) == 1
    with pytest.raises(tk.ModelError, match="not finite"):
        tk.Model(content.replace(scale, u32(0x7F800001).tobytes()))


@pytest.mark.usefixtures("_isa")
def test_tables_are_checked_before_a_step_that_goes_row_by_row():
    """Its input is a variable, so a pass gathers it with the copy into that."""
    x, tables = variable(8, u32), [tensor(size, i16) for size in (8, 8, 3, 3, 3)]
    bank = node("SignalFilterBank", [x, *tables], tensor(2, u64), num_channels=2)
    model = tk.Model(to_bytes(graph([bank], [x, *tables])))
    kernels = [step.kernel for step in program_of(model).plan.steps]
    assert kernels.index("check_filter_bank") < kernels.index("filter_bank")
    ones, starts = np.ones(8, i16), i16([0, 2, 4])
    assert_same(model(u32(range(8)), ones, ones, starts, starts, i16([2, 2, 2])), u64([6, 14]))
    with pytest.raises(ValueError, match="outside the weight tables"):
        model(u32(range(8)), ones, ones, starts, -8000 * starts, i16([2, 2, 2]))


@pytest.mark.parametrize("dtype", [f32, i8])
def test_a_transposed_convolution_needs_weights(dtype):
    weights = constant(np.zeros((3, 1, 1, 0), dtype), 0.5 if dtype == i8 else None)
    inputs = [constant([1, 2, 2, 3]), weights, tensor((1, 2, 2, 0), f32)]
    content = to_bytes(node("TRANSPOSE_CONV", inputs, tensor((1, 2, 2, 3), f32), **WINDOW))
    with pytest.raises(tk.ModelError, match="are empty"):
        tk.Model(content, target="litert")


@pytest.mark.filterwarnings("error")
def test_a_signalling_nan_in_a_bias_gives_no_warning():
    bias, sums = constant(np.full(65, 0x7F800001, u32).view(f32)), tensor((1, 65), f32)
    inputs = [tensor((1, 1), f32), constant(np.ones((65, 1), f32)), bias]
    nodes = [node("FULLY_CONNECTED", inputs, sums), node("ADD", [sums, sums], like(sums))]
    assert np.isnan(tk.Model(to_bytes(nodes))(f32([[1]]))).all()


def test_a_delay_does_not_visit_streams_without_samples():
    x = tensor((1 << 29, 0), i16)
    model = tk.Model(to_bytes(node("SignalDelay", x, like(x), delay_length=0)))
    assert not program_of(model).plan.steps
    assert model(np.zeros(x.shape, i16)).shape == x.shape


def test_an_empty_depthwise_layer_is_judged_for_esphome():
    x, weights = tensor((1, 4, 4, 0), i8, 1), constant(np.ones((1, 3, 3, 8), i8), 1)
    layer = node(
        "DEPTHWISE_CONV_2D", [x, weights], tensor((1, 4, 4, 8), i8, 1), stride_w=1, stride_h=1
    )
    assert not tk.check(to_bytes(layer), board="esphome").ok
