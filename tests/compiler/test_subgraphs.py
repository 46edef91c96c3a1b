"""IF and WHILE: what they refuse, and variables that pass through them."""

import numpy as np
import pytest

import tinykernels as tk
from cases.control import handle, loop, loop_graphs
from support import (
    constant,
    f32,
    graph,
    i8,
    i32,
    like,
    network,
    node,
    resource,
    tensor,
    to_bytes,
    variable,
)


def negation(size=2):
    return graph(node("NEG", tensor(size, f32), tensor(size, f32)))


def choice(inputs, outputs, otherwise=2):
    return node("IF", inputs, outputs, then_subgraph_index=1, else_subgraph_index=otherwise)


def branching(second, condition=1, outputs=1, otherwise=2):
    inputs = [tensor(condition, bool), tensor(2, f32)]
    return network(
        choice(inputs, [tensor(2, f32) for _ in range(outputs)], otherwise), negation(), second
    )


def chosen_variable():
    first, second = handle("a", nodes := []), handle("b", nodes)
    nodes.append(choice([tensor(1, bool), first, second], chosen := resource()))
    nodes.append(node("READ_VARIABLE", chosen, tensor(2, f32)))
    pairs = [[resource(), resource()] for _ in range(2)]
    return network(nodes, *(graph([], pair, pair[k]) for k, pair in enumerate(pairs)))


def loop_without_verdict():
    condition, body = loop_graphs(2)
    condition.outputs = []
    return network(loop([like(x) for x in body.inputs], 1, 2), condition, body)


def doubling():
    return graph(node("CONCATENATION", [x := tensor(2, f32), x], tensor(4, f32), axis=0))


def sum_of_two():
    return graph(node("ADD", [tensor(2, f32), tensor(2, f32)], tensor(2, f32)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (branching(negation(), condition=2), "a condition must have one element"),
        (branching(negation(), outputs=2), "it has 2 outputs for 1 values"),
        (branching(negation(), otherwise=7), "it calls subgraph 7, which does not exist"),
        (branching(negation(3)), r"subgraph 2 takes .*float32\[3\], but is given"),
        (branching(sum_of_two()), "subgraph 2 has 2 inputs, not 1"),
        (branching(doubling()), "TFLM has no dynamic shapes"),
        (chosen_variable(), "depends on the input"),
        (loop_without_verdict(), "its condition has no output"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(to_bytes(model))


def test_a_handle_passes_through_a_loop():
    """while (count > 0): count -= 1; total += 1"""
    asked = [tensor(1, i32), resource()]
    condition = graph(node("GREATER", [asked[0], constant([0])], tensor(1, bool)), asked)
    count, total, before, after = tensor(1, i32), resource(), tensor(1, f32), tensor(1, f32)
    steps = [
        node("ADD", [count, constant([-1])], left := like(count)),
        node("READ_VARIABLE", total, before),
        node("ADD", [before, constant([1.0])], after),
        node("ASSIGN_VARIABLE", [total, after], []),
    ]
    stored, carried = handle("total", nodes := []), [like(count), resource()]
    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    nodes += [
        node("ASSIGN_VARIABLE", [stored, start := tensor(1, f32)], []),
        node("WHILE", [rounds := like(count), stored], carried, **options),
        node("READ_VARIABLE", carried[1], y := tensor(1, f32)),
    ]
    main, body = graph(nodes, [rounds, start], y), graph(steps, [count, total], [left, total])
    model = tk.Model(to_bytes(network(main, condition, body)))
    assert [model(i32([n]), f32([0.5])).item() for n in (3, 0, 5)] == [3.5, 0.5, 5.5]


def test_a_call_that_ends_inside_a_loop_gives_zeros():
    """And not what the loop's variables held at that moment."""
    count, x = tensor(1, i32), tensor((1, 1, 1, 2), i8, 1)
    condition = graph(node("LESS", [count, constant([1])], tensor(1, bool)), [count, x])
    frames = variable(x.shape, i8, 1)
    nodes = [
        node("ADD", [count, constant([1])], following := like(count)),
        node("CIRCULAR_BUFFER", x, frames, cycles_max=2),
    ]
    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    main = node("WHILE", [constant([0]), like(x)], [like(count), like(x)], **options)
    body = graph(nodes, [count, x], [following, frames])
    model = tk.Model(to_bytes(network(main, condition, body)))
    results = model.run(np.full((4, *x.shape), 7, i8))[1]
    assert results.reshape(4, 2).tolist() == [[0, 0], [7, 7]] * 2
