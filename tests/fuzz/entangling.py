"""Edits that keep a network valid, and put in a pass's way what should stop it."""

import dataclasses

import numpy as np

from support import constant, i32, node, tensor
from tinykernels._engine.graph import Graph

from . import values

# Of the cases on which passes and rewrites fire.
FAMILIES = "control", "folded_layers", "folded_padding", "fusion", "graphs", "histories", "tangles"


def entangle(rng, network):
    main = network.graphs[0]
    for _ in range(rng.choice((1, 1, 2, 3))):
        rng.choice(_EDITS)(rng, network, main)
    main.tensors = Graph(main.nodes, main.inputs, main.outputs).tensors


def _made_before(main, position):
    written = (y for earlier in main.nodes[:position] for y in earlier.outputs)
    return [x for x in (*main.inputs, *written) if not x.special_type]


def _are_alike(a, b):
    return (a.shape, a.dtype) == (b.shape, b.dtype)


def _twin(x):
    return dataclasses.replace(x, data=None, is_variable=False)


def _filled(rng, x):
    return dataclasses.replace(_twin(x), data=values.array(rng, x.shape, x.dtype))


def further_output(rng, network, main):
    main.outputs += rng.shuffled(_made_before(main, len(main.nodes)))[:1]


def other_input(rng, network, main):
    reader = main.nodes[position := rng.integer(0, len(main.nodes) - 1)]
    for index, old in enumerate(reader.inputs):
        alike = [x for x in _made_before(main, position) if old and _are_alike(x, old)]
        if alike and rng.chance(0.7):
            reader.inputs[index] = rng.choice(alike)


def moved_node(rng, network, main):
    """As far as its tensors allow, though not its variable."""
    moved = main.nodes.pop(position := rng.integer(0, len(main.nodes) - 1))
    first = last = position
    while first and not set(main.nodes[first - 1].outputs) & set(moved.inputs):
        first -= 1
    while last < len(main.nodes) and not set(main.nodes[last].inputs) & set(moved.outputs):
        last += 1
    main.nodes.insert(rng.integer(first, last), moved)


def _cut_out(rng, main):
    """Where some nodes were, and their graph."""
    start = rng.integer(0, len(main.nodes) - 1)
    stretch = main.nodes[start : start + rng.choice((1, 2, 3, 6, 99))]
    handles = [each for each in stretch if each.op == "VAR_HANDLE"]
    nodes = [each for each in stretch if each not in handles]
    main.nodes[start : start + len(stretch)] = handles
    written = dict.fromkeys(y for each in nodes for y in each.outputs)
    read = dict.fromkeys(x for each in nodes for x in each.inputs if x)
    later = {*main.outputs, *(x for each in main.nodes for x in each.inputs)}
    inputs = [x for x in read if x not in written and x.data is None and not x.is_variable]
    outputs = [y for y in written if y in later and not y.special_type]
    return start + len(handles), Graph(nodes, inputs, outputs)


def _added(network, graph):
    network.graphs.append(graph)
    return len(network.graphs) - 1


def into_branch(rng, network, main):
    position, then = _cut_out(rng, main)
    results = [
        rng.choice([*(x for x in then.inputs if _are_alike(x, y)), _filled(rng, y)])
        for y in then.outputs
    ]
    options = {
        "then_subgraph_index": _added(network, then),
        "else_subgraph_index": _added(network, Graph([], then.inputs, results)),
    }
    main.inputs.append(number := tensor(1, np.int8, 1))
    main.nodes[position:position] = [
        node("LESS", [number, constant(np.int8([1]), 1)], condition := tensor(1, bool)),
        node("IF", [condition, *then.inputs], then.outputs, **options),
    ]


def into_loop(rng, network, main):
    """Results come round again as the inputs that they resemble."""
    position, part = _cut_out(rng, main)
    count, following, goes_on = tensor(1, i32), tensor(1, i32), tensor(1, bool)
    carried = [count, *part.inputs, *map(_twin, part.outputs)]
    again = [rng.choice([x, *(y for y in part.outputs if _are_alike(x, y))]) for x in part.inputs]
    step = node("ADD", [count, constant([1])], following)
    body = Graph([*part.nodes, step], carried, [following, *again, *part.outputs])
    cond = Graph(
        [node("LESS", [count, constant([rng.integer(0, 3)])], goes_on)], carried, [goes_on]
    )
    inputs = [constant([0]), *part.inputs, *(_filled(rng, y) for y in part.outputs)]
    outputs = [*map(_twin, (count, *part.inputs)), *part.outputs]
    options = {
        "cond_subgraph_index": _added(network, cond),
        "body_subgraph_index": _added(network, body),
    }
    main.nodes.insert(position, node("WHILE", inputs, outputs, **options))


_EDITS = *(further_output, other_input, moved_node) * 2, into_branch, into_loop
