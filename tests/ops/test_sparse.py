import numpy as np
import pytest

import tinykernels as tk
from support import f32, graph, i32, like, node, tensor, to_bytes
from tinykernels._engine.graph import Sparsity


def densified(order=(0, 1), block_map=(), rows=2, segments=(0, 1, 3), indices=(2, 0, 1), count=3):
    levels = [rows, (np.array(segments, i32), np.array(indices, i32))]
    levels += [1] * (len(order) - 2)
    sparsity = Sparsity(np.arange(1, count + 1, dtype=f32), order, block_map, levels)
    weights = tensor((2, 3), f32, sparsity=sparsity)
    dense = like(weights)
    return tk.Model(to_bytes(graph(node("DENSIFY", weights, dense), [], dense)), target="litert")()


def test_rows_and_columns():
    assert densified().tolist() == [[0, 0, 1], [2, 3, 0]]
    by_columns = densified((1, 0), rows=3, segments=(0, 2, 2, 3), indices=(0, 1, 1))
    assert by_columns.tolist() == [[1, 0, 0], [2, 0, 3]]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"order": (0, 0)}, "traversal order"),
        ({"block_map": (1,)}, "traversal order"),
        ({"order": (0, 1, 2), "block_map": (47,)}, "block map"),
        ({"order": (0, 1, 2, 3), "block_map": (1, 1)}, "block map"),
        ({"rows": 1 << 30}, "dense level"),
        ({"segments": (0, 3)}, "out of range"),
        ({"segments": (0, 9, 3)}, "out of range"),
        ({"indices": (3, 0, 1)}, "out of range"),
        ({"indices": (-1, 0, 1)}, "out of range"),
        ({"count": 2}, "needs 3 values"),
    ],
)
def test_damage_is_named(fault, message):
    with pytest.raises(tk.ModelError, match=message):
        densified(**fault)
