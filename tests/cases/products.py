"""FULLY_CONNECTED and CONV_2D."""

import math

import numpy as np

from support import SAME, VALID, Case, cases, constant, f32, i8, i16, i32, i64, node, one_op, tensor
from support.builders import type_code

# The type of the input and output, and that of the bias.
TYPES = {"float32": (f32, f32), "int8": (i8, i32), "16x8": (i16, i64), "16x8_int32": (i16, i32)}
# Around the widths of vectors and of register tiles.
CHANNELS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 40, 48, 50, 64, 65, 80, 97, 130)


def layer(rng, op, types, x_shape, w_shape, y_shape, *, per_channel=None, fed=(), **options):
    """A node with random weights, scaled so that its outputs use their range."""
    dtype, bias_type = types
    channels, depth = w_shape[0], math.prod(w_shape[1:])
    int4, weight_zero = options.pop("int4", False), options.pop("weight_zero", 0)
    specials = options.pop("specials", False)
    if dtype is f32:
        x, y = tensor(x_shape, f32), tensor(y_shape, f32)
        weights = constant(rng.array(w_shape, f32, -1, 1, specials=specials))
        bias = constant(rng.array(channels, f32, specials=specials))
    else:
        most = 7 if int4 else 127
        per_channel = rng.chance(0.7) if per_channel is None else per_channel
        scales = rng.scales(channels if per_channel else 1, 1 / 512, 1 / 64)
        x = tensor(x_shape, dtype, *rng.quantization(dtype))
        spread = x.scale * most * math.sqrt(depth) * rng.scale(1 / 1024, 1 / 64)
        y = tensor(y_shape, dtype, spread, rng.quantization(dtype)[1])
        values = rng.array(w_shape, i8, -most - 1, most)
        weights = constant(values, scales, weight_zero, int4=int4)
        reach = most * np.iinfo(dtype).max
        bias = constant(rng.array(channels, bias_type, -reach, reach), scales * f32(x.scale))
    for name in fed:
        {"weights": weights, "bias": bias}[name].data = None
    inputs = [x, weights, bias]
    if not fed and rng.chance(0.2):
        inputs[2:] = [None] if op == "FULLY_CONNECTED" and rng.chance() else []
        if dtype is i16 and (bias_type is i32 or rng.chance()):
            options["quantized_bias_type"] = type_code(bias_type)
    activation = rng.choice([0, 0, 0, 0, 1, 1, 2, 3, 4, 5])
    return one_op(op, inputs, y, fused_activation_function=activation, **options)


def dense(rng, types, rows=None, depth=None, channels=None, **options):
    rows = rows or rng.choice([1, 1, rng.integer(2, 30)])
    depth, channels = depth or rng.integer(1, 70), channels or rng.choice(CHANNELS)
    shapes = (rows, depth), (channels, depth), (rows, channels)
    return layer(rng, "FULLY_CONNECTED", types, *shapes, **options)


