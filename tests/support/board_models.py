"""Models for the tests of boards, beyond the parity cases: each path of each library's kernels.

Builds of TFLM were measured on these, so a change here needs new figures in `tests/board/`.
"""

from itertools import pairwise, product

import numpy as np

from .builders import (
    RELU,
    RELU6,
    SAME,
    VALID,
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
    resource,
    tensor,
    variable,
)
from .compression import packed, with_compression_metadata
from .rng import Rng

DEPTHS = 1, 1, 2, 3, 4, 5, 8, 12, 16, 17, 24, 32, 40


def _window(rng, height, width):
    """A filter's size, its options, and the size of the output."""
    taps = rng.choice([(1, 1), (3, 3), (3, 3), (1, rng.integer(2, 7)), rng.shape(2, high=5)])
    taps = (1, taps[1]) if height == 1 else taps
    strides = rng.choice([(1, 1), (1, 1), (2, 2), rng.shape(2, high=4)])
    dilation = 2 if rng.chance(0.1) else 1
    extents = [(count - 1) * dilation + 1 for count in taps]
    padding = VALID if extents[0] <= height and extents[1] <= width and rng.chance() else SAME
    outputs = [
        (size - (1 if padding == SAME else extent)) // stride + 1
        for size, extent, stride in zip((height, width), extents, strides, strict=True)
    ]
    options = {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}
    options |= {"dilation_h_factor": dilation, "dilation_w_factor": dilation}
    return taps, options, outputs


