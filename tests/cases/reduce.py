"""Sums, means, extremes, their indices and running sums."""

import numpy as np

from support import Case, cases, constant, f32, i8, i16, i32, like, one_op, tensor


def _axes(rng, rank):
    """In any order, some counted from the end, sometimes repeated."""
    return [rng.integer(-rank, rank - 1) for _ in range(rng.integer(1, min(rank, 4)))]


def _reduced(shape, axes, keep_dims=False):
    axes = {axis % len(shape) for axis in axes}
    return [1 if a in axes else n for a, n in enumerate(shape) if keep_dims or a not in axes]


def _reduction(rng, op, x, axes, *quantization):
    keep_dims = rng.chance()
    shape = _reduced(x.shape, axes, keep_dims)
    y = tensor(shape, x.dtype, *quantization) if quantization else like(x, shape)
    return one_op(op, [x, constant(axes)], y, keep_dims=keep_dims)


def _sum_or_mean(rng, op, dtype, shape, axes):
    scale, zero_point = rng.quantization(dtype)
    gain = rng.choice([1, rng.scale(1 / 4, 4)]) * (6 if op == "SUM" else 1)
    x = tensor(shape, dtype, scale, zero_point)
    return _reduction(rng, op, x, axes, scale and scale * gain, zero_point // 2)


@cases(seeds=24, op=["MEAN", "SUM"], dtype=[f32, i8, i16])
def any_axes(rng, op, dtype):
    shape = rng.shape(rank=(1, 6), high=5)
    model = _sum_or_mean(rng, op, dtype, shape, _axes(rng, len(shape)))
    return Case(model, specials=rng.chance(0.3))


@cases(seeds=16, op=["MEAN", "SUM"], dtype=[f32, i8, i16])
def over_height_and_width(rng, op, dtype):
    depth = rng.choice([rng.integer(1, 9), rng.integer(10, 150), rng.integer(128, 300), 16])
    shape = (rng.integer(1, 2), *rng.shape(2, high=rng.choice([3, 9, 24])), depth)
    return Case(_sum_or_mean(rng, op, dtype, shape, rng.shuffled([1, 2])), steps=4)


@cases(seeds=10, dtype=[f32, i8, i16])
def mean_of_last_axis(rng, dtype):
    shape = (rng.integer(1, 70), rng.choice([2, 3, rng.integer(4, 300)]))
    return Case(_sum_or_mean(rng, "MEAN", dtype, shape, [-1]), steps=4)


@cases(seeds=1, dtype=[i8, i16], shape={"wide": (700, 37), "narrow": (70000, 2)})
def loudest_inputs(rng, dtype, shape):
    """Partial sums leave 16 bits. The long int16 sums leave 32, and wrap."""
    info = np.iinfo(dtype)
    steps = [np.full(shape, value, dtype) for value in (info.min, info.max)]
    x = tensor(shape, dtype, 0.5, 5)
    return Case(_reduction(rng, "MEAN", x, [0], 0.6, -3), [*steps, rng.array(shape, dtype)])


@cases(seeds=1, op=["MEAN", "SUM"], dtype=[i8, i16], scale=[2.0**-26, 1 / 8, 2.0, 4.0, 2.0**30])
def ties_and_extreme_scales(rng, op, dtype, scale):
    model = _reduction(rng, op, tensor((4, 67), dtype, 1.0), [0], scale, 0)
    return Case(model, constant_output=scale > 4)


@cases(seeds=16, op=["REDUCE_MAX", "REDUCE_MIN"], dtype=[f32, i8])
def extremes(rng, op, dtype):
    x = tensor(rng.shape(rank=(1, 5), high=7), dtype, *rng.quantization(dtype))
    return Case(_reduction(rng, op, x, _axes(rng, x.rank)), specials=True)


@cases(seeds=16)
def reduce_all(rng):
    x = tensor(rng.shape(rank=(1, 5), high=4), bool)
    model = _reduction(rng, "REDUCE_ALL", x, _axes(rng, x.rank))
    return Case(model, lambda: rng.array(x.shape, i8, 0, rng.integer(1, 40)) != 0)


@cases(seeds=1, op=["MEAN", "SUM", "REDUCE_MAX"], dtype=[f32, i8])
def of_a_scalar(rng, op, dtype):
    x = tensor((), dtype, *rng.quantization(dtype))
    return Case(one_op(op, [x, constant([0])], like(x), keep_dims=False))


@cases(seeds=12, op=["ARG_MAX", "ARG_MIN"], dtype=[f32, i8])
def index_of_extreme(rng, op, dtype):
    x = tensor(rng.shape(rank=(1, 5), high=7), dtype, *rng.quantization(dtype))
    axis = rng.integer(-x.rank, x.rank - 1)
    y = tensor(_reduced(x.shape, [axis]), i32)
    return Case(one_op(op, [x, constant(rng.choice([axis, [axis]]))], y), specials=True)


@cases(seeds=6, dtype=[f32, i8], exclusive=[False, True], reverse=[False, True])
def cumsum(rng, dtype, exclusive, reverse):
    shape = rng.shape(rank=(1, 4), high=8)
    x = tensor(shape, dtype, *rng.quantization(dtype, 1 / 64, 1 / 16))
    y = tensor(shape, dtype, *rng.quantization(dtype, 1 / 16, 1))
    axis = constant(rng.integer(-x.rank, x.rank - 1))
    model = one_op("CUMSUM", [x, axis], y, exclusive=exclusive, reverse=reverse)
    return Case(model, specials=rng.chance(0.3))


@cases(seeds=1)
def cumsum_that_wraps(rng):
    x, y = tensor((90,), i8, 1.0, -128), tensor((90,), i8, 50.0)
    return Case(one_op("CUMSUM", [x, constant(0)], y, exclusive=False))


@cases(seeds=2, op=["MEAN", "SUM", "REDUCE_MIN", "ARG_MAX", "CUMSUM"], dtype=[f32, i8])
def axis_at_run_time(rng, op, dtype):
    x = tensor((4, 4, 4), dtype, *rng.quantization(dtype))
    y = tensor((4, 4), i32) if op == "ARG_MAX" else like(x, None if op == "CUMSUM" else (4, 4))
    options = {"ARG_MAX": {}, "CUMSUM": {"reverse": True}}.get(op, {"keep_dims": False})
    model = one_op(op, [x, tensor((1,), i32)], y, **options)
    return Case(model, [(rng.array(x.shape, dtype), i32([axis])) for axis in range(-3, 3)])


@cases(seeds=1, op=["MEAN", "SUM"], dtype=[i8, i16])
def of_nothing(rng, op, dtype):
    model = _reduction(rng, op, tensor((3, 0), dtype, 0.5, 5), [1], 0.25, -3)
    return Case(model, constant_output=True)


@cases(seeds=6, op=["MEAN", "SUM"], axis=[1, 2])
def float_lanes(rng, op, axis):
    """Enough rows, or columns, to fill vectors."""
    shape = rng.integer(1, 2), rng.integer(3, 40), rng.integer(3, 150)
    y = tensor([1 if index == axis else n for index, n in enumerate(shape)], f32)
    return Case(one_op(op, [tensor(shape, f32), constant([axis])], y, keep_dims=True), steps=2)


def long_reduction(rng, op, dtype):
    """Runs of several vectors, along or across the reduced axis."""
    shape = rng.shuffled([rng.integer(1, 3), rng.integer(2, 20), rng.integer(60, 300)])
    x = tensor(shape, dtype, *rng.quantization(dtype))
    return Case(_reduction(rng, op, x, _axes(rng, 3)), steps=4, specials=True)


@cases(seeds=12, op=["REDUCE_MAX", "REDUCE_MIN"], dtype=[f32, i8])
def long_extremes(rng, op, dtype):
    return long_reduction(rng, op, dtype)


@cases(seeds=6, op=["REDUCE_MAX", "REDUCE_MIN"])
def zeros_of_both_signs(rng, op):
    x, sign = tensor((5, 70), f32), f32(-1 if op == "REDUCE_MAX" else 1)
    values = f32([0.0, -0.0, sign, sign, sign])
    model = _reduction(rng, op, x, rng.choice([[0], [1], [0, 1]]))
    return Case(model, lambda: values[rng.array(x.shape, i8, 0, 4)], steps=12)
