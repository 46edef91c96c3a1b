"""Average, max and L2 pooling."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from ..._engine import settings
from ..._engine.graph import Array, DType, Node, Quantization, Shape, Tensor
from ..._engine.limits import MAX_MEMORY_BYTES
from ..._engine.numerics.quantization import FLOAT32_MAX
from ..._engine.program.declarations import find_kernel
from ..._engine.runtime.arguments import as_array, as_float, as_integer, checked_outputs
from ..._native import with_slack
from ..._native.float_mode import default_float_mode
from .activations import ActivationName, activation_code
from .base import apply, compile_graph, result

Padding = Literal["same", "valid"]
_PADDINGS = {"same": 0, "valid": 1}  # as in the schema
_MOST_DIRECT_VALUES, _MOST_DIRECT_CELLS = 1 << 18, 256  # so that such a call is brief


def average_pool(
    x: Any,
    size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: Padding = "valid",
    *,
    activation: ActivationName | None = None,
    quantization: tuple[float, int] | None = None,
    out: Any = None,
) -> Array:
    """Returns the mean of each window of an NHWC or NDHWC array of float32, int16 or int8.

    `size` and `stride` are one number, or one for each spatial axis; `stride` defaults to `size`.
    "same" padding gives ceil(length / stride) windows along an axis, and its cells are not counted.
    Integer means round half away from zero.

    `quantization` is the (scale, zero point) of integer input and output, by default (1, 0). Only
    the activation, which acts on the real values, depends on it.
    """
    return _pool("tk.average_pool", x, size, stride, padding, activation, quantization, out)


def max_pool(
    x: Any,
    size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: Padding = "valid",
    *,
    activation: ActivationName | None = None,
    quantization: tuple[float, int] | None = None,
    out: Any = None,
) -> Array:
    """Returns the largest value of each window, skipping NaN.

    The arguments are as for `average_pool`.
    """
    return _pool("tk.max_pool", x, size, stride, padding, activation, quantization, out)


def l2_pool(
    x: Any,
    size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: Padding = "valid",
    *,
    activation: ActivationName | None = None,
    quantization: tuple[float, int] | None = None,
    out: Any = None,
) -> Array:
    """Returns the root mean square of each window of float32.

    The arguments are as for `average_pool`.
    """
    return _pool("tk.l2_pool", x, size, stride, padding, activation, quantization, out)


def _pool(
    op: str,
    x: Any,
    size: Any,
    stride: Any,
    padding: Any,
    activation: Any,
    quantization: Any,
    out: Any,
) -> Array:
    sizes = _integers(size, "size")
    x = as_array(x)
    parameters = (
        op,
        sizes,
        sizes if stride is None else _integers(stride, "stride"),
        _padding_code(padding),
        0 if activation is None else activation_code(activation),
        None if quantization is None else _scale_and_zero_point(quantization),
    )
    is_small = out is None and 0 < x.size <= _MOST_DIRECT_VALUES and x.ndim in (4, 5)
    if is_small and (call := _direct_call(x.shape, x.dtype, parameters, settings.current())):
        return call(x)
    # A tensor has a limit on its size, but `run` takes any number of images.
    by_image = x.nbytes > MAX_MEMORY_BYTES and len(x) > 1
    images, target = (x[:, None], None) if by_image else (x, out)
    pooled: Array = apply(_node, (images,), *parameters, out=target, timed=by_image)
    if not by_image:
        return pooled
    if out is None:
        return pooled[:, 0]
    checked_outputs((out,), [Tensor(pooled[:, 0].shape, x.dtype)], ())[0][...] = pooled[:, 0]
    return out  # type: ignore[no-any-return]


@functools.lru_cache(128)
def _direct_call(
    shape: Shape, dtype: DType, parameters: tuple[Any, ...], chosen: settings.Settings
) -> Callable[[Array], Array] | None:
    """Returns the kernel for this shape. A small array would spend far longer on compiling."""
    return (for_shape := _direct_calls(len(shape), dtype, parameters, chosen)) and for_shape(shape)


@functools.lru_cache(128)
@default_float_mode()
def _direct_calls(
    rank: int, dtype: DType, parameters: tuple[Any, ...], chosen: settings.Settings
) -> Callable[[Shape], Callable[[Array], Array]] | None:
    """Compiles one example, which checks the parameters. Other shapes change only its geometry."""
    from ..._engine.ops.nn.pooling import over_reads, pool_geometry  # slow to import

    node = _node(example := Tensor((*(1,) * (rank - 1), 64), dtype), *parameters)
    window = [node.options[name] for name in ("sizes", "strides", "padding")]
    node.options["padding"] = _PADDINGS["same"]  # so that it has an output
    steps = compile_graph([node], [example], node.outputs).plan.steps
    if len(steps) != 1 or math.prod(window[0]) > _MOST_DIRECT_CELLS:
        return None
    kernel = find_kernel(steps[0].kernel, chosen.isa)
    fields, (source, target) = kernel.unpack(steps[0].args), (p.offset for p in kernel.pointers)

    def for_shape(shape: Shape) -> Callable[[Array], Array]:
        pooled_shape, geometry = pool_geometry(shape, *window)
        geometry["input_stride"] = math.prod(shape[1:]) * dtype.itemsize
        args = kernel.pack(fields | geometry)

        def call(x: Array) -> Array:
            if (y := np.empty(pooled_shape, dtype)).size:
                kernel.call(args, [(source, with_slack(x) if over_reads(x) else x), (target, y)])
            return y

        return call

    return for_shape


def _integers(value: Any, name: str) -> int | tuple[int, ...]:
    if type(value) is int:
        return value
    if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0:
        return tuple([as_integer(item, f"each {name}") for item in value])
    return as_integer(value, name)


def _padding_code(padding: Any) -> int:
    try:
        return _PADDINGS[str.lower(padding)]
    except (KeyError, TypeError):
        error = ValueError if isinstance(padding, str) else TypeError
        raise error(f"padding must be 'same' or 'valid', found {padding!r}") from None


def _scale_and_zero_point(quantization: Any) -> tuple[float, int]:
    try:
        scale, zero_point = quantization
    except (TypeError, ValueError):
        raise TypeError(
            f"quantization must be (scale, zero_point), found {quantization!r}"
        ) from None
    if not isinstance(scale, numbers.Real):
        raise TypeError(f"the scale must be a number, found {scale!r}")
    return as_float(scale), as_integer(zero_point, "the zero point")


def _node(
    x: Tensor,
    op: str,
    size: int | tuple[int, ...],
    stride: int | tuple[int, ...],
    padding: int,
    activation: int,
    quantization: tuple[float, int] | None,
) -> Node:
    if x.rank not in (4, 5):
        raise ValueError(f"the input must be NHWC or NDHWC, found shape {list(x.shape)}")
    if x.dtype.kind == "i":
        x.quantization = _quantization(x, *(quantization or (1.0, 0)))
    elif quantization is not None and x.dtype.kind == "f":
        raise ValueError(f"quantization is for integer input, found {x.dtype}")
    options = {
        "sizes": _per_axis(size, x.rank - 2, "size"),
        "strides": _per_axis(stride, x.rank - 2, "stride"),
        "padding": padding,
        "activation": activation,
    }
    return Node(op, [x], [result(x.dtype, x)], options)


def _per_axis(value: int | tuple[int, ...], axes: int, name: str) -> tuple[int, ...]:
    if isinstance(value, int):
        return (value,) * axes
    if len(value) != axes:
        raise ValueError(f"{name} must be one number or {axes}, found {list(value)}")
    return value


def _quantization(x: Tensor, scale: float, zero_point: int) -> Quantization:
    if not (0 < scale <= FLOAT32_MAX and np.float32(scale) > 0):
        raise ValueError(f"the scale must be a positive float32, found {scale}")
    limits = np.iinfo(x.dtype)
    if not limits.min <= zero_point <= limits.max:
        raise ValueError(f"the zero point must be a value of {x.dtype}, found {zero_point}")
    return Quantization.of(scale, zero_point)
