"""DEPTHWISE_CONV_2D."""

import math

import numpy as np

from support import (
    SAME,
    VALID,
    Case,
    cases,
    constant,
    f32,
    graph,
    i8,
    i16,
    i32,
    i64,
    like,
    node,
    one_op,
    tensor,
)

from .control import handle, joined, time_slice

TYPES = {"float32": f32, "int8": i8, "16x8": i16}
BIAS_TYPES = {i8: i32, i16: i64}
# Around the widths of vectors, and their fractions.
CHANNELS = (1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 24, 30, 32, 33, 48, 63, 64, 65, 72, 96, 128, 131)


def layer(rng, dtype, taps=None, channels=None, multiplier=1, most=11, int4=False, **options):
    """A node with random weights, scaled so that its outputs use their range."""
    taps = taps or (rng.integer(1, 5), rng.integer(1, 5))
    channels = channels or rng.choice(CHANNELS)
    options.setdefault("padding", rng.choice([SAME, VALID]))
    options.setdefault("fused_activation_function", rng.choice([0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 5]))
    strides = options.pop("strides", [rng.choice([1, 1, 2, 3]) for _ in taps])
    dilations, sizes, outputs = options.pop("dilations", (1, 1)), [], []
    extras = most if isinstance(most, tuple) else (most, most)
    for count, stride, dilation, extra, letter in zip(
        taps, strides, dilations, extras, "hw", strict=True
    ):
        least = 1 if options["padding"] == SAME else (count - 1) * dilation + 1
        sizes.append(least + rng.integer(0, extra))
        outputs.append((sizes[-1] - least) // stride + 1)
        options |= {f"stride_{letter}": stride, f"dilation_{letter}_factor": dilation}
    batches, depth = options.pop("batches", rng.choice([1, 1, 2])), channels * multiplier
    x = tensor((batches, *sizes, channels), dtype, *rng.quantization(dtype))
    if dtype is f32:
        y = tensor((batches, *outputs, depth), f32)
        weights = constant(rng.array((1, *taps, depth), f32, -1, 1))
        bias = constant(rng.array(depth, f32))
    else:
        peak = 7 if int4 else 127
        scales = rng.scales(depth if rng.chance(0.8) else 1, 1 / 512, 1 / 64)
        spread = x.scale * peak * math.sqrt(math.prod(taps)) * rng.scale(1 / 1024, 1 / 64)
        y = tensor((batches, *outputs, depth), dtype, spread, rng.quantization(dtype)[1])
        values = rng.array((1, *taps, depth), i8, -peak - 1, peak)
        weights = constant(values, scales, axis=3, int4=int4)
        reach = peak * np.iinfo(dtype).max
        bias = constant(rng.array(depth, BIAS_TYPES[dtype], -reach, reach), scales * f32(x.scale))
    return one_op(
        "DEPTHWISE_CONV_2D", [x, weights, bias], y, depth_multiplier=multiplier, **options
    )


def parts(model):
    """The input, weights, bias and output."""
    (only,) = model.graphs[0].nodes
    return *only.inputs, *only.outputs


def changed(model, inputs=None):
    """The model again, once its tensors are edited: those without data are now fed."""
    (only,) = model.graphs[0].nodes
    return one_op(only.op, inputs or only.inputs, only.outputs, **only.options)


@cases(seeds=24, dtype=TYPES)
def any_window(rng, dtype):
    return Case(layer(rng, dtype), steps=3)


@cases(seeds=12, dtype=TYPES, stride=[1, 2])
def three_by_three(rng, dtype, stride):
    return Case(layer(rng, dtype, (3, 3), strides=(stride, stride)), steps=3)


@cases(seeds=10, dtype=TYPES)
def narrow(rng, dtype):
    taps, channels = rng.choice([(3, 3), (3, 3), (5, 5), (2, 7)]), rng.choice([1, 2, 4, 8, 16, 32])
    return Case(layer(rng, dtype, taps, channels, most=(8, 70)), steps=3)


@cases(seeds=16, strides={"1": (1, 1), "2": (2, 2), "across": (1, 2), "down": (2, 1)})
def sliding(rng, strides):
    """Wide enough for the 3x3 kernel to group narrow pixels, on every ISA."""
    channels = rng.choice([2, 4, 8, 8, 16, 16, 24, 32, 32, 64, 80])
    model = layer(rng, i8, (3, 3), channels, strides=strides, most=(20, 500 // channels))
    weights = parts(model)[1].data
    weights[:, 1:] = np.maximum(weights[:, 1:], -127)
    return Case(model, steps=2)


@cases(seeds=8, dtype=TYPES)
def one_dimension(rng, dtype):
    order = rng.choice([1, -1])
    taps, most = (rng.integer(2, 15), 1)[::order], (40, 0)[::order]
    return Case(layer(rng, dtype, taps, most=most), steps=3)


@cases(seeds=10, dtype=TYPES)
def one_window(rng, dtype):
    taps = rng.integer(1, 23), rng.choice([1, 1, 1, 3])
    return Case(layer(rng, dtype, taps, most=0, padding=VALID), steps=9)


@cases(seeds=12)
def one_column(rng):
    taps, channels = (rng.integer(1, 23), 1), rng.choice([16, 32, 32, 48, 64, 80, 144])
    return Case(layer(rng, i8, taps, channels, most=0, padding=VALID, batches=1), steps=3)


@cases(seeds=8, dtype=TYPES)
def dilated(rng, dtype):
    return Case(layer(rng, dtype, dilations=(rng.integer(1, 4), rng.integer(1, 4))), steps=3)


@cases(seeds=8, dtype=TYPES, channels={"one": (1, 1), "several": (2, 9)})
def depth_multiplier(rng, dtype, channels):
    taps, multiplier = rng.choice([None, None, (10, 8)]), rng.choice([2, 3, 8, 8, 17])
    return Case(layer(rng, dtype, taps, rng.integer(*channels), multiplier), steps=3)


@cases(seeds=2, dtype=TYPES)
def large_image(rng, dtype):
    return Case(layer(rng, dtype, (3, 3), rng.choice([24, 144]), most=70), steps=2)


@cases(seeds=6)
def int4_weights(rng):
    return Case(layer(rng, i8, multiplier=rng.integer(1, 2), int4=True), steps=3)


@cases(seeds=3, dtype=TYPES)
def without_bias(rng, dtype):
    model = layer(rng, dtype)
    return Case(changed(model, parts(model)[:2]), steps=3)


@cases(seeds=2, dtype=TYPES, fed={"weights": 1, "bias": 2})
def fed_operands(rng, dtype, fed):
    model = layer(rng, dtype, most=5)
    parts(model)[fed].data = None
    return Case(changed(model), steps=3)


@cases(seeds=3, dtype=[i8, i16])
def ignored_quantization(rng, dtype):
    model = layer(rng, dtype)
    x, weights, bias, y = parts(model)
    bias.quantization.axis = 3  # as in person_detect
    weights.quantization.zero_points[:] = 5
    if dtype is i16:
        x.quantization.zero_points[:], y.quantization.zero_points[:] = 300, -200
    return Case(model, steps=3)


@cases(seeds=8)
def special_floats(rng):
    """An infinite weight must not meet the padding, nor a sum of -0 gain a +0."""
    model = layer(rng, f32, (rng.integer(1, 3), rng.integer(1, 3)), most=6)
    for operand in parts(model)[1 + rng.chance() : 3]:
        operand.data = rng.array(operand.shape, f32, specials=True)
    return Case(model, specials=True)


@cases(seeds=8, dtype=[i8, i16])
def rounding_ties(rng, dtype):
    model = layer(rng, dtype, (2, 2), most=6)
    x, weights, bias, y = parts(model)
    x.quantization.scales[:] = y.quantization.scales[:] = 1 / 16
    scales = weights.quantization.scales
    scales[:] = [math.ldexp(rng.choice([1, 1, 1.5]), rng.integer(-6, 1)) for _ in scales]
    weights.data, bias.data = weights.data >> 6, bias.data % 16
    return Case(model)


@cases(seeds=10, dtype=[i8, i16])
def extreme_sums(rng, dtype):
    """The largest products, on biases that reach the ends of int32 and pass them."""
    taps = rng.choice([(3, 3), (3, 3), (24, 24)])
    model = layer(rng, dtype, taps, rng.choice([3, 16, 33]), most=3, padding=VALID)
    x, weights, bias, y = parts(model)
    weights.data[:] = np.where(rng.array(bias.shape, bool), -128, 127)
    reach = rng.choice([1 << 20, (1 << 31) - 1, (1 << 31) - 1 if dtype is i8 else 1 << 36])
    bias.data = rng.array(bias.shape, bias.dtype, -reach, reach, specials=True)
    limits = np.iinfo(dtype)
    y.quantization.scales[:] = (
        x.scale * (reach - limits.min * 128 * math.prod(taps)) / limits.max / 64
    )
    steps = [np.full(x.shape, limits.min, dtype), np.full(x.shape, limits.max, dtype)]
    return Case(model, [*steps, rng.array(x.shape, dtype)])


@cases(seeds=3, dtype=TYPES)
def many_small_images(rng, dtype):
    return Case(layer(rng, dtype, most=2, batches=rng.integer(5, 40)), steps=2)


@cases(seeds=10, dtype=TYPES)
def on_a_history(rng, dtype):
    """In `run`, the windows of a block overlap."""
    taps, dilations = (rng.integer(2, 14), rng.choice([1, 1, 3])), (rng.choice([1, 1, 2, 3]), 1)
    most = rng.choice([0, 0, 2]), rng.choice([0, 0, 4])
    model = layer(rng, dtype, taps, most=most, padding=VALID, dilations=dilations, batches=1)
    window, *_, y = parts(model)
    _, height, *frame = window.shape
    new = rng.integer(1, min(height - 1, 5))
    x, past, nodes = like(window, (1, new, *frame)), like(window, (1, height - new, *frame)), []
    stored = handle("history", nodes)
    nodes.append(node("READ_VARIABLE", stored, past))
    (depthwise,) = model.graphs[0].nodes
    depthwise.inputs[0] = window = joined(past, x, nodes)
    nodes.append(node("ASSIGN_VARIABLE", [stored, time_slice(window, new, None, nodes)], []))
    return Case(graph([*nodes, depthwise], x, y), steps=rng.choice([7, 30]))


@cases(seeds=1, zero_point=[-100, 100], channels=[16, 1])
def zero_point_wraps(rng, zero_point, channels):
    """With a multiplier just below 1, adding the output's zero point can pass the end of int32."""
    model = layer(rng, i8, (1, 1), channels, 16 // channels, fused_activation_function=0)
    x, weights, bias, y = parts(model)
    x.quantization.scales[:], weights.quantization.scales[:] = 1 + 2**-14, 1 - 2**-14
    y.quantization.scales[:], y.quantization.zero_points[:] = 1, zero_point
    weights.data[:] = 1
    bias.data[:] = [np.iinfo(i32).min + 128, np.iinfo(i32).max - 128] * 8
    x.quantization.zero_points[:] = 0
    return Case(model, lambda: rng.array(x.shape, i8))


@cases(seeds=8, width=[3, 5], spacing={"1": (1, 1), "stride": (2, 1), "dilation": (1, 3)})
def in_place_floats(rng, width, spacing):
    """Rows that are long enough, and pixels wide enough, for the kernel that stages nothing."""
    stride, dilation = spacing
    model = layer(
        rng,
        f32,
        (rng.choice([1, 3, 5]), width),
        rng.choice([16, 24, 28, 32, 47, 72]),
        most=(9, 60),
        strides=(rng.integer(1, 2), stride),
        dilations=(rng.integer(1, 2), dilation),
    )
    return Case(model, steps=2, specials=True)
