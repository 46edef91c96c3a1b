"""What MediaPipe, ai-edge-quantizer, ai-edge-torch and speech_commands write into their models."""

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
    network,
    node,
    one_op,
    tensor,
    u8,
)
from support.builders import blockwise


@cases(seeds=10, padding={"same": SAME, "valid": VALID})
def transposed_with_bias(rng, padding):
    (height, width, depth, channels), taps = rng.shape(4, high=9), rng.integer(2, 4)
    strides = rng.integer(1, 2), rng.integer(1, 2)
    sizes = [
        size * stride if padding == SAME else (size - 1) * stride + taps
        for size, stride in zip((height, width), strides, strict=True)
    ]
    inputs = [
        tensor((1, height, width, depth), f32),
        constant(rng.array((channels, taps, taps, depth), f32, -0.25, 0.25)),
        constant(rng.array(channels, f32)),
    ]
    options = {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}
    y = tensor((1, *sizes, channels), f32)
    model = one_op("Convolution2DTransposeBias", inputs, y, **options)
    return Case(model, lambda: rng.array(inputs[0].shape, f32), bound=1e-5, resolver="AUTO")


@cases(seeds=8)
def pool_and_unpool(rng):
    # XNNPACK keeps the places in a form of its own, so they stay inside the model.
    rows, columns, (height, width, channels) = (
        rng.integer(2, 3),
        rng.integer(1, 3),
        rng.shape(3, high=9),
    )
    x = tensor((1, height * rows, width * columns, channels), f32)
    maxima, places = (like(x, (1, height, width, channels)) for _ in range(2))
    y = like(x)
    window = {"filter_height": rows, "filter_width": columns, "stride_h": rows, "stride_w": columns}
    nodes = [
        node(
            "MaxPoolingWithArgmax2D",
            x,
            [maxima, places],
            padding=rng.choice([SAME, VALID]),
            **window,
        ),
        node("MaxUnpooling2D", [maxima, places], y, padding=VALID, **window),
    ]
    model = graph(nodes, outputs=[maxima, y])
    return Case(model, lambda: rng.array(x.shape, f32), bound=1e-30, resolver="AUTO")


def _composite(inputs, outputs, index):
    options = {"name": "odml.npu_call", "composite_attributes": [0, 0, 1, 0, 0, 36, 1]}
    return node(
        "STABLEHLO_COMPOSITE", inputs, outputs, decomposition_subgraph_index=index, **options
    )


@cases(seeds=4, nested=[False, True])
def composites(rng, nested):
    """One decomposition is called twice, and has two results."""
    shape = rng.shape((1, 3), high=7)
    x, y, first, second, third, fourth, a, b, total, product, p, q, r = (
        tensor(shape, f32) for _ in range(13)
    )
    gain = constant(rng.array(shape, f32))
    main = graph(
        [_composite([x, gain], [first, second], 1), _composite([first, y], [third, fourth], 1)]
    )
    multiply = _composite([total, a], product, 2) if nested else node("MUL", [total, a], product)
    body = graph([node("ADD", [a, b], total), multiply], [a, b], [product, total])
    return Case(network(main, body, *[graph(node("MUL", [p, q], r))] * nested))


def _blockwise_weights(rng, rows):
    size, blocks = rng.choice([32, 32, 64, 256]), rng.integer(1, 5)
    scales = rng.array((rows, blocks), f32, 1 / 256, 1 / 8)
    return blockwise(rng.array((rows, size * blocks), i8, -8, 7), scales)


