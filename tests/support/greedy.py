"""Tiny models that ask for far too much. As a script, it shows how each is refused, under caps."""

import json
import sys
import time

import numpy as np

import tinykernels as tk
from support import (
    SAME,
    VALID,
    constant,
    f32,
    graph,
    i8,
    i16,
    i32,
    like,
    network,
    node,
    resource,
    tensor,
    to_bytes,
    u32,
    u64,
    variable,
)
from tinykernels._engine.runtime import cache, saved_state

MIB = 1 << 20
MEMORY_CAP = 1536 * MIB  # beyond what Python and NumPy have mapped
CPU_SECONDS_CAP = 120
UNIT = {"stride_h": 1, "stride_w": 1}


def image(side):
    return tensor((1, side, side, 1), f32)


def flag():
    return tensor(1, bool)


def huge_tensor():
    return node("ABS", image(1 << 15), image(1 << 15))


def many_large_tensors():
    x, results = image(1 << 13), [image(1 << 13) for _ in range(40)]
    total = node("ADD_N", results, like(x))
    return [*(node("ABS", x, y) for y in results), total]


def many_outputs():
    x = image(1 << 13)
    return graph([], [x], [x] * 40)


def long_delay():
    return node("SignalDelay", tensor(1, i16), tensor(1, i16), delay_length=400 * MIB)


def large_variables():
    states = [variable(100 * MIB, i8, 1.0, 5) for _ in range(40)]
    return graph([node("MAXIMUM", [v, v], like(v)) for v in states], [], [])


def large_resource():
    handle, value = resource(), tensor(1000 * MIB, i8, 1.0, 5)
    return graph([node("VAR_HANDLE", [], handle), node("READ_VARIABLE", handle, value)], [], [])


def padded_svdf_state():
    batch, memory = 1 << 24, 2
    weights = constant(np.ones((1, 1), f32)), constant(np.ones((1, memory), f32))
    inputs = [tensor((batch, 1), f32), *weights, None, variable((batch, memory), f32)]
    return graph([node("SVDF", inputs, tensor((batch, 1), f32), rank=1)], inputs[:1])


def folded_constants():
    shape = constant([50 * MIB])
    return graph([node("FILL", [shape, constant(1.0)], tensor(50 * MIB, f32)) for _ in range(40)])


def many_long_ffts():
    x, length = tensor(1, f32), 1 << 22
    ffts = [
        node("SignalRfft", x, tensor(length + 2, f32), T=0, fft_length=length) for _ in range(40)
    ]
    return graph(ffts, [x], [])


def high_rank():
    return node("ABS", tensor((1,) * 9, f32), tensor((1,) * 9, f32))


def pool(side, window):
    options = {"filter_height": window, "filter_width": window, "padding": SAME, **UNIT}
    return node("AVERAGE_POOL_2D", image(side), image(side), **options)


def vast_pool():
    return pool(6000, 6000)


def deaf_pool():
    return pool(1000, 150)


def vast_convolution():
    inputs = image(6000), image(3000)
    return node("CONV_2D", inputs, image(3001), padding=VALID, **UNIT)


def vast_product():
    return node("BATCH_MATMUL", [tensor((8000, 8000), f32)] * 2, tensor((8000, 8000), f32))


def vast_filter_bank():
    channels = 1 << 24
    weights, bands = tensor(32767, i16), tensor(channels + 1, i16)
    inputs = [tensor(32767, u32), weights, weights, bands, bands, bands]
    return node("SignalFilterBank", inputs, tensor(channels, u64), num_channels=channels)


def vast_suppression():
    count = 1 << 20
    inputs = [tensor(shape, f32) for shape in ((1, count, 4), (1, count, 1), (count, 4))]
    outputs = [tensor(shape, f32) for shape in ((1, count, 4), (1, count), (1, count), 1)]
    options = {"max_detections": count, "max_classes_per_detection": 1, "num_classes": 1}
    return node("TFLite_Detection_PostProcess", inputs, outputs, nms_iou_threshold=0.5, **options)


def nested_branches(levels, width=1):
    """Each level calls the next twice."""
    graphs = []
    for level in range(1, levels + 1):
        x, y = flag(), flag()
        call = node(
            "IF", [x] * (width + 1), y, then_subgraph_index=level, else_subgraph_index=level
        )
        graphs.append(graph(call, [x] * (width if graphs else 1)))
    x = flag()
    return network(*graphs, graph([node("LOGICAL_NOT", x, flag())], [x] * width))


def doubling_subgraphs():
    return nested_branches(16)


def wide_subgraphs():
    return nested_branches(12, width=200)


def recursion():
    return graph(node("CALL_ONCE", [], [], init_subgraph_index=0), [], [])


def called_often(nodes, levels=14):
    """Within the limit on nodes: a graph without inputs or outputs, inlined 2^levels times."""
    calls = (
        [node("CALL_ONCE", [], [], init_subgraph_index=level + 1) for _ in "ab"]
        for level in range(levels)
    )
    return network(*(graph(pair, [], []) for pair in calls), graph(nodes, [], []))


def doubling_within_the_limit():
    return nested_branches(14)


