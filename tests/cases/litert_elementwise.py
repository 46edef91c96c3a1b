"""Elementwise ops and types that only LiteRT has."""

import numpy as np

from support import (
    Case,
    cases,
    constant,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    like,
    node,
    one_op,
    tensor,
    u8,
    u16,
    u32,
)

from ._elementwise import every_value, operand
from .folded_padding import OPS, padded_convolution
from .reduce import long_reduction

f64, c64 = np.float64, np.complex64


def broadcasting_shapes(rng):
    shape = rng.shape((1, 4), high=5)
    other = tuple(rng.choice([1, n, n]) for n in shape)[rng.integer(0, len(shape)) :]
    return *rng.shuffled([shape, other]), shape


_CASTS = [(a, b) for a in (f32, i32, bool) for b in (i64, u8)]
_CASTS += [(b, a) for a, b in _CASTS] + [(i64, i8), (i16, u16), (u16, f32), (u32, i64), (u8, i64)]
_CASTS += [(f32, f16), (f16, f32), (f32, f64), (f64, f32), (i32, f64), (f64, i32), (f64, bool)]


@cases(seeds=1, types=_CASTS)
def cast(rng, types):
    """A float beyond the integer's range is undefined in LiteRT."""
    x, y = (tensor((3, 7), dtype) for dtype in types)
    if x.dtype.kind == "f" and y.dtype.kind in "iu":
        return Case(one_op("CAST", x, y), lambda: rng.array(x.shape, x.dtype, 0, 250))
    return Case(
        one_op("CAST", x, y), lambda: rng.array(x.shape, x.dtype) * rng.array(x.shape, bool)
    )


@cases(seeds=2, fed=[True, False])
def half_weights(rng, fed):
    weights = constant(rng.array((9, 12), f16))
    weights.data = None if fed else weights.data
    wide = tensor((9, 12), f32)
    layer = node(
        "FULLY_CONNECTED",
        [tensor((2, 12), f32), wide, None],
        tensor((2, 9), f32),
        keep_num_dims=False,
    )
    return Case([node("DEQUANTIZE", weights, wide), layer])


@cases(seeds=3, dtype=[i8, u8])
def dequantize_channels(rng, dtype):
    shape, axis = rng.shape(3, low=2), rng.integer(0, 2)
    zero_points = rng.array(shape[axis], i8, 0, 100)
    x = tensor(shape, dtype, rng.scales(shape[axis]), zero_points, axis)
    return Case(one_op("DEQUANTIZE", x, tensor(shape, f32)))


@cases(seeds=4, op=["ADD", "SUB", "MUL"], dtype=[i64])
@cases(seeds=4, op=["ADD"], dtype=[i32])
def integer_arithmetic(rng, op, dtype):
    a, b, y = (tensor(shape, dtype) for shape in broadcasting_shapes(rng))
    model = one_op(op, [a, b], y, fused_activation_function=rng.integer(0, 3))
    bound = rng.choice([5, 1 << 30])
    return Case(model, lambda: [rng.array(x.shape, dtype, -bound, bound) for x in (a, b)])


@cases(seeds=3, op=["FLOOR_DIV", "FLOOR_MOD"], dtype=[i8, i16, i32])
@cases(seeds=3, op=["FLOOR_MOD"], dtype=[i64])
def floored(rng, op, dtype):
    a, b, y = (tensor(shape, dtype) for shape in broadcasting_shapes(rng))
    return Case(
        one_op(op, [a, b], y),
        lambda: (rng.array(a.shape, dtype, -127, 127), rng.array(b.shape, dtype, -9, 9) | dtype(1)),
    )


@cases(seeds=6, dtype=[f32, i32])
def power(rng, dtype):
    a, b, y = (tensor(shape, dtype) for shape in broadcasting_shapes(rng))
    model = one_op("POW", [a, b], y)
    return Case(
        model,
        lambda: (rng.array(a.shape, dtype, -3, 9), rng.array(b.shape, dtype, 0, 9)),
        libm=dtype == f32,
    )


@cases(seeds=1, exponent=[1.0, 3.0, 7.0, 90.0, 0.0, -2.0, 2.5])
def lone_exponent(rng, exponent):
    x = tensor((5, 8), f32)
    model = one_op("POW", [x, constant(exponent)], like(x))
    return Case(model, libm=True, constant_output=not exponent)


@cases(seeds=2)
def arctangent(rng):
    x = tensor((4, 9), f32)
    return Case(one_op("ATAN2", [x, like(x)], like(x)), specials=True, libm=True)


@cases(
    seeds=3,
    op=["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"],
    dtype=[u8, i8],
)
@cases(seeds=3, op=["EQUAL", "LESS", "GREATER"], dtype=[i16])
def comparison(rng, op, dtype):
    """From a scale of 1 on, LiteRT shifts by a negative count."""
    *shapes, shape = broadcasting_shapes(rng)
    a = tensor(shapes[0], dtype, rng.scale(0.01, 0.9), 0 if dtype == i16 else 3)
    b = like(a, shapes[1]) if "EQUAL" in op else operand(rng, shapes[1], dtype, 0.01, 0.9)
    bounds = (0, 4) if "EQUAL" in op else ()
    return Case(
        one_op(op, [a, b], tensor(shape, bool)),
        lambda: [rng.array(x.shape, dtype, *bounds) for x in (a, b)],
    )


