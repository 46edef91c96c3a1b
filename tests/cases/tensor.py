"""The ops that move elements."""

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
    u32,
    u64,
)

COMMON = [f32, i8, i16, i32]
ANY = [*COMMON, i64, bool, u8, u32, u64, f16, np.float64]
# Lengths on both sides of every width at which the copy changes its method.
RUNS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 200]


def fed(rng, dtype, rank, high=5):
    """An input in which one axis is often long."""
    shape = list(rng.shape(rank, high=high))
    if shape and rng.chance():
        shape[rng.choice([-1, rng.integer(0, len(shape) - 1)])] = rng.choice(RUNS[:16])
    return tensor(shape, dtype, *rng.quantization(dtype))


def either_end(rng, axis, rank):
    return axis - rank if rng.chance() else axis


def resized(shape, axis, length):
    return (*shape[:axis], length, *shape[axis + 1 :])


def case(op, inputs, outputs, steps=None, /, **options):
    return Case(one_op(op, inputs, outputs, **options), steps, steps=4, specials=True)


@cases(seeds=4, dtype=ANY)
def reshape(rng, dtype):
    x = fed(rng, dtype, (1, 5))
    shape = rng.shuffled(x.shape)
    return case("RESHAPE", [x, constant(shape)][: rng.integer(1, 2)], like(x, shape))


@cases(seeds=8, dtype=[*COMMON, i64, bool])
def concatenation(rng, dtype):
    x = fed(rng, dtype, (1, 5), high=4)
    axis = rng.integer(0, x.rank - 1)
    parts = [like(x, resized(x.shape, axis, rng.integer(1, 9))) for _ in range(rng.integer(0, 4))]
    if rng.chance():
        parts.append(constant(rng.array(x.shape, dtype)))
        parts[-1].quantization = x.quantization
    parts = rng.shuffled([x, *parts])
    y = like(x, resized(x.shape, axis, sum(part.shape[axis] for part in parts)))
    return case("CONCATENATION", parts, y, axis=either_end(rng, axis, x.rank))


@cases(seeds=1)
def runs_of_every_width(rng):
    x = tensor((3, sum(RUNS)), i8)
    outputs = [like(x, (3, length)) for length in RUNS]
    return case("SPLIT_V", [x, constant(RUNS), constant(1)], outputs, num_splits=len(RUNS))


@cases(seeds=16, dtype=[*COMMON, bool])
def strided_slice(rng, dtype):
    x = fed(rng, dtype, (1, 4), high=7)
    begin, end, strides, shape = [], [], [], []
    masks = dict.fromkeys(["begin_mask", "end_mask", "shrink_axis_mask"], 0)
    for axis, n in enumerate(x.shape):
        taken = []
        while not taken:
            start, stop = rng.integer(-n - 2, n + 2), rng.integer(-n - 2, n + 2)
            step = rng.choice([1, 1, 1, 2, 3, -1, -2])
            flags = rng.chance(0.3), rng.chance(0.3), step > 0 and rng.chance(0.2)
            taken = range(n)[None if flags[0] else start : None if flags[1] else stop : step]
        begin.append(start), end.append(stop), strides.append(step)
        shape += [] if flags[2] else [len(taken)]
        for name, flag in zip(masks, flags, strict=True):
            masks[name] |= flag << axis
    return case(
        "STRIDED_SLICE", [x, *map(constant, (begin, end, strides))], like(x, shape), **masks
    )


@cases(seeds=6, dtype=COMMON)
def split(rng, dtype):
    part, count = fed(rng, dtype, (1, 5), high=4), rng.integer(1, 4)
    axis = rng.integer(0, part.rank - 1)
    x = like(part, resized(part.shape, axis, count * part.shape[axis]))
    inputs = [constant(either_end(rng, axis, x.rank)), x]
    return case("SPLIT", inputs, [like(part) for _ in range(count)], num_splits=count)


@cases(seeds=6, dtype=COMMON)
def split_v(rng, dtype):
    other, lengths = fed(rng, dtype, (1, 5), high=4), list(rng.shape((1, 4)))
    axis = rng.integer(0, other.rank - 1)
    x, *outputs = (like(other, resized(other.shape, axis, n)) for n in [sum(lengths), *lengths])
    if rng.chance():
        lengths[rng.integer(0, len(lengths) - 1)] = -1
    inputs = [x, constant(lengths), constant(either_end(rng, axis, x.rank))]
    return case("SPLIT_V", inputs, outputs, num_splits=len(lengths))


@cases(seeds=8, op=["PAD", "PADV2"], dtype=COMMON)
def pad(rng, op, dtype):
    x = fed(rng, dtype, (1, 5), high=4)
    paddings = np.array([[rng.choice([0, 0, 1, 3]) for _ in "ab"] for _ in x.shape], i32)
    inputs = [x, constant(paddings)]
    if op == "PADV2":
        inputs.append(constant(rng.array((1,), dtype)) if rng.chance() else tensor((1,), dtype))
        inputs[-1].quantization = x.quantization
    return case(op, inputs, like(x, paddings.sum(axis=1) + x.shape))


