"""Which values count as undefined, against what changes when the unwritten values do."""

import numpy as np
import pytest

import tinykernels as tk
from cases.control import circular_buffer, handle, joined, time_slice
from support import Rng, constant, f32, graph, i8, i16, like, network, node, tensor, to_bytes, u32
from tinykernels._tools.unwritten import Unwritten


def reached_by(undefined, nodes):
    """The output values that vary with the input values marked in `undefined` [steps, ...]."""
    model, rng, results = tk.Model(to_bytes(nodes)), Rng(), []
    (port,) = model.inputs
    defined = rng.array(undefined.shape, port.dtype)
    for _ in range(12):
        model.reset()
        result = model.run(np.where(undefined, rng.array(undefined.shape, port.dtype), defined))
        results.append(result if isinstance(result, tuple) else (result,))
    return [(np.array(tries) != tries[0]).any(axis=0) for tries in zip(*results, strict=True)]


def masks_of(nodes, outputs, readiness):
    unwritten = Unwritten(network(graph(nodes, outputs=outputs)))
    steps = [unwritten.step(ready) for ready in readiness]
    return [np.array([masks.get(y, np.zeros(y.shape, bool)) for masks in steps]) for y in outputs]


def floats(*shape):
    return tensor(shape, f32)


LAYERS = {
    "concatenation": lambda x: node("CONCATENATION", [constant([1.0]), x, x], floats(13), axis=0),
    "pack": lambda x: node("PACK", [x, x], floats(6, 2), axis=1, values_count=2),
    "split": lambda x: node("SPLIT", [constant(0), x], [floats(2) for _ in "abc"], num_splits=3),
    "gather": lambda x: node("GATHER", [x, constant([5, 2, 0])], floats(3), axis=0),
    "pad": lambda x: node("PAD", [x, constant([[2, 1]])], floats(9)),
    "reverse": lambda x: node("REVERSE_V2", [x, constant([0])], floats(6)),
    "slice": lambda x: node("SLICE", [x, constant([1]), constant([3])], floats(3)),
    "broadcast": lambda x: node("ADD", [x, constant([[1.0], [2.0]])], floats(2, 6)),
    "sum": lambda x: node("SUM", [x, constant([0])], floats(1), keep_dims=True),
}


@pytest.mark.parametrize("name", LAYERS)
def test_undefined_bins_are_followed_value_by_value(name):
    energies, layer = tensor(6, u32), LAYERS[name](x := floats(6))
    energy = node("SignalEnergy", tensor(12, i16), energies, start_index=1, end_index=4)
    found = masks_of([energy, node("CAST", energies, x), layer], layer.outputs, [[]])
    expected = reached_by(np.array([[1, 0, 0, 0, 1, 1]], bool), layer)
    assert [mask.tolist() for mask in found] == [mask.tolist() for mask in expected]


def previous_input(x):
    stored = handle("v", nodes := [])
    return [
        *nodes,
        node("READ_VARIABLE", stored, like(x)),
        node("ASSIGN_VARIABLE", [stored, x], []),
    ]


def history(x):
    nodes = [node("RESHAPE", [x, constant([1, 1, 1, 4])], frame := like(x, (1, 1, 1, 4)))]
    stored = handle("v", nodes)
    nodes.append(node("READ_VARIABLE", stored, past := like(x, (1, 2, 1, 4))))
    window = joined(past, frame, nodes)
    kept = time_slice(window, -2, None, nodes)
    return [*nodes, node("ASSIGN_VARIABLE", [stored, kept], []), node("CAST", window, floats(12))]


def overlap_add(x):
    return [node("SignalOverlapAdd", x, tensor((1, 1), i16), T=7, frame_step=1)]


def quantized(x, nodes):
    nodes.append(node("QUANTIZE", x, y := tensor(x.shape, i8, 256.0)))
    return y


def buffered(x):
    frame = quantized(x, nodes := [])
    return [*nodes, circular_buffer(frame, 3, cycles_max=1)]


def svdf(x):
    rng, state = Rng(), tensor((1, 6), f32, is_variable=True)
    weights = [constant(rng.array(shape, f32)) for shape in [(2, 4), (2, 3), 2]]
    return [
        node("CAST", x, real := floats(1, 4)),
        node("SVDF", [real, *weights, state], floats(1, 2), rank=1),
    ]


@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        (previous_input, 4),
        (history, 4),
        (overlap_add, (1, 4)),
        (buffered, (1, 1, 1, 4)),
        (svdf, 4),
    ],
)
def test_state_stays_undefined_as_long_as_it_remembers(layers, shape):
    ready = np.array([1, 0, 1, 1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1], bool)
    nodes = layers(x := tensor(shape, i16, 1.0))
    options = {"stacker_left_context": 0, "stacker_right_context": 0, "stacker_step": 1}
    source = node("SignalStacker", tensor(4, i16), [x, tensor((), bool)], num_channels=4, **options)
    (found,) = masks_of([source, *nodes], graph(nodes).outputs, ready[:, None].tolist())
    (expected,) = reached_by(np.repeat(~ready, 4).reshape(-1, *x.shape), nodes)
    found, expected = (mask.reshape(len(ready), -1) for mask in (found, expected))
    assert found[expected].all()
    steps = expected.any(axis=1)
    if layers is overlap_add:  # rounded up to whole frames
        steps[1:] |= steps[:-1].copy()
    assert found.any(axis=1).tolist() == steps.tolist()
