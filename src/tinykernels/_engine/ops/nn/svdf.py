"""SVDF. Follows PrepareSvdf in tensorflow/lite/micro/kernels/svdf_common.cc."""

from __future__ import annotations

from ...graph import FLOAT16, FLOAT32, INT8, INT16, INT32, Tensor
from ...lowering import Op, Traits, Value, builtin, typed
from ...numerics.quantization import Activation, quantize_multiplier, scale_of, zero_point_of
from ._weights import refuse_hybrid
from .tuned.svdf import STATE, SvdfLayer, emit_tuned

_BIAS_SCALE_TOLERANCE = 1e-5


@builtin("SVDF", "tk.SVDF", traits=Traits(memory=lambda node: node.input_shape(2)[1] - 1))
def svdf(op: Op) -> None:
    # tk.SVDF also takes float16, the sigmoid, and an input without a batch axis.
    layer = _checked_layer(op)
    activation = op.activation
    if op.name == "SVDF" and activation > Activation.SIGN_BIT:
        activation = Activation.NONE
    is_integer = layer.x.dtype == INT8
    arithmetic = _requantization(op, layer) if is_integer else {"activation": activation}
    if emit_tuned(op, layer, arithmetic):
        return
    op.step(
        typed("svdf", layer.state.dtype),
        input=layer.x,
        weights_feature=layer.feature,
        weights_time=layer.time,
        bias=layer.bias,
        state=op.input(STATE),
        output=layer.y,
        calls=1,
        batches=layer.batches,
        inputs=layer.feature.shape[1],
        units=layer.y.shape[-1],
        rank=layer.rank,
        memory=layer.time.shape[1],
        macs=layer.batches * (layer.feature.size + layer.time.size),
        **arithmetic,
    )


def _checked_layer(op: Op) -> SvdfLayer:
    op.check_counts(5)
    is_ours = op.name == "tk.SVDF"
    x = op.input(0, FLOAT32, INT8, *[FLOAT16] * is_ours)
    feature = op.input(1)
    refuse_hybrid(op, x, feature)
    op.check_type(feature, x.dtype)
    time = op.input(2)
    op.check_type(time, *((INT16, INT8) if x.dtype == INT8 else (x.dtype,)))
    bias = op.optional_input(3, INT32 if x.dtype == INT8 else x.dtype)

    op.check_rank(x, 1 if is_ours else 2, 2)
    op.check_rank(feature, 2)
    op.check_rank(time, 2)
    (filters, inputs), memory = feature.shape, time.shape[1]
    rank = op.option("rank", low=1)
    if filters % rank:
        op.fail(f"the rank must divide the {filters} filters of {feature}, found {rank}")
    if x.shape[-1] != inputs:
        op.fail(f"expected {inputs} values on the input's last axis, found {x}")
    if time.shape[0] != filters or memory == 0:
        op.fail(f"expected shape [{filters}, memory] with a memory of 1 or more, found {time}")
    if bias is not None:
        op.check_shape(bias, (filters // rank,))

    state, batches = op.node.inputs[STATE], x.shape[0] if x.rank == 2 else 1
    if state is None or not state.is_variable:
        op.fail(f"the state must be a variable tensor, found {state}")
    op.check_type(state, time.dtype)
    op.check_shape(state, (batches, time.size))
    y = op.output(0, (*x.shape[:-1], filters // rank), x.dtype)
    if x.dtype == FLOAT16:
        feature, time, bias = _widened(feature), _widened(time), bias and _widened(bias)
    return SvdfLayer(x, feature, time, bias, state, y, batches, rank)


def _widened(weights: Value) -> Value:
    assert weights.data is not None
    return Value.constant(weights.data.astype(FLOAT32))


def _requantization(op: Op, layer: SvdfLayer) -> dict[str, int]:
    rounded = op.rounded

    def multiplier(x: Tensor, weights: Tensor, y: Tensor) -> tuple[int, int]:
        return quantize_multiplier(rounded(rounded(scale_of(x) * scale_of(weights)) / scale_of(y)))

    feature_multiplier, feature_shift = multiplier(layer.x, layer.feature, layer.state)
    output_multiplier, output_shift = multiplier(layer.state, layer.time, layer.y)
    if op.name == "SVDF" and layer.bias is not None:
        expected = rounded(layer.state.scale * layer.time.scale)
        if not abs(layer.bias.scale - expected) < _BIAS_SCALE_TOLERANCE:
            op.fail(
                f"the bias {layer.bias} needs the state's scale times the time weights', "
                f"{expected}, found {layer.bias.scale}"
            )
    return {
        "input_zero_point": zero_point_of(layer.x),
        "feature_multiplier": feature_multiplier,
        "feature_shift": feature_shift,
        "state_zero_point": zero_point_of(layer.state),
        "output_multiplier": output_multiplier,
        "output_shift": output_shift,
        "output_zero_point": zero_point_of(layer.y),
    }