def conv(rng, types, taps=None, depth=None, channels=None, groups=1, most=11, **options):
    taps = taps or (rng.integer(1, 4), rng.integer(1, 4))
    depth, channels = depth or rng.integer(1, 18), channels or rng.choice(CHANNELS[:-3])
    padding = options.pop("padding", rng.choice([SAME, VALID]))
    strides = options.pop("strides", [rng.choice([1, 1, 2, 3]) for _ in taps])
    dilations = options.pop("dilations", (1, 1))
    sizes, outputs = [], []
    for count, stride, dilation, letter in zip(taps, strides, dilations, "hw", strict=True):
        least = 1 if padding == SAME else (count - 1) * dilation + 1
        sizes.append(least + rng.integer(0, most))
        outputs.append((sizes[-1] - least) // stride + 1)
        options |= {f"stride_{letter}": stride, f"dilation_{letter}_factor": dilation}
    batches, channels = rng.choice([1, 1, 2]), channels * groups
    x, y = (batches, *sizes, depth * groups), (batches, *outputs, channels)
    return layer(rng, "CONV_2D", types, x, (channels, *taps, depth), y, padding=padding, **options)


@cases(seeds=24, types=TYPES)
def fully_connected(rng, types):
    return Case(dense(rng, types))


@cases(seeds=6, types=TYPES)
def fully_connected_deep(rng, types):
    rows, channels = rng.choice([1, 1, 2, 7]), rng.choice([1, 2, 3, 4, 6, 10, 33])
    return Case(dense(rng, types, rows, rng.integer(200, 1500), channels))


@cases(seeds=4, types=TYPES, keep_num_dims=[False, True])
def fully_connected_axes(rng, types, keep_num_dims):
    *leading, depth = rng.shape((2, 4))
    x = (*leading, depth) if keep_num_dims else (*leading, 1, depth, 2)
    y = (*leading, 5) if keep_num_dims else (2 * math.prod(leading), 5)
    return Case(layer(rng, "FULLY_CONNECTED", types, x, (5, depth), y, keep_num_dims=keep_num_dims))


@cases(seeds=24, types=TYPES)
def conv_2d(rng, types):
    return Case(conv(rng, types), steps=3)


@cases(seeds=10, types=TYPES)
def conv_2d_pointwise(rng, types):
    return Case(conv(rng, types, (1, 1), rng.choice(CHANNELS), rng.choice(CHANNELS)), steps=3)


@cases(seeds=8, types=TYPES)
def conv_2d_first_layer(rng, types):
    taps, channels = rng.choice([(3, 3), (10, 4), (1, 7), (5, 1)]), rng.choice([4, 8, 8, 16, 24])
    return Case(conv(rng, types, taps, rng.choice([1, 3]), channels, most=24), steps=3)


@cases(seeds=16)
def conv_2d_three_by_three(rng):
    """Deep and large enough for Winograd's transform."""
    depth, channels = rng.choice([8, 13, 16, 24, 32, 41, 64]), rng.choice([7, 16, 24, 32, 45, 64])
    model = conv(rng, TYPES["int8"], (3, 3), depth, channels, strides=(1, 1), most=18)
    return Case(model, steps=2)


@cases(seeds=3, depth=[16, 112, 120])
def conv_2d_three_by_three_extremes(rng, depth):
    """Signs that make its transforms largest, and sums on each side of the most that it takes."""
    values = rng.array((32, 3, 3, depth), i8, -127, 127)
    values[0], values[1], values[2, ::2, ::2], values[2, 1, 1] = 127, -127, -127, -128
    x = tensor((1, 8, 12, depth), i8, 1, rng.choice([-128, 127]))
    y = tensor((1, 8, 12, 32), i8, 2400 * depth)
    inputs = [x, constant(values, 1), constant(rng.array(32, i32, -1 << 20, 1 << 20), 1)]
    model = one_op("CONV_2D", inputs, y, padding=SAME, stride_h=1, stride_w=1)
    signs = np.where(np.arange(8)[:, None] // 2 % 2 == np.arange(12) // 2 % 2, 127, -128)
    chequered = np.broadcast_to(signs[None, :, :, None], x.shape).astype(i8)
    return Case(model, [chequered, ~chequered, *(np.full(x.shape, v, i8) for v in (-128, 127))])


@cases(seeds=3, types=TYPES)
def fully_connected_large(rng, types):
    return Case(dense(rng, types, 1, rng.integer(120, 300), rng.integer(90, 200)), steps=3)


@cases(seeds=6, types=TYPES)
def conv_2d_one_window(rng, types):
    return Case(conv(rng, types, padding=VALID, most=rng.integer(0, 1)))


@cases(seeds=8, types=TYPES)
def conv_2d_dilated(rng, types):
    return Case(conv(rng, types, dilations=(rng.integer(1, 4), rng.integer(1, 4))), steps=3)


@cases(seeds=8, types=TYPES)
def conv_2d_grouped(rng, types):
    groups, channels = rng.integer(2, 4), rng.choice(CHANNELS[:14])
    return Case(conv(rng, types, channels=channels, groups=groups, most=6), steps=3)


@cases(seeds=4, build={"FULLY_CONNECTED": dense, "CONV_2D": conv})
def int4_weights(rng, build):
    per_channel = build is conv and rng.chance()
    return Case(build(rng, TYPES["int8"], int4=True, per_channel=per_channel), steps=3)


@cases(seeds=3, build={"FULLY_CONNECTED": dense, "CONV_2D": conv}, types=TYPES)
def fed_operands(rng, build, types):
    fed = rng.choice([["weights"], ["bias"], ["weights", "bias"]])
    return Case(build(rng, types, fed=fed), steps=4)


@cases(seeds=6, types=TYPES)
def fed_weights_for_many_rows(rng, types):
    fed = rng.choice([["weights"], ["weights", "bias"]])
    return Case(dense(rng, types, rows=rng.integer(8, 40), fed=fed), steps=4)


@cases(
    seeds=5,
    build={"FULLY_CONNECTED": dense, "CONV_2D": conv},
    types={name: types for name, types in TYPES.items() if name != "float32"},
)
def zero_points(rng, build, types):
    """Some of these count and some are ignored."""
    weight_zero = rng.choice([0, rng.integer(-128, 127)])
    model = build(rng, types, weight_zero=weight_zero, per_channel=rng.chance(0.3))
    for end in model.graphs[0].inputs + model.graphs[0].outputs:
        info = np.iinfo(end.dtype)
        end.quantization.zero_points[:] = rng.choice([info.min, info.max, rng.integer(-99, 99)])
    return Case(model, steps=3)


@cases(seeds=10, build={"FULLY_CONNECTED": dense, "CONV_2D": conv})
def special_floats(rng, build):
    """An infinite weight over the padding must not make a NaN."""
    model = build(rng, TYPES["float32"], depth=rng.integer(1, 3), specials=rng.chance())
    return Case(model, specials=rng.chance(), steps=3)


@cases(seeds=4, build={"FULLY_CONNECTED": dense, "CONV_2D": conv}, types=TYPES)
def shared_weights(rng, build, types):
    """Layers with the same weights and other zero points, as in an unrolled RNN."""
    (first,) = build(rng, types).graphs[0].nodes
    x, y = (
        tensor(end.shape, end.dtype, end.scale or None, rng.quantization(end.dtype)[1])
        for end in (first.inputs[0], first.outputs[0])
    )
    return Case([first, node(first.op, [x, *first.inputs[1:]], y, **first.options)], steps=3)


def matrix_op(op, x, weights, bias, y):
    """The same product as either op, from tensors with two axes."""
    if op == "FULLY_CONNECTED":
        return one_op(op, [x, weights, bias], y)
    x.shape, y.shape = (1, 1, *x.shape), (1, 1, *y.shape)
    weights.data = weights.data[:, None, None, :]
    weights.shape = weights.data.shape
    return one_op(op, [x, weights, bias], y, padding=VALID, stride_h=1, stride_w=1)


INTEGER_VARIANTS = {
    "op": ["FULLY_CONNECTED", "CONV_2D"],
    "types": {name: types for name, types in TYPES.items() if name != "float32"},
}


@cases(seeds=1, **INTEGER_VARIANTS)
def rounding_ties(rng, op, types):
    """Every small sum, at multipliers that are powers of two or three quarters of one."""
    dtype, bias_type = types
    scales = f32([factor * 2.0**power for power in range(-8, 3) for factor in (1, 0.75)])
    x, y = tensor((256, 1), dtype, 1), tensor((256, len(scales)), dtype, 1)
    weights = constant(np.ones((len(scales), 1), i8), scales)
    model = matrix_op(op, x, weights, constant(np.zeros(len(scales), bias_type), scales), y)
    ramp = np.arange(-128, 128).astype(dtype).reshape(x.shape)
    return Case(model, [ramp, ramp * dtype(3)])


@cases(seeds=4, least=[-128, -127], **INTEGER_VARIANTS)
def largest_sums(rng, op, types, least):
    """Full-scale inputs and weights of one sign: nothing may saturate on the way."""
    dtype, bias_type = types
    info, depth = np.iinfo(dtype), rng.choice([64, 510, 512, 514, 1100])
    rows, channels = rng.choice([1, 5]), rng.choice([3, 18])
    values = rng.array((channels, depth), i8, least, 127)
    values[:2] = [[least], [127]]
    values[0, ::3] = -128
    x = tensor((rows, depth), dtype, 1, rng.choice([-128, 127]) if dtype is i8 else 0)
    y = tensor((rows, channels), dtype, 300 * depth)
    bias = constant(rng.array(channels, bias_type, -999, 999), 1)
    model = matrix_op(op, x, constant(values, 1), bias, y)
    full = [np.full(x.shape, value, dtype) for value in (info.min, info.max)]
    return Case(model, [*full, rng.array(x.shape, dtype)])


@cases(seeds=10, **INTEGER_VARIANTS)
def extreme_scales(rng, op, types):
    """Huge biases and multipliers that wrap, and multipliers of zero."""
    dtype, bias_type = types
    rows, channels = rng.choice([1, 6]), 19
    least, most = rng.choice([(-36, -20), (-24, -1), (-3, 13)])
    scales = rng.scales(channels, 2.0**least, 2.0**most)
    scales[0] = rng.choice([0, scales[0]])
    reach = rng.choice([1 << 12, (1 << 31) - 1, (1 << 46) if bias_type is i64 else 1 << 30])
    bias = constant(rng.array(channels, bias_type, -reach, reach, specials=True), scales)
    x, y = (tensor((rows, n), dtype, 1, rng.quantization(dtype)[1]) for n in (9, channels))
    return Case(matrix_op(op, x, constant(rng.array((channels, 9), i8), scales), bias, y), steps=3)


@cases(seeds=1, legacy=[False, True], types=INTEGER_VARIANTS["types"])
def multiplier_precision(rng, legacy, types):
    """With these scales an int8 sum of 10498 gives 37, and gave 36 in older versions."""
    dtype, bias_type = types
    x, y = tensor((256, 1), dtype, 0.149), tensor((256, 1), dtype, 0.3)
    bias = constant(np.array([10498], bias_type), 0.149 * 0.007)
    model = one_op("FULLY_CONNECTED", [x, constant(i8([[1]]), 0.007), bias], y)
    ramp = np.arange(-128, 128).astype(dtype).reshape(x.shape)
    return Case(model, [ramp, rng.array(x.shape, dtype)], legacy_multipliers=legacy)


@cases(seeds=1)
def multiplier_that_rounds_up_to_a_power_of_two(rng):
    x, y = tensor((4, 9), i8, 1 + 2.0**-23), tensor((4, 5), i8, 256)
    weights = constant(rng.array((5, 9), i8), 1 - 2.0**-23)
    return Case(one_op("FULLY_CONNECTED", [x, weights, None], y))
