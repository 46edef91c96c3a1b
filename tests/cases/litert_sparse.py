"""Pruned weights, in compressed rows of blocks."""

import numpy as np

from support import Case, cases, f32, graph, i8, like, node, tensor
from tinykernels._engine.graph import Sparsity


def pruned(rng, dtype, block):
    """[rows, 1, 1, columns], where `block` has a length for the first and the last axis."""
    rows, columns = rng.integer(2, 5), rng.integer(2, 6)
    kept = [[c for c in range(columns) if rng.chance(0.5) or c == r] for r in range(rows)]
    index_type = rng.choice([np.int32, np.uint16, np.uint8])
    segments, indices = np.cumsum([0, *map(len, kept)]), np.concatenate(kept)
    blocked = [(axis, length) for axis, length in zip((0, 3), block, strict=True) if length > 1]
    levels = [rows, 1, 1, (segments.astype(index_type), indices.astype(index_type))]
    levels += [length for _, length in blocked]
    values = rng.array(len(indices) * block[0] * block[1], i8).astype(dtype)
    sparsity = Sparsity(values, list(range(len(levels))), [axis for axis, _ in blocked], levels)
    shape = rows * block[0], 1, 1, columns * block[1]
    return tensor(shape, dtype, sparsity=sparsity, storage="sparse")


@cases(seeds=2, dtype=[f32, np.float16, i8], block={"1": (1, 1), "4": (1, 4), "2x3": (2, 3)})
def densify(rng, dtype, block):
    weights = pruned(rng, dtype, block)
    dense, wide, x, y = like(weights), *(tensor(weights.shape, f32) for _ in range(3))
    widen = node("DEQUANTIZE" if dtype == np.float16 else "CAST", dense, wide)
    return Case(graph([node("DENSIFY", weights, dense), widen, node("ADD", [x, wide], y)], x, y))
