"""Models of one op, in every type that it takes and at a small and a large shape."""

from __future__ import annotations

import functools
import importlib
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tinykernels as tk
from tinykernels._engine import tflite
from tinykernels._engine.graph import Graph, Network, Node, Quantization, Shape, Tensor
from tinykernels._model import network_of
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import Task, best_times

from .inputs import random_array
from .race import quiet
from .results import Benchmark, Figure, Result, geometric_mean

_SHAPES = {"small": (1, 6, 10, 12), "large": (1, 56, 48, 40)}
_DTYPES = "float32", "int8", "uint8", "int16", "int32", "bool"
_UNARY = (
    "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH L2_NORMALIZATION LEAKY_RELU LOG LOGICAL_NOT "
    "LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SIGN SIN SOFTMAX "
    "SQRT SQUARE TANH ZEROS_LIKE"
)
_BINARY = (
    "ADD ATAN2 DIV FLOOR_DIV FLOOR_MOD LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL POW PRELU "
    "SQUARED_DIFFERENCE SUB"
)
_COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
_REDUCTIONS = "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM"
_OPTIONS: dict[str, dict[str, Any]] = {
    "SOFTMAX": {"beta": 1.0},
    "LEAKY_RELU": {"alpha": 0.1},
    **{
        op: {"fused_activation_function": 0}
        for op in ("ADD", "DIV", "L2_NORMALIZATION", "MUL", "SUB")
    },
}
# The scale and zero point that these ops demand of an int8 output.
_FIXED = {
    "LOGISTIC": (1 / 256, -128),
    "SOFTMAX": (1 / 256, -128),
    "TANH": (1 / 128, 0),
    "L2_NORMALIZATION": (1 / 128, 0),
    "LOG_SOFTMAX": (1 / 16, 127),
}
_BY_ROWS = "L2_NORMALIZATION", "LOG_SOFTMAX", "SOFTMAX"
_MOST_TIMES_MUL = 3  # for a quantized elementwise op

Build = Callable[[Tensor], Node]  # from the first input


def _tensor(shape: Shape, dtype: Any, scale: float = 1 / 16, zero_point: int = -128) -> Tensor:
    """Takes the quantization as for int8. Its values are positive, which every op accepts."""
    dtype = np.dtype(dtype)
    pairs = {
        "int8": (scale, zero_point),
        "uint8": (scale, zero_point + 128),
        "int16": (2.0**-12, 0),
    }
    return Tensor(
        shape, dtype, Quantization.of(*pairs[dtype.name]) if dtype.name in pairs else None
    )


def _values(tensor: Tensor, seed: int) -> np.ndarray:
    values = random_array(tensor.shape, tensor.dtype, seed)
    if tensor.dtype.kind == "b":
        return values
    if tensor.dtype.kind == "f":
        return 4 * values + np.float32(0.1)
    return np.maximum(np.abs(values) if tensor.itemsize > 1 else values, tensor.zero_point + 1)


def _constant(like: Tensor, shape: Shape, zero_point: int = -128) -> Tensor:
    tensor = _tensor(shape, like.dtype, 1 / 32, zero_point)
    tensor.data = _values(tensor, 1)
    return tensor


def _integers(*values: Any) -> Tensor:
    return Tensor(np.shape(values), np.dtype(np.int32), data=np.array(values, np.int32))


def _like(x: Tensor) -> Tensor:
    return Tensor(x.shape, x.dtype, x.quantization)


def _computed(op: str, inputs: list[Any], dtype: Any = None, **options: Any) -> Node:
    """The output has a scale of its own. Its shape is found when the model is loaded."""
    y = _tensor(inputs[0].shape, dtype or inputs[0].dtype, *_FIXED.get(op, (0.1137, -100)))
    if op in _FIXED and y.dtype == np.int16:
        y.quantization = Quantization.of(2.0**-15)
    return Node(op, inputs, [y], _OPTIONS.get(op, {}) | options)


def _moved(op: str, x: Tensor, *others: Tensor, **options: Any) -> Node:
    return Node(op, [x, *others], [_like(x)], options)


def _binary(op: str, form: str, x: Tensor) -> Node:
    other = _like(x) if form == "" else _constant(x, x.shape[-1:] if form == "by channel" else (1,))
    if op == "PRELU" and x.dtype == np.int16:
        other = _constant(_tensor((), np.int8), other.shape, 0)
    if op in ("MAXIMUM", "MINIMUM"):
        other.quantization = x.quantization
        return _moved(op, x, other)
    return _computed(op, [x, other], bool if op in _COMPARISONS.split() else None)


def _reduction(op: str, axes: tuple[int, ...], x: Tensor) -> Node:
    if op in ("REDUCE_MAX", "REDUCE_MIN"):
        return _moved(op, x, _integers(*axes), keep_dims=False)
    return _computed(op, [x, _integers(*axes)], keep_dims=False)


