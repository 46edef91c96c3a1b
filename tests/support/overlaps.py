"""One-node models whose memory plan lets the output overlap an input."""

import numpy as np

from . import board_models
from .builders import SAME, VALID, constant, f32, i8, i16, like, network, node, tensor


def planned(model, offsets):
    """Gives these tensors their offsets, and leaves the others to TFLM."""
    tensors = [each for graph in model.graphs for each in graph.tensors]
    words = [1, 0, len(tensors), *(offsets.get(each, -1) for each in tensors)]
    model.metadata["OfflineMemoryAllocation"] = np.array(words, "<i4").tobytes()
    return model


def with_lead(model, lead):
    """The output starts `lead` bytes before the first input."""
    graph = model.graphs[0]
    return planned(model, {graph.inputs[0]: lead, graph.outputs[0]: 0})


def _padding(rng):
    x = tensor((1, *rng.shape(3, high=6)), rng.choice([i8, f32]), 0.1, 3)
    margins = [[0, 0], *([rng.integer(0, 2), rng.integer(0, 2)] for _ in range(3))]
    shape = [length + sum(ends) for length, ends in zip(x.shape, margins, strict=True)]
    return network(node("PAD", [x, constant(margins)], like(x, shape)))


def _pool(rng):
    x = tensor((rng.integer(1, 2), *rng.shape(3, low=3, high=9)), rng.choice([i8, f32]), 0.1, 3)
    taps, strides, padding = rng.shape(2, high=3), rng.shape(2, high=3), rng.choice([SAME, VALID])
    extents = taps if padding == VALID else (1, 1)
    size = [(n - e) // s + 1 for n, e, s in zip(x.shape[1:], extents, strides, strict=False)]
    options = {"filter_height": taps[0], "filter_width": taps[1], "padding": padding}
    options |= {"stride_h": strides[0], "stride_w": strides[1]}
    op = rng.choice(["AVERAGE_POOL_2D", "MAX_POOL_2D"])
    return network(node(op, x, like(x, (x.shape[0], *size, x.shape[3])), **options))


def _unary(op, dtype, quantization=(), result=None):
    def make(rng):
        x = tensor((rng.integer(1, 4), rng.integer(5, 40)), dtype, *quantization)
        y = tensor(x.shape, *result) if result else like(x)
        return network(node(op, x, y, **({"beta": 1.0} if op == "SOFTMAX" else {})))

    return make


def _binary(op, dtype):
    def make(rng):
        quantization = (0.05, 2) if dtype == i8 else ()
        x = tensor((1, *rng.shape(3, high=6)), dtype, *quantization)
        other = like(x, rng.choice([x.shape, x.shape[-1:], (1, x.shape[1], 1, 1)]))
        return network(node(op, [x, other], like(x)))

    return make


FLOAT_UNARY = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG LOGISTIC NEG RELU RELU6 ROUND RSQRT SIN"
KINDS = {
    "convolution": board_models.convolution,
    "depthwise": board_models.depthwise,
    "depthwise-int16": lambda rng: board_models.depthwise(rng, i16),
    "pool": _pool,
    "dense": board_models.dense,
    "pad": _padding,
    **{op: _unary(op, f32) for op in f"{FLOAT_UNARY} SOFTMAX SQRT SQUARE TANH".split()},
    **{f"{op}-int8": _unary(op, i8, (0.05, 2)) for op in ("ABS", "ELU", "HARD_SWISH", "RELU")},
    "SOFTMAX-int8": _unary("SOFTMAX", i8, (0.05, 2), (i8, 1 / 256, -128)),
    "LOGISTIC-int8": _unary("LOGISTIC", i8, (0.05, 2), (i8, 1 / 256, -128)),
    "QUANTIZE": _unary("QUANTIZE", f32, (), (i8, 0.05, 2)),
    "QUANTIZE-wider": _unary("QUANTIZE", i8, (0.05, 2), (i16, 0.001)),
    "DEQUANTIZE": _unary("DEQUANTIZE", i8, (0.05, 2), (f32,)),
    **{
        f"{op}-{dtype.__name__}": _binary(op, dtype)
        for op in ("ADD", "DIV", "MAXIMUM", "MINIMUM", "MUL", "SQUARED_DIFFERENCE", "SUB")
        for dtype in ((f32,) if op == "DIV" else (f32, i8))
    },
}