def _image(rng, dtype):
    side = rng.choice([6, 6, 12, 48])
    height = 1 if rng.chance(0.3) else rng.integer(side // 2, side)
    shape = 2 if rng.chance(0.1) else 1, height, rng.integer(side // 2, side), rng.choice(DEPTHS)
    return tensor(shape, dtype, 0.02, rng.integer(-20, 20) * (dtype == i8))


def _layer(rng, op, x, weights_shape, axis, output_shape, options):
    count = weights_shape[axis]
    scales = rng.scales(count if op != "FULLY_CONNECTED" or rng.chance() else 1, 0.002, 0.004)
    weights = constant(rng.array(weights_shape, i8, -127, 127), scales, 0, axis)
    wide = x.dtype == i16 and (op != "FULLY_CONNECTED" or rng.chance())
    bias = constant(rng.array(count, i64 if wide else i32, -999, 999), scales * f32(x.scale))
    scale = 0.006 * (weights.size // count) ** 0.5
    y = tensor(output_shape, x.dtype, round(scale, 4), rng.integer(-20, 20) * (x.dtype == i8))
    if op == "TRANSPOSE_CONV":
        return one_op(op, [constant(list(output_shape)), weights, x, bias], y, **options)
    return one_op(op, [x, weights, bias], y, **options)


def convolution(rng):
    x = _image(rng, rng.choice([i8, i8, i8, i16]))
    batches, height, width, depth = x.shape
    taps, options, size = _window(rng, height, width)
    groups = 2 if depth % 2 == 0 and rng.chance(0.15) else 1
    filters = groups * rng.integer(1, 9)
    weights, output = (filters, *taps, depth // groups), (batches, *size, filters)
    return _layer(rng, "CONV_2D", x, weights, 0, output, options)


def depthwise(rng, dtype=i8):
    x = _image(rng, dtype)
    batches, height, width, depth = x.shape
    taps, options, size = _window(rng, height, width)
    multiplier = rng.choice([1, 1, 1, 1, 2, 4, 8])
    weights, output = (1, *taps, depth * multiplier), (batches, *size, depth * multiplier)
    options["depth_multiplier"] = multiplier
    return _layer(rng, "DEPTHWISE_CONV_2D", x, weights, 3, output, options)


def transposed(rng):
    """As Keras makes them: the output is a whole number of strides, unless the padding is VALID."""
    x = tensor((1, *rng.shape(2, 2, 6), rng.choice([3, 8, 16, 17, 24])), i8, 0.02, 5)
    strides = rng.choice([(1, 1), (2, 2), (2, 2), (3, 3), (1, 2), rng.shape(2, high=3)])
    taps = rng.choice([(2, 2), (3, 3), (4, 4), (5, 5), (1, 3), rng.shape(2, high=6)])
    padding, filters = rng.choice([SAME, SAME, VALID]), rng.integer(1, 6)
    size = [
        size * stride + (padding == VALID) * max(count - stride, 0)
        for size, stride, count in zip(x.shape[1:3], strides, taps, strict=True)
    ]
    options = {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}
    weights = filters, *taps, x.shape[3]
    return _layer(rng, "TRANSPOSE_CONV", x, weights, 0, (1, *size, filters), options)


def dense(rng):
    """With few inputs and many units, Prepare needs more room than the finished arena."""
    leading, units = rng.shape((1, 3), high=3), rng.choice([1, 10, 64, 128, 300])
    x = tensor((*leading, rng.choice(DEPTHS)), rng.choice([i8, i8, i16]), 0.02)
    options = {"keep_num_dims": True}
    return _layer(rng, "FULLY_CONNECTED", x, (units, x.shape[-1]), 0, (*leading, units), options)


def strided_row(rng):
    """A Conv1D."""
    x = tensor((1, 1, rng.integer(8, 30), rng.choice([2, 4, 8])), i8, 0.02, 9)
    taps, stride, padding = rng.integer(2, 8), rng.integer(1, 4), rng.choice([SAME, VALID])
    width = (x.shape[2] - (1 if padding == SAME else taps)) // stride + 1
    options = {"padding": padding, "stride_h": 1, "stride_w": stride}
    return _layer(rng, "CONV_2D", x, (5, 1, taps, x.shape[3]), 0, (1, 1, width, 5), options)


def offset_weights(rng):
    model = dense(rng)
    model.graphs[0].nodes[0].inputs[1].quantization.zero_points[:] = 40
    return model


def activated(rng):
    """A TRANSPOSE_CONV whose ReLU clamps only if the zero point leaves room below it."""
    model = transposed(rng)
    layer = model.graphs[0].nodes[0]
    layer.options["fused_activation_function"] = rng.choice([RELU, RELU6])
    layer.outputs[0].quantization.zero_points[:] = rng.choice([-128, 0])
    return model


def softmax(rng):
    """Its result is read only afterwards, so whatever lies behind its scratch is still needed."""
    x = tensor((1, *rng.shape((0, 2), high=6), rng.choice([3, 40])), i8, 0.05)
    other, y = tensor(4, i8, 0.05), tensor(x.shape, i8, 1 / 256, -128)
    return network([node("SOFTMAX", x, y, beta=1.0), node("RESHAPE", other, like(other))])


def tangle(rng):
    """Tensors of many sizes and lifetimes, for the planner."""
    made = [tensor((1, rng.integer(1, 200)), f32) for _ in range(3)]
    nodes = []
    for _ in range(rng.integer(5, 60)):
        parts = [rng.choice(made[-rng.choice([2, 4, 99]) :]) for _ in range(2)]
        width = sum(part.size for part in parts)
        if width < 900 and rng.chance():
            nodes.append(node("CONCATENATION", parts, tensor((1, width), f32), axis=1))
        else:
            kept = rng.integer(1, parts[0].size)
            operands = [parts[0], constant([0, 0]), constant([1, kept])]
            nodes.append(node("SLICE", operands, tensor((1, kept), f32)))
        made += nodes[-1].outputs
    return network(nodes)


def planned_offline(rng):
    """Some offsets are given, one of them to a variable."""
    model = tangle(rng)
    tensors = model.graphs[0].tensors
    tensors += [variable(50, f32), variable(70, f32)]
    offsets = [16 * rng.integer(0, 500) if rng.chance(0.3) else -1 for _ in tensors[2:]]
    plan = [1, 0, len(tensors), *offsets, -1, 16 * rng.integer(0, 900)]
    model.metadata["OfflineMemoryAllocation"] = np.array(plan, "<i4").tobytes()
    return model


def branches(rng):
    """A subgraph that is called twice, one that is never called, and a tensor that nothing uses."""
    shape, flag = rng.integer(50, 300), tensor(1, bool)

    def chain(op):
        links = [tensor(shape, f32) for _ in range(rng.integer(2, 5))]
        return graph([node(op, a, b) for a, b in pairwise(links)])

    x, y, z = (tensor(shape, f32) for _ in range(3))
    main = graph(
        [
            node("IF", [flag, x], y, then_subgraph_index=1, else_subgraph_index=2),
            node("IF", [flag, y], z, then_subgraph_index=2, else_subgraph_index=1),
        ]
    )
    main.tensors.append(tensor(rng.integer(1, 3000), f32))
    return network(main, chain("NEG"), chain("ABS"), chain("SIN"))


def resources(rng):
    nodes = []
    for index in range(rng.integer(1, 12)):
        handle, x = resource(), tensor(rng.integer(1, 300), i8, 0.1)
        nodes += [
            node("VAR_HANDLE", [], handle, container="", shared_name=f"state {index}"),
            node("READ_VARIABLE", handle, like(x)),
            node("ASSIGN_VARIABLE", [handle, x], []),
        ]
    return network(nodes)


def misdeclared(rng):
    """The kernel replaces an output's shape with a smaller or a larger one."""
    table, indices = constant(rng.array((9, 40), f32)), constant(rng.array(30, i32, 0, 8))
    rows, x = tensor((rng.choice([1, 200]), 40), f32), tensor((30, 40), f32)
    return network([node("GATHER", [table, indices], rows, axis=0), node("ADD", [x, x], like(x))])


def compressed(rng):
    """In the form that needs a build with USE_TFLM_COMPRESSION."""
    model = rng.choice([convolution, depthwise, dense, transposed])(rng)
    weights = model.graphs[0].nodes[0].inputs[1]
    indices = rng.array(weights.size, i8, 0, 3)
    table = rng.array((len(weights.quantization.scales), 4), i8, -127, 127)
    return with_compression_metadata(model, weights, packed(indices, 2), table, 2)


def _typed(shape, dtype):
    return tensor(shape, dtype, 0.05) if dtype in (i8, i16) else tensor(shape, dtype)


def broadcast(op, dtype, rank, is_whole):
    """Older kernels take fewer axes, and fewer still where they broadcast."""
    x = _typed((2, 3, 2, 2, 3, 2)[:rank], dtype)
    other = _typed(x.shape if is_whole else (1, *x.shape[1:-1], 1), dtype)
    return one_op(op, [x, other], tensor(x.shape, bool) if op == "LESS" else like(x))


def reduced(op, dtype, rank, axes):
    x = _typed((2, 3, 2, 4, 3, 2)[:rank], dtype)
    y = _typed(x.shape[axes:], dtype)
    return one_op(op, [x, constant(list(range(axes)))], y, keep_dims=False)


def on_six_axes(op, dtype):
    x = _typed((2, 3, 2, 2, 3, 2), dtype)
    if op == "CONCATENATION":
        return one_op(op, [x, like(x)], _typed((4, *x.shape[1:]), dtype), axis=0)
    return one_op(op, [x], like(x))


def pooled_batch(op, dtype):
    options = {"padding": VALID, "stride_h": 2, "stride_w": 2}
    x, y = _typed((2, 4, 6, 3), dtype), _typed((2, 2, 3, 3), dtype)
    return one_op(op, [x], y, filter_height=2, filter_width=2, **options)


def dense_of_rank(rank):
    x, options = _typed((2, 1, 3, 2, 8)[-rank:], i8), {"keep_num_dims": True}
    return _layer(Rng(0), "FULLY_CONNECTED", x, (1, 8), 0, (*x.shape[:-1], 1), options)


def _for_older_trees():
    binary = "ADD", "SUB", "MUL", "DIV", "MAXIMUM", "SQUARED_DIFFERENCE", "LESS", "FLOOR_DIV"
    grids = {
        broadcast: (binary, (f32, i8, i16, i32), (4, 5, 6), (False, True)),
        reduced: (("MEAN", "SUM", "REDUCE_MAX"), (f32, i8), (4, 6), (2, 3)),
        on_six_axes: (("RESHAPE", "RELU", "TANH", "ABS", "CONCATENATION"), (f32, i8)),
        pooled_batch: (("AVERAGE_POOL_2D", "MAX_POOL_2D"), (f32, i8, i16)),
        dense_of_rank: ((1, 5),),
    }
    for make, grid in grids.items():
        for choice in product(*grid):
            words = (getattr(each, "__name__", each) for each in choice)
            yield "-".join(map(str, (make.__name__, *words))), make(*choice)


COUNTS = {
    convolution: 120,
    depthwise: 120,
    transposed: 80,
    dense: 40,
    strided_row: 80,
    offset_weights: 30,
    activated: 20,
    softmax: 12,
    tangle: 10,
    planned_offline: 10,
    branches: 4,
    resources: 4,
    misdeclared: 4,
    compressed: 12,
}


def board_models():
    """Networks or files, by name."""
    names = ((f"{make.__name__}-{n}", make) for make, count in COUNTS.items() for n in range(count))
    return {name: make(Rng(name)) for name, make in names} | dict(_for_older_trees())