def _layer(op: str, taps: int, is_fed: bool, x: Tensor) -> Node:
    depth = x.shape[3]
    shape = {"FULLY_CONNECTED": (depth, depth), "DEPTHWISE_CONV_2D": (1, taps, taps, depth)}.get(
        op, (depth, taps, taps, depth)
    )
    kind = _tensor((), np.int8) if x.dtype == np.int16 else x
    weights, options = _constant(kind, shape, 0), {"fused_activation_function": 1}
    wide = {"float32": np.float32, "int16": np.int64}.get(x.dtype.name, np.int32)
    scale = Quantization.of(x.scale * weights.scale) if x.scale else None
    bias = Tensor((depth,), np.dtype(wide), scale, np.ones(depth, wide))
    weights.data = None if is_fed else weights.data
    y = _tensor(x.shape, x.dtype, 8)
    if op != "FULLY_CONNECTED":
        options |= {"padding": 0, "stride_h": 1, "stride_w": 1}
    if op == "TRANSPOSE_CONV":
        size = _integers(1, 2 * x.shape[1], 2 * x.shape[2], depth)
        return Node(op, [size, weights, x, bias], [y], options | {"stride_h": 2, "stride_w": 2})
    return Node(
        op, [x, weights, bias], [y], options | ({"depth_multiplier": 1} if "DEPTHW" in op else {})
    )


def _pool(op: str, x: Tensor) -> Node:
    window = {"filter_height": 3, "filter_width": 3, "stride_h": 2, "stride_w": 2}
    return _moved(op, x, padding=0, **window)


def _doubled(x: Tensor) -> Tensor:
    return _integers(2 * x.shape[1], 2 * x.shape[2])


def _number(value: int) -> Tensor:
    return Tensor((), np.dtype(np.int32), data=np.array(value, np.int32))


_MARGINS = [0, 0], [1, 1], [1, 1], [0, 0]
_OTHERS: dict[str, Build] = {
    "ADD_N": lambda x: _computed("ADD_N", [x, _like(x), _like(x)]),
    "ARG_MAX": lambda x: _computed("ARG_MAX", [x, _integers(3)], np.int32, output_type=2),
    "ARG_MIN": lambda x: _computed("ARG_MIN", [x, _integers(1)], np.int32, output_type=2),
    "BATCH_MATMUL": lambda x: _computed("BATCH_MATMUL", [x, _like(x)], adj_y=True),
    "BROADCAST_TO": lambda x: _moved("BROADCAST_TO", x, _integers(2, *x.shape[1:])),
    "CAST to float32": lambda x: _computed("CAST", [x], np.float32),
    "CAST to int32": lambda x: _computed("CAST", [x], np.int32),
    "CONCATENATION": lambda x: _moved("CONCATENATION", x, _like(x), axis=3),
    "CUMSUM": lambda x: _computed("CUMSUM", [x, _number(1)], exclusive=False),
    "CUMSUM of rows": lambda x: _computed("CUMSUM", [x, _number(3)], exclusive=False),
    "DEPTH_TO_SPACE": lambda x: _moved("DEPTH_TO_SPACE", x, block_size=2),
    "DEQUANTIZE": lambda x: _computed("DEQUANTIZE", [x], np.float32),
    "GATHER": lambda x: _moved("GATHER", x, _integers(3, 0, 5, 5), axis=1),
    "GATHER of channels": lambda x: _moved("GATHER", x, _integers(3, 0, 5, 5), axis=3),
    "GATHER_ND": lambda x: _moved("GATHER_ND", x, _integers([0, 1], [0, 4], [0, 2])),
    "MIRROR_PAD": lambda x: _moved("MIRROR_PAD", x, _integers(*_MARGINS), mode=0),
    "PACK": lambda x: _moved("PACK", x, _like(x), values_count=2, axis=4),
    "PAD": lambda x: _moved("PAD", x, _integers(*_MARGINS)),
    "PAD of channels": lambda x: _moved("PAD", x, _integers(*[[0, 0]] * 3, [0, 8])),
    "QUANTIZE to int8": lambda x: _computed("QUANTIZE", [x], np.int8),
    "QUANTIZE to uint8": lambda x: _computed("QUANTIZE", [x], np.uint8),
    "QUANTIZE to int16": lambda x: _computed("QUANTIZE", [x], np.int16),
    "RESHAPE": lambda x: _moved("RESHAPE", x, _integers(x.size)),
    "RESIZE_BILINEAR": lambda x: _moved("RESIZE_BILINEAR", x, _doubled(x), half_pixel_centers=True),
    "RESIZE_NEAREST_NEIGHBOR": lambda x: _moved("RESIZE_NEAREST_NEIGHBOR", x, _doubled(x)),
    "REVERSE_V2": lambda x: _moved("REVERSE_V2", x, _integers(2)),
    "SELECT_V2": lambda x: Node("SELECT_V2", [_tensor(x.shape, bool), x, _like(x)], [_like(x)]),
    "SLICE": lambda x: _moved("SLICE", x, _integers(0, 1, 1, 4), _integers(1, -1, -1, 8)),
    "SPACE_TO_BATCH_ND": lambda x: _moved(
        "SPACE_TO_BATCH_ND", x, _integers(2, 2), _integers([0, 0], [0, 0])
    ),
    "SPACE_TO_DEPTH": lambda x: _moved("SPACE_TO_DEPTH", x, block_size=2),
    "SPLIT": lambda x: Node("SPLIT", [_number(3), x], [_like(x), _like(x)], {"num_splits": 2}),
    "STRIDED_SLICE": lambda x: _moved(
        "STRIDED_SLICE",
        x,
        _integers(0, 0, 0, 0),
        _integers(*x.shape),
        _integers(1, 1, 1, 2),
        offset=False,
    ),
    "TILE": lambda x: _moved("TILE", x, _integers(1, 1, 2, 2)),
    "TOPK_V2": lambda x: Node("TOPK_V2", [x, _number(3)], [_like(x), _tensor((), np.int32)]),
    "TRANSPOSE to NCHW": lambda x: _moved("TRANSPOSE", x, _integers(0, 3, 1, 2)),
    "TRANSPOSE of rows": lambda x: _moved("TRANSPOSE", x, _integers(0, 2, 1, 3)),
}


