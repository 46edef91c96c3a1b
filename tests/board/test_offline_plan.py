"""Memory plans in a file's metadata, against what the wheel computes when it follows them."""

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, constant, f32, graph, network, node, oracle, tensor, to_bytes, variable
from support.command import command, save_model
from support.overlaps import KINDS, planned, with_lead
from tinykernels._board.boards import BOARDS
from tinykernels._board.loop_order import least_lead

live = pytest.mark.skipif(not oracle.is_live(), reason="needs the tflite-micro wheel")


def wheel_answers(model, inputs):
    return [y.tobytes() for y in oracle.run(to_bytes(model), [inputs]).outputs[0]]


def inputs_for(model, rng):
    return tuple(rng.array(port.shape, port.dtype) for port in model.graphs[0].inputs)


@live
@pytest.mark.parametrize("kind", KINDS)
def test_the_tightest_overlap_is_right_on_the_wheel(kind):
    tried = 0
    for seed in range(2 if kind[0].isupper() else 30):
        model = KINDS[kind](rng := Rng(f"{kind}-{seed}"))
        only, source = model.graphs[0].nodes[0], model.graphs[0].inputs[0]
        lead = least_lead(only, source, BOARDS["wheel"])
        if lead is None or not tk.check(to_bytes(model)).ok:
            continue
        inputs = inputs_for(model, rng)
        expected = wheel_answers(model, inputs)
        assert tk.check(to_bytes(with_lead(model, lead)), board="wheel").ok
        assert wheel_answers(model, inputs) == expected, seed
        if 0 < lead < only.outputs[0].nbytes:
            assert not tk.check(to_bytes(with_lead(model, lead - source.itemsize))).ok
        tried += 1
    assert tried


def dense(x, units, rng):
    weights = constant(rng.array((units, x.shape[-1]), f32))
    return node("FULLY_CONNECTED", [x, weights, None], tensor((1, units), f32), keep_num_dims=False)


def plans():
    """Each has a network, the offsets of its tensors, and whether they are safe."""
    x, a, b, c = (tensor((1, 8), f32) for _ in range(4))
    flat, joined, half = tensor(8, f32), tensor((1, 16), f32), tensor((1, 4), f32)
    layer = dense(x, 8, Rng(0))
    yield "a layer on its input", [layer], {x: 0, layer.outputs[0]: 0}, False
    reused = [node("NEG", x, a), node("ADD", [x, a], b)]
    yield "an input that is read again", reused, {x: 0, a: 0}, False
    yield "an input that is done with", reused, {x: 0, b: 0, a: 32}, True
    twice = graph([node("SQUARE", x, a), node("NEG", a, b)], outputs=[a, b])
    yield "an output that the caller reads", twice, {a: 0, b: 0}, False
    viewed = [node("RESHAPE", [x, constant([8])], flat), node("ADD", [x, flat], a)]
    yield "a view", viewed, {x: 0, flat: 0}, True
    shifted = [*viewed[:1], node("SQUARE", flat, tensor(8, f32)), node("NEG", x, a)]
    yield "a view that is overwritten", shifted, {x: 0, flat: 0, shifted[1].outputs[0]: 0}, False
    join = [node("NEG", x, a), node("SQUARE", x, c), node("CONCATENATION", [a, c], joined, axis=1)]
    yield "parts in their places", join, {a: 0, c: 32, joined: 0}, True
    yield "parts in each other's places", join, {a: 32, c: 0, joined: 0}, False
    cut = [node("SLICE", [x, constant([0, 4]), constant([1, 4])], half), node("NEG", x, a)]
    yield "a slice in its place", cut, {x: 0, half: 16}, True
    yield "a slice elsewhere", cut, {x: 0, half: 0}, False


@live
@pytest.mark.parametrize("name", [name for name, *_ in plans()])
def test_the_verdict_is_the_wheels(name):
    nodes, offsets, is_safe = next(rest for each, *rest in plans() if each == name)
    model = network(nodes)
    inputs = inputs_for(model, Rng(name))
    expected = wheel_answers(model, inputs)
    assert (wheel_answers(planned(model, offsets), inputs) == expected) == is_safe
    verdict = tk.check(to_bytes(model))
    assert (verdict.ok, verdict.arena_bytes > 0) == (is_safe, True)


def test_state_must_outlast_its_last_reader():
    x, state, y, z = tensor(8, f32), variable(8, f32), tensor(8, f32), tensor(8, f32)
    model = network([node("ADD", [x, state], y), node("NEG", y, z)])
    assert tk.check(to_bytes(planned(model, {state: 0, x: 32, y: 64, z: 32}))).ok
    assert not tk.check(to_bytes(planned(model, {state: 0, x: 32, y: 64, z: 0}))).ok


def pointwise():
    x, y = tensor((1, 4, 4, 16), np.int8, 0.1), tensor((1, 4, 4, 16), np.int8, 0.1)
    operands = [x, constant(np.ones((16, 1, 1, 16), np.int8), 0.1), constant([0] * 16, 0.01)]
    steps = dict.fromkeys(["stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"], 1)
    return network(node("CONV_2D", operands, y, padding=1, **steps))


@pytest.mark.parametrize(
    ("board", "is_safe"),
    [("generic", True), ("esp32", True), ("cortex-m4", False), ("esp32-s3", False)],
)
def test_an_overlap_is_judged_for_the_library(board, is_safe):
    verdict = tk.check(to_bytes(with_lead(pointwise(), 16)), board=board)
    assert verdict.ok == is_safe
    assert all("safe with the reference kernel" in each.message for each in verdict.problems)


def test_a_float_must_be_aligned():
    x, y = tensor(4, f32), tensor(4, f32)
    verdict = tk.check(to_bytes(planned(network(node("NEG", x, y)), {x: 0, y: 18})))
    assert "no multiple of 4" in verdict.problems[0].message


def test_run_says_that_the_device_differs(tmp_path):
    model = save_model(tmp_path / "m.tflite", with_lead(pointwise(), 0))
    np.save(tmp_path / "x.npy", np.ones((1, 4, 4, 16), np.int8))
    said = " ".join(command("run", model, tmp_path / "x.npy").output.split())
    assert "The device gives other values" in said