@cases(seeds=12, has_bias=[True, False])
def blockwise_dense(rng, has_bias):
    channels = rng.choice([rng.integer(4, 20), 64, rng.integer(65, 200)])
    weights = _blockwise_weights(rng, channels)
    x = tensor((rng.integer(1, 11), weights.shape[1]), f32)
    bias = constant(rng.array(channels, f32)) if has_bias else None
    model = one_op(
        "FULLY_CONNECTED",
        [x, weights, bias],
        tensor((x.shape[0], channels), f32),
        keep_num_dims=False,
    )
    return Case(
        model,
        lambda: rng.array(x.shape, f32, *rng.choice([(-4, 4), (-1, 9), (0, 2), (-3, 0)])),
        resolver="BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    )


@cases(seeds=6)
def blockwise_lookup(rng):
    table, indices = _blockwise_weights(rng, rng.integer(2, 40)), tensor(rng.integer(1, 9), i32)
    model = one_op(
        "EMBEDDING_LOOKUP", [indices, table], tensor((indices.size, table.shape[1]), f32)
    )
    return Case(model, lambda: rng.array(indices.shape, i32, 0, table.shape[0] - 1))


@cases(seeds=10, is_constant=[True, False])
def int16_by_int8(rng, is_constant):
    (rows, depth, columns), adj_x, adj_y = rng.shape(3, high=20), rng.chance(), rng.chance()
    stack, right_stack = rng.choice([((), ()), ((3,), ()), ((2, 3), (3,)), ((1,), (2,))])
    x = tensor((*stack, *((depth, rows) if adj_x else (rows, depth))), i16, rng.scale(1e-4, 1e-3))
    shape = (*right_stack, *((columns, depth) if adj_y else (depth, columns)))
    scale = rng.scale(1e-3, 1e-2)
    right = constant(rng.array(shape, i8), scale) if is_constant else tensor(shape, i8, scale)
    y = tensor((), i16, x.scale * scale * rng.uniform(200, 900))
    return Case(one_op("BATCH_MATMUL", [x, right], y, adj_x=adj_x, adj_y=adj_y))


@cases(seeds=6, dtype=[f32, i8, u8, i32, i64, bool])
def scatter_nd(rng, dtype):
    shape, leading = rng.shape((1, 4), high=5), rng.shape((1, 2), high=4)
    rank = rng.integer(1, len(shape))
    indices, updates = tensor((*leading, rank), i32), tensor((*leading, *shape[rank:]), dtype)

    def draw():
        places = [rng.array(leading, i32, 0, length - 1) for length in shape[:rank]]
        return np.stack(places, -1), rng.array(updates.shape, dtype)

    return Case(
        one_op("SCATTER_ND", [indices, updates, constant(shape)], tensor(shape, dtype)), draw
    )


@cases(seeds=8, squared=[True, False])
def spectrogram(rng, squared):
    window, stride = rng.choice([2, rng.integer(3, 100), 256, 480]), rng.integer(1, 200)
    x = tensor((window + rng.integer(0, 500), rng.integer(1, 2)), f32)
    options = {"window_size": window, "stride": stride, "magnitude_squared": squared}
    model = one_op("AudioSpectrogram", x, tensor((), f32), **options)
    return Case(model, lambda: rng.array(x.shape, f32, -1, 1), bound=1.2e-7)


@cases(seeds=8, is_rate_fed=[True, False])
def mfcc(rng, is_rate_fed):
    channels = rng.choice([13, 23, 40])
    x = tensor((rng.integer(1, 2), rng.integer(1, 6), rng.choice([129, 257, 513])), f32)
    rate = tensor(1, i32) if is_rate_fed else constant([16000])
    options = {
        "upper_frequency_limit": rng.choice([3500.0, 4000.0]),
        "lower_frequency_limit": rng.choice([0.0, 20.0, 125.5]),
        "filterbank_channel_count": channels,
        "dct_coefficient_count": rng.integer(1, channels),
    }

    def draw():
        powers = rng.array(x.shape, f32, 0, rng.choice([1e-6, 1, 1e4])) * f32(rng.chance(0.9))
        return (powers, i32([rng.choice([8000, 16000, 44100])])) if is_rate_fed else powers

    return Case(one_op("Mfcc", [x, rate], tensor((), f32), **options), draw, bound=1e-4, libm=True)