def _unary(op: str, x: Tensor) -> Node:
    return _computed(op, [x])


def _builders() -> Iterator[tuple[str, Build]]:
    for op in _UNARY.split():
        yield op, functools.partial(_unary, op)
    for op in *_BINARY.split(), *_COMPARISONS.split():
        for form in "", "by channel", "by a number":
            yield f"{op} {form}".strip(), functools.partial(_binary, op, form)
    for op in _REDUCTIONS.split():
        for form, axes in ("pixels", (1, 2)), ("channels", (3,)), ("all", (0, 1, 2, 3)):
            yield f"{op} over {form}", functools.partial(_reduction, op, axes)
    for op in "AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D":
        yield op, functools.partial(_pool, op)
    for op, sizes in (
        ("FULLY_CONNECTED", "1"),
        ("CONV_2D", "13"),
        ("DEPTHWISE_CONV_2D", "35"),
        ("TRANSPOSE_CONV", "24"),
    ):
        for taps in sizes:
            yield f"{op} {taps}x{taps}", functools.partial(_layer, op, int(taps), False)
        yield f"{op} with fed weights", functools.partial(_layer, op, int(sizes[-1]), True)
    yield from _OTHERS.items()


def _model(node: Node) -> tk.Model:
    fed = [tensor for tensor in node.inputs if tensor and tensor.data is None]
    draft = tk.Model(tflite.write(Network([Graph([node], fed, node.outputs)])), target="litert")
    return tk.Model(tflite.write(network_of(draft)), target="litert")  # with its true shapes


def _inputs(model: tk.Model) -> list[np.ndarray]:
    return [_values(tensor, seed) for seed, tensor in enumerate(network_of(model).graphs[0].inputs)]


def _race(build: Build, shape: Shape, dtype: str, name: str, seconds: float) -> Result | None:
    """Returns None for a type that the op does not take."""
    try:
        model = _model(node := build(x := _tensor(shape, dtype)))
        model(*(inputs := _inputs(model)))
    except ValueError:
        return None
    tasks: dict[str, Task] = {"call": (model, inputs)}
    targets = {("call", "litert"): 0.9}
    load = functools.partial(peers.litert, model.to_tflite(), len(node.outputs))
    with quiet():
        if peers.is_installed("litert") and _succeeds(lambda: load()(*inputs)):
            tasks["litert"] = load(), inputs
    is_elementwise = (
        node.op in f"{_UNARY} {_BINARY} {_COMPARISONS}".split() and node.op not in _BY_ROWS
    )
    if is_elementwise and x.quantization:
        product = _model(_binary("MUL", "", x))
        tasks["mul"], targets["call", "mul"] = (product, _inputs(product)), 1 / _MOST_TIMES_MUL
    times = best_times(tasks, seconds / 20)
    return Result(name, times.pop("call"), None, times, targets, group="ops")


def _succeeds(job: Callable[[], Any]) -> bool:
    """Tries it in a child process, since LiteRT aborts on some types that it lacks."""
    (child := multiprocessing.get_context("fork").Process(target=job)).start()
    child.join()
    return child.exitcode == 0


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    if peers.is_installed("litert"):
        importlib.import_module("ai_edge_litert.interpreter")  # once, and not in each child
    for label, build in _builders():
        for dtype in _DTYPES:
            for size, shape in _SHAPES.items():
                yield f"Op: {label}, {dtype}, {size}", functools.partial(_race, build, shape, dtype)


def summary(results: list[Result]) -> Iterator[Figure]:
    ratios = [ratio for r in results if r.group == "ops" and (ratio := r.speedup("call", "litert"))]
    if ratios:
        yield Figure(
            f"Against LiteRT, geometric mean of {len(ratios)} one-op models", geometric_mean(ratios)
        )
        misses = sum(bool(result.misses) for result in results if result.group == "ops")
        yield Figure("One-op models below a target", misses, "rows")