def given_or_fed(rng, op, x, operands, y, is_fed, **options):
    """`operands()` draws the arrays that follow `x`. They are constants, or new at each step."""
    if not is_fed:
        return case(op, [x, *map(constant, operands())], y, **options)
    inputs = [x, *(tensor(array.shape, array.dtype) for array in operands())]
    return case(op, inputs, y, lambda: (rng.array(x.shape, x.dtype), *operands()), **options)


@cases(seeds=4, dtype=ANY)
def squeeze(rng, dtype):
    shape = rng.shuffled([1, 1, *rng.shape((1, 3), low=2)])
    x, ones = tensor(shape, dtype), [axis for axis, n in enumerate(shape) if n == 1]
    named = ones[: rng.integer(0, 2)]
    y = like(x, [n for axis, n in enumerate(shape) if axis not in (named or ones)])
    return case("SQUEEZE", x, y, squeeze_dims=[either_end(rng, axis, x.rank) for axis in named])


@cases(seeds=4, dtype=[f32, i8, i16])
def expand_dims(rng, dtype):
    x = fed(rng, dtype, (0, 4))
    axis = rng.integer(0, x.rank)
    y = like(x, (*x.shape[:axis], 1, *x.shape[axis:]))
    return case("EXPAND_DIMS", [x, constant(either_end(rng, axis, y.rank))], y)


@cases(seeds=6, dtype=[*COMMON, bool], is_fed=[False, True])
def slice_(rng, dtype, is_fed):
    x, index_type = fed(rng, dtype, (1, 5)), rng.choice([i32, i64])
    shape = [rng.choice([n, rng.integer(1, n)]) for n in x.shape]

    def operands():
        begin = np.array([rng.integer(0, n) for n in np.subtract(x.shape, shape)], index_type)
        to_end = (begin + shape == x.shape) & rng.array(x.rank, bool)
        return begin, np.where(to_end, -1, shape).astype(index_type)

    return given_or_fed(rng, "SLICE", x, operands, like(x, shape), is_fed)


@cases(seeds=5, dtype=[*COMMON, i64])
def pack(rng, dtype):
    x, count = fed(rng, dtype, (0, 4), high=4), rng.integer(1, 4)
    axis = rng.integer(0, x.rank)
    y = like(x, (*x.shape[:axis], count, *x.shape[axis:]))
    parts = [like(x) for _ in range(count)]
    return case("PACK", parts, y, values_count=count, axis=either_end(rng, axis, y.rank))


@cases(seeds=5, dtype=COMMON)
def unpack(rng, dtype):
    part, count = fed(rng, dtype, (0, 4), high=4), rng.integer(1, 4)
    axis = rng.integer(0, part.rank)
    x = like(part, (*part.shape[:axis], count, *part.shape[axis:]))
    parts = [like(part) for _ in range(count)]
    return case("UNPACK", x, parts, num=count, axis=either_end(rng, axis, x.rank))


def transposed(x, order):
    return case("TRANSPOSE", [x, constant(order)], like(x, [x.shape[axis] for axis in order]))


@cases(seeds=12, dtype=[f32, i8, i16])
def transpose(rng, dtype):
    x = fed(rng, dtype, (1, 5))
    return transposed(x, rng.shuffled(range(x.rank)))


@cases(seeds=4, dtype=[i8, i16, f32], channels=[2, 3, 4, 8, 19, 32])
def transpose_channels(rng, dtype, channels):
    shape = rng.shuffled([channels, rng.choice([8, 16, 17, 47, 70])])
    return transposed(tensor([rng.integer(1, 2), *shape], dtype), [0, 2, 1])


@cases(pixels=[32, 33, 96, 101])
def transpose_three_planes(rng, pixels):
    return transposed(tensor([2, 3, pixels], i8), [0, 2, 1])


@cases(seeds=3, dtype=[i8, i16, f32])
def transpose_across_an_axis(rng, dtype):
    return transposed(tensor((rng.integer(16, 35), 3, rng.integer(16, 35)), dtype), [2, 1, 0])


@cases(seeds=6, dtype=[f32, i8], mode={"reflect": 0, "symmetric": 1}, is_fed=[False, True])
def mirror_pad(rng, dtype, mode, is_fed):
    x, index_type = fed(rng, dtype, (1, 4), high=4), rng.choice([i32, i64])
    # Only the far border may be wider than what it mirrors.
    added = [rng.choice([0, rng.integer(0, 5)]) for _ in x.shape]

    def operands():
        before = [rng.integer(0, min(a, n - 1 + mode)) for a, n in zip(added, x.shape, strict=True)]
        return [np.stack([before, np.subtract(added, before)], axis=1).astype(index_type)]

    y = like(x, np.add(x.shape, added))
    return given_or_fed(rng, "MIRROR_PAD", x, operands, y, is_fed, mode=mode)