@cases(seeds=3, op=["SELECT"], dtype=[f32, i8, i32, i64])
@cases(seeds=3, op=["SELECT_V2"], dtype=[bool, u8, i32, i64])
def select(rng, op, dtype):
    first, second, shape = broadcasting_shapes(rng)
    if op == "SELECT":
        first, second = rng.choice([shape, shape[:1], ()]), shape
    inputs = [tensor(first, bool), tensor(second, dtype), tensor(shape, dtype)]
    return Case(one_op(op, inputs, tensor(shape, dtype)))


@cases(seeds=2, approximate=[False, True])
def gelu(rng, approximate):
    x = tensor(403, f32)
    steps = [rng.array(403, f32, -bound, bound) for bound in (0.01, 1, 4, 16, 1000)]
    model = one_op("GELU", x, like(x), approximate=approximate)
    return Case(model, steps, bound=1e-6, libm=not approximate)


def _on_every_value(rng, op, x, y, keep=None, **options):
    values = every_value(rng, x.dtype.type)
    values = values[keep(values)] if keep else values
    x.shape = y.shape = values.shape
    return Case(
        one_op(op, x, y, **options), [values], libm=op in ("GELU", "EXP", "LOG", "TANH", "LOGISTIC")
    )


@cases(seeds=3, op=["GELU"], dtype=[i8, u8, i16], approximate=[False, True])
@cases(seeds=3, op=["EXP", "LOG", "SQRT"], dtype=[i8, i16], approximate=[None])
@cases(seeds=3, op=["RELU_N1_TO_1", "RELU_0_TO_1"], dtype=[i8, u8], approximate=[None])
@cases(seeds=3, op=["RELU6"], dtype=[i8, u8, i16], approximate=[None])
def quantized_function(rng, op, dtype, approximate):
    scales = (1 / 16384, 1 / 4096) if dtype == i16 else (1 / 128, 1 / 24)
    x, y = (operand(rng, 1, dtype, *scales) for _ in range(2))
    keep = (lambda values: values >= x.zero_point) if op == "SQRT" else None
    options = {} if approximate is None else {"approximate": approximate}
    return _on_every_value(rng, op, x, y, keep, **options)


@cases(seeds=3, op=["TANH", "LOGISTIC"])
def unsigned_sigmoid(rng, op):
    y = tensor(1, u8, *((1 / 128, 128) if op == "TANH" else (1 / 256, 0)))
    return _on_every_value(rng, op, operand(rng, 1, u8, 1 / 64), y)


@cases(seeds=2, op=["RELU_N1_TO_1", "RELU_0_TO_1", "SIGN"], dtype=[f32])
@cases(seeds=1, op=["SIGN", "NEG", "ABS"], dtype=[i32])
@cases(seeds=1, op=["NEG"], dtype=[i64])
def plain_function(rng, op, dtype):
    x = tensor((3, 13), dtype)
    return Case(one_op(op, x, like(x)), lambda: rng.array(x.shape, dtype, -3, 3) * dtype(1))


@cases(seeds=3, dtype=[f32, i32, i64])
def bucketize(rng, dtype):
    boundaries = sorted(rng.integer(-8, 8) / 2 for _ in range(rng.integer(1, 9)))
    x = tensor((4, 9), dtype)
    model = one_op("BUCKETIZE", x, tensor(x.shape, i32), boundaries=boundaries)
    return Case(model, lambda: rng.array(x.shape, dtype, -5, 5))


@cases(seeds=6)
def rfft(rng):
    lengths = rng.choice([1, 1, 2, 8]), rng.choice([2, 4, 64, 512])
    shape = (*rng.shape((0, 2), high=3), *(max(n + rng.integer(-2, 2), 1) for n in lengths))
    y = tensor((*shape[:-2], lengths[0], lengths[1] // 2 + 1), c64)
    return Case(one_op("RFFT2D", [tensor(shape, f32), constant(lengths)], y), bound=1.2e-7)


@cases(seeds=1, op=["REAL", "IMAG", "COMPLEX_ABS", "CAST"])
def complex_part(rng, op):
    model = one_op(op, tensor((3, 5), c64), tensor((3, 5), f32))
    return Case(model, lambda: rng.array((3, 10), f32).view(c64), libm=op == "COMPLEX_ABS")


@cases(seeds=1)
def cast_to_complex(rng):
    return Case(one_op("CAST", tensor((3, 5), f32), tensor((3, 5), c64)))


@cases(seeds=2, op=["FLOOR_DIV", "FLOOR_MOD"], divisors=["fed", "constant"])
def floored_by_table(rng, op, divisors):
    a = tensor((3, 333), i8)

    def nonzero(shape):
        values = rng.array(shape, i8)
        return np.where((values == 0) | (values == -1), i8(7), values)

    if divisors == "constant":
        return Case(one_op(op, [a, constant(nonzero(1))], like(a)))
    model = one_op(op, [a, tensor(333, i8)], like(a))
    return Case(model, lambda: (rng.array(a.shape, i8), nonzero(333)))


@cases(seeds=6, op=["REDUCE_MAX", "REDUCE_MIN"], dtype=[i16, i32, i64])
def long_extremes(rng, op, dtype):
    return long_reduction(rng, op, dtype)


@cases(seeds=3, op=OPS, weights=["finite", "infinite"])
def padding_before_half_weights(rng, op, weights):
    pad, layer = padded_convolution(rng, op, f32, least=(2, 2))
    half = constant(layer.inputs[1].data.astype(f16))
    if weights == "infinite":
        half.data.flat[0] = np.inf
    layer.inputs[1] = tensor(half.shape, f32)
    return Case([node("DEQUANTIZE", half, layer.inputs[1]), pad, layer], steps=2)