def doubling_layers():
    weights = constant(np.ones((2, 3, 3, 2), i8), 0.01)
    x, y = variable((1, 4, 4, 2), i8, 0.1), tensor((1, 8, 8, 2), i8, 0.1)
    options = {"padding": SAME, "stride_h": 2, "stride_w": 2}
    return called_often(node("TRANSPOSE_CONV", [constant(y.shape), weights, x], y, **options))


def doubling_steps():
    parts = [variable(1, f32)] * 100
    return called_often(node("PACK", parts, tensor((100, 1), f32), values_count=100), levels=12)


def doubling_reads_of_a_constant():
    axes, x = tensor(MIB // 2, i32), variable(2, f32)
    fill = node("FILL", [constant(axes.shape), constant(0)], axes)
    return called_often([fill, *(node("SUM", [x, axes], tensor((), f32)) for _ in "abc")], 12)


def delay_within_the_limit():
    return node("SignalDelay", tensor(1, i16), tensor(1, i16), delay_length=100 * MIB)


def longest_fft():
    return node("SignalRfft", tensor(1, f32), tensor(4 * MIB + 2, f32), T=0, fft_length=4 * MIB)


def wide_depthwise():
    x = tensor((1, 1, 100 * MIB, 4), i8, 0.1, 3)
    inputs = x, constant(np.ones((1, 1, 1, 4), i8), 0.1), constant(np.ones(4, i32), 0.01)
    return node("DEPTHWISE_CONV_2D", inputs, like(x), padding=SAME, depth_multiplier=1, **UNIT)


def many_channels():
    inputs = tensor((1, 1, 1, 1), i8, 0.1), tensor((100 * MIB, 1, 1, 1), i8, 0.1)
    return node("CONV_2D", inputs, tensor((1, 1, 1, 100 * MIB), i8, 0.1), padding=SAME, **UNIT)


def vast_handle():
    handle, y = tensor(200 * MIB, i32), tensor((2, 100 * MIB), i32)
    return [node("VAR_HANDLE", [], handle), node("RESHAPE", [handle, constant(y.shape)], y)]


def vast_resize():
    y = tensor((1, 1, 60 * MIB, 1), f32)
    return node("RESIZE_BILINEAR", [image(1), constant(y.shape[1:3])], y)


# These load.


def large_constant():
    """It is made in each call."""
    return node("FILL", [constant([60 * MIB]), constant(1.0)], tensor(60 * MIB, f32))


def large_images():
    """Only a call touches their memory."""
    x, y = image(1 << 13), image(1 << 13)
    return [node("ABS", x, y), node("NEG", y, like(y))]


def largest_delay():
    return node("SignalDelay", tensor(1, i16), tensor(1, i16), delay_length=12 * MIB)


def largest_fft():
    length = 5 << 18
    return node("SignalRfft", tensor(1, f32), tensor(length + 2, f32), T=0, fft_length=length)


def long_histories():
    """Not all of them are followed."""
    x, nodes, length = tensor(1, i8, 1.0), [], 500_000
    bounds = constant([1]), constant([length])
    for name in "abcde":
        handle, old, window, new = resource(), *(like(x, length + n) for n in (0, 1, 0))
        nodes += [
            node("VAR_HANDLE", [], handle, shared_name=name),
            node("READ_VARIABLE", handle, old),
            node("CONCATENATION", [old, x], window, axis=0),
            node("SLICE", [window, *bounds], new),
            node("ASSIGN_VARIABLE", [handle, new], []),
        ]
    return graph(nodes, x, window)


# These fail later.


def endless_loop(body=None):
    x, y, carried = tensor(1, i32), tensor(1, i32), tensor(1, i32)
    loop = node("WHILE", x, y, cond_subgraph_index=1, body_subgraph_index=2)
    verdict = graph(node("EQUAL", [carried, carried], flag()))
    unchanged = tensor(1, i32)
    return network(loop, verdict, graph(body or [], [unchanged], [unchanged]))


def endless_heavy_loop():
    state = variable((2000, 2000), i8, 1.0)
    return endless_loop([node("MAXIMUM", [state, state], like(state))])


def many_streams():
    delay = tk.Delay(1000)
    pieces = np.frombuffer(b"int16", np.uint8), np.array([100_000, 1], u32), np.zeros(4, i16)
    delay.set_state(saved_state.encode(delay._fingerprint(), pieces))


def _peak_bytes():
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) << 10 for line in file if line.startswith("VmHWM"))


def _outcome(name, calls, base):
    """The error, the file's size, the CPU time, and how far the peak of memory has grown."""
    data, kind, message, start = b"", None, "", time.process_time()
    cache.forget_all()
    try:
        data = to_bytes(globals()[name]())
        model = tk.Model(data)
        if calls:
            model(*(np.zeros(port.shape, port.dtype) for port in model.inputs))
    except (ValueError, MemoryError) as error:
        kind, message = type(error).__name__, str(error)
    return kind, message, len(data), time.process_time() - start, _peak_bytes() - base


if __name__ == "__main__":
    import resource as limits

    with open("/proc/self/statm") as file:
        mapped = int(file.read().split()[0]) * limits.getpagesize()
    limits.setrlimit(limits.RLIMIT_AS, (mapped + MEMORY_CAP,) * 2)
    limits.setrlimit(limits.RLIMIT_CPU, (CPU_SECONDS_CAP,) * 2)
    base = _peak_bytes()
    print(json.dumps({name: _outcome(name, "endless" in name, base) for name in sys.argv[1:]}))