@cases(seeds=4, dtype=[*COMMON, i64, bool, u8], is_fed=[False, True])
def reverse(rng, dtype, is_fed):
    x = fed(rng, dtype, (1, 5), high=4)
    count = rng.integer(1, x.rank)

    def operands():
        first = rng.integer(0, x.rank - count)
        axes = [either_end(rng, first + i, x.rank) for i in range(count)]
        return [np.array(rng.shuffled(axes), i32)]

    return given_or_fed(rng, "REVERSE_V2", x, operands, like(x), is_fed)


@cases(seeds=6, dtype=ANY)
def broadcast_to(rng, dtype):
    y = fed(rng, dtype, (1, 5), high=4)
    x = like(y, [rng.choice([1, n]) for n in y.shape[rng.integer(0, y.rank) :]])
    return case("BROADCAST_TO", [x, constant(np.array(y.shape, rng.choice([i32, i64])))], y)


@cases(seeds=4, dtype=[i32, i64])
def broadcast_args(rng, dtype):
    ranks = rng.shape(2, high=5)

    def step():
        shape = rng.shape(max(ranks), high=9)
        return [np.array([rng.choice([1, n]) for n in shape[-rank:]], dtype) for rank in ranks]

    return case(
        "BROADCAST_ARGS", [tensor(n, dtype) for n in ranks], tensor(max(ranks), dtype), step
    )


@cases(seeds=2, dtype=ANY)
def shape_of(rng, dtype):
    x = fed(rng, dtype, (1, 5))
    return Case(one_op("SHAPE", x, tensor(x.rank, i32)), steps=2, constant_output=True)


@cases(seeds=5, dtype=[f32, i8, i32])
def fill(rng, dtype):
    y = fed(rng, dtype, (1, 4))
    lengths = constant(np.array(y.shape, rng.choice([i8, i16, i32, i64])))
    return case("FILL", [lengths, like(y, ())], y)


@cases(seeds=2, dtype=[f32, i8, i32, i64])
def zeros_like(rng, dtype):
    x = fed(rng, dtype, (0, 4))
    return Case(one_op("ZEROS_LIKE", x, like(x)), steps=2, constant_output=True)


@cases(seeds=12, dtype=[f32, i8], is_fed=[False, True])
def gather(rng, dtype, is_fed):
    x = fed(rng, dtype, (1, 4))
    axis = rng.integer(0, x.rank - 1)
    batch_dims, taken = rng.choice([0, rng.integer(0, axis)]), rng.shape((0, 2))
    y = like(x, x.shape[:axis] + taken + x.shape[axis + 1 :])

    def operands():
        return [rng.array(x.shape[:batch_dims] + taken, i32, 0, x.shape[axis] - 1)]

    options = {"axis": either_end(rng, axis, x.rank), "batch_dims": batch_dims}
    if taken and rng.chance():
        options["batch_dims"] = -len(taken)
    return given_or_fed(rng, "GATHER", x, operands, y, is_fed, **options)


@cases(seeds=2, dtype=[i8, f32], channels=[6, 16, 24, 58, 116])
def channel_shuffle(rng, dtype, channels):
    x = tensor((1, *rng.shape(2), channels), dtype)
    order = np.arange(channels, dtype=i32).reshape(2, -1).T.ravel()
    order = order if rng.chance() else np.array(rng.shuffled(order)[1:], i32)
    return case("GATHER", [x, constant(order)], like(x, (*x.shape[:3], len(order))), axis=3)


@cases(seeds=6, dtype=[f32, i8], is_fed=[False, True])
def gather_nd(rng, dtype, is_fed):
    x, taken = fed(rng, dtype, (1, 5), high=4), rng.shape((0, 2))
    depth = rng.integer(1, x.rank)

    def operands():
        return [np.stack([rng.array(taken, i32, 0, n - 1) for n in x.shape[:depth]], axis=-1)]

    return given_or_fed(rng, "GATHER_ND", x, operands, like(x, taken + x.shape[depth:]), is_fed)


@cases(seeds=1)
def gather_nd_checks_only_the_flat_index(rng):
    inputs = [tensor((3, 4), i8), constant([[0, 7], [2, -1], [-1, 5]])]
    return case("GATHER_ND", inputs, tensor(3, i8))


@cases(seeds=5, types=[(f32, f32), (i8, i8), (i8, f32)])
def embedding_lookup(rng, types):
    shape, count = rng.shape((2, 4), high=9), rng.integer(1, 7)
    scale, is_fed = rng.quantization(types[0])[0], rng.chance()
    table = (
        tensor(shape, types[0], scale) if is_fed else constant(rng.array(shape, types[0]), scale)
    )

    def step():
        return [rng.array(count, i32, 0, shape[0] - 1), rng.array(shape, types[0])][: 1 + is_fed]

    y = tensor((count, *shape[1:]), types[1])
    return case("EMBEDDING_LOOKUP", [tensor(count, i32), table], y, step)


@cases(seeds=6, dtype=COMMON, is_fed=[False, True])
def dynamic_update_slice(rng, dtype, is_fed):
    x, index_type = fed(rng, dtype, (1, 5)), rng.choice([i32, i64])
    update = like(x, [rng.choice([n, rng.integer(1, n)]) for n in x.shape])

    def starts():
        near = rng.array(x.rank, index_type, -1, 5)
        return near if rng.chance(0.8) else rng.array(x.rank, index_type, specials=True)

    def step():
        return [rng.array(x.shape, dtype), rng.array(update.shape, dtype), starts()][: 2 + is_fed]

    inputs = [x, update, tensor(x.rank, index_type) if is_fed else constant(starts())]
    return case("DYNAMIC_UPDATE_SLICE", inputs, like(x), step)


@cases(seeds=5, op=["SPACE_TO_DEPTH", "DEPTH_TO_SPACE"], dtype=[f32, i8])
def space_and_depth(rng, op, dtype):
    (batches, height, width, depth), block = rng.shape(4, high=4), rng.integer(1, 3)
    space = tensor((batches, height * block, width * block, depth), dtype)
    deep = like(space, (batches, height, width, depth * block * block))
    x, y = (space, deep) if op == "SPACE_TO_DEPTH" else (deep, space)
    return case(op, x, y, block_size=block)


@cases(
    seeds=8,
    op=["SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"],
    dtype=[f32, i8],
    is_fed=[False, True],
)
def space_and_batch(rng, op, dtype, is_fed):
    block = np.array(rng.shape((1, 2), high=4), i32)
    (batches, depth), coarse = rng.shape(2, high=3), rng.shape(len(block), high=4)
    margins = [rng.integer(0, n - 1) for n in block * coarse]
    space = tensor((batches, *(block * coarse - margins), depth), dtype, *rng.quantization(dtype))
    batched = like(space, (batches * block.prod(), *coarse, depth))

    def operands():
        before = [rng.integer(0, margin) for margin in margins]
        return block, np.stack([before, np.subtract(margins, before)], axis=1).astype(i32)

    x, y = (space, batched) if op == "SPACE_TO_BATCH_ND" else (batched, space)
    return given_or_fed(rng, op, x, operands, y, is_fed)


@cases(seeds=1)
def reshape_to_an_old_converters_scalar(rng):
    return case("RESHAPE", tensor(1, i16), tensor(0, i16))


@cases(seeds=1)
def gather_overrules_the_declared_shape(rng):
    return case("GATHER", [tensor((4, 3), f32), constant([3, 1])], tensor((1, 6), f32))


@cases(seeds=1)
def mirror_pad_without_options_is_symmetric(rng):
    return case("MIRROR_PAD", [tensor(4, i8), constant([[2, 1]])], tensor(7, i8))


@cases(seeds=1)
def int16_padding_ignores_the_zero_point(rng):
    x = tensor(4, i16, 0.5, 3)
    return case("PAD", [x, constant([[2, 1]])], like(x, 7))


@cases(seeds=3, dtype=[i8, i16, f32])
def views_of_views(rng, dtype):
    """Contiguous slices share their source's memory, which must outlive them."""
    x = tensor((4, *rng.shape(2)), dtype)
    turned, joined = like(x), like(x, (3, *x.shape[1:]))
    halves, last = [like(x, (2, *x.shape[1:])) for _ in "ab"], like(x, (1, *x.shape[1:]))
    nodes = [
        node("REVERSE_V2", [x, constant([1])], turned),
        node("SPLIT", [constant(0), turned], halves, num_splits=2),
        node("SLICE", [halves[1], constant([1, 0, 0]), constant([-1, -1, -1])], last),
        node("CONCATENATION", [last, halves[0]], joined, axis=0),
        node("RESHAPE", last, like(x, last.size)),
    ]
    return Case(nodes)


@cases(seeds=8, dtype=[f32, i8])
def large_transposes(rng, dtype):
    """Planes of several vectors each way, with a rest."""
    shape, order = (rng.integer(1, 3), *rng.shape(2, 3, 70)), rng.choice([[0, 2, 1], [2, 0, 1]])
    x = tensor(shape, dtype, *rng.quantization(dtype))
    y = like(x, [shape[axis] for axis in order])
    return Case(one_op("TRANSPOSE", [x, constant(order)], y), steps=2)
