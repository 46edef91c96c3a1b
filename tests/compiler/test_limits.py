"""Past a limit the refusal is quick and names it; within the limits, loading is linear."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import tinykernels as tk
from support import (
    SAME,
    Rng,
    assert_parity,
    assert_same,
    constant,
    f32,
    graph,
    greedy,
    i8,
    i16,
    i32,
    like,
    network,
    node,
    resource,
    tensor,
    to_bytes,
    variable,
)
from tinykernels._engine.limits import Limits
from tinykernels._engine.program import builder
from tinykernels._engine.settings import override
from tinykernels._stages.kernels import pooling

MEMORY = "memory limit of 1073741824 bytes"
STATE = "state is past the memory limit of 268435456 bytes"
WORK = "operations, past the limit of 68719476736"
LOADING = "bytes for loading a file of"
AT_LOAD = {
    "huge_tensor": "over 1073741824 bytes",
    "many_large_tensors": MEMORY,
    "many_outputs": MEMORY,
    "long_delay": STATE,
    "large_variables": LOADING,
    "large_resource": STATE,
    "padded_svdf_state": "memory limit",
    "folded_constants": MEMORY,
    "many_long_ffts": LOADING,
    "high_rank": "9 dimensions, and the limit is 8",
    "vast_pool": WORK,
    "deaf_pool": "for one item of a batch, past the limit of 8589934592",
    "vast_convolution": WORK,
    "vast_product": WORK,
    "vast_filter_bank": WORK,
    "vast_suppression": WORK,
    "doubling_subgraphs": "limit of 65536 nodes",
    "wide_subgraphs": "limit of 524288 uses of tensors",
    "recursion": "limit of 16 levels",
    "doubling_within_the_limit": LOADING,
    "doubling_layers": LOADING,
    "doubling_steps": LOADING,
    "doubling_reads_of_a_constant": LOADING,
    "delay_within_the_limit": LOADING,
    "longest_fft": LOADING,
    "many_channels": "memory limit",
    "vast_handle": LOADING,
    "vast_resize": LOADING,
}
LOADED = ["large_constant", "large_images", "largest_delay", "largest_fft", "long_histories"]
BY_ISA = ["wide_depthwise"]
LATER = {
    "endless_loop": "limit on WHILE iterations, which is 1000000",
    "endless_heavy_loop": "limit on operations, which is 68719476736",
    "many_streams": "its streams do not fit",
}


@pytest.fixture(scope="module")
def refusals():
    if sys.platform != "linux":
        pytest.skip("the caps are Linux's")
    command = sys.executable, "-m", "support.greedy", *AT_LOAD, *LOADED, *BY_ISA, *LATER
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return json.loads(subprocess.check_output(command, env=variables))


@pytest.mark.parametrize("name", AT_LOAD | LATER)
def test_a_tiny_file_is_refused_under_caps_on_memory_and_time(refusals, name):
    kind, message, file_bytes, _, _ = refusals[name]
    assert (AT_LOAD | LATER)[name] in message
    assert kind == ("ModelError" if name in AT_LOAD else "ValueError")
    assert file_bytes < 24_000


@pytest.mark.parametrize("name", [*AT_LOAD, *LOADED, *BY_ISA])
def test_a_tiny_file_takes_little_memory_to_load_or_refuse(refusals, name):
    kind, _, _, _, peak_bytes = refusals[name]
    assert (kind is None) == (name in LOADED) or name in BY_ISA
    assert peak_bytes < 150e6  # Python and NumPy take 35 MB


def test_the_steps_of_inlined_subgraphs_count_as_memory():
    data = to_bytes(greedy.nested_branches(9))
    with (
        override(limits=Limits(memory_bytes=1 << 20)),
        pytest.raises(tk.ModelError, match="memory limit"),
    ):
        tk.Model(data)


def test_subgraphs_may_nest_to_the_limit():
    def chain(levels):
        calls = [node("CALL_ONCE", [], [], init_subgraph_index=k + 1) for k in range(levels)]
        return to_bytes(network(*calls, graph([], [], [])))

    assert tk.Model(chain(16))() == ()
    with pytest.raises(tk.ModelError, match="16 levels"):
        tk.Model(chain(17))


def test_the_loops_of_a_call_share_their_limit():
    start, middle, end, seen, counter = (tensor(1, i32) for _ in range(5))
    loop = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    main = [node("WHILE", start, middle, **loop), node("WHILE", start, end, **loop)]
    verdict = node("GREATER", [seen, constant([0])], tensor(1, bool))
    body = node("ADD", [counter, constant([-1])], like(counter))
    model = tk.Model(to_bytes(network(main, verdict, body)))
    assert_same(model.run(np.full((2, 1), 500_000, i32)), [np.zeros((2, 1), i32)] * 2)
    with pytest.raises(ValueError, match="WHILE iterations"):
        model(np.array([500_001], i32))


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D", "FULLY_CONNECTED"])
def test_long_steps_are_cut_without_changing_a_bit(monkeypatch, op):
    """Ctrl-C is seen between steps."""
    monkeypatch.setattr(builder, "WORK_BETWEEN_POLLS", 5000)
    rng, options = Rng(op), {"padding": SAME, "stride_h": 1, "stride_w": 1}
    x, y = (tensor((7, 5, 6, 8), i8, 0.1, 3) for _ in range(2))
    shapes = {"CONV_2D": (8, 3, 3, 8), "DEPTHWISE_CONV_2D": (1, 3, 3, 8), "FULLY_CONNECTED": (8, 8)}
    inputs = [x]
    if op in shapes:
        inputs += constant(rng.array(shapes[op], i8), 0.002), constant(np.zeros(8, i32), 0.0002)
    options = {
        "DEPTHWISE_CONV_2D": options | {"depth_multiplier": 1},
        "MAX_POOL_2D": options | {"filter_height": 3, "filter_width": 3},
        "FULLY_CONNECTED": {"keep_num_dims": True},
    }.get(op, options)
    data = to_bytes(node(op, inputs, y, **options))
    assert_parity(data)
    assert sum(step.origin is not None for step in tk.Model(data)._program.plan.steps) > 3


def test_a_callers_own_arrays_have_no_limit_on_their_total_or_their_work():
    x = Rng().array((4, 30, 30, 2), i16)
    with override(limits=Limits(memory_bytes=1000, call_work=1000, uninterrupted_work=1000)):
        assert_same(tk.max_pool(x, 30), x.max(axis=(1, 2), keepdims=True))
        assert_same(tk.Delay(1)(x)[..., 1], x[..., 0])


def test_pooling_takes_a_batch_beyond_the_limit_of_a_tensor(monkeypatch):
    monkeypatch.setattr(pooling, "MAX_MEMORY_BYTES", 100)
    x, out = Rng().array((5, 4, 4, 3), f32), np.empty((5, 2, 2, 3), f32)
    expected = x.reshape(5, 2, 2, 2, 2, 3).max(axis=(2, 4))
    assert_same(tk.max_pool(x, 2), expected)
    assert tk.max_pool(x, 2, out=out) is out
    assert_same(out, expected)


def test_overlaps_are_found_among_many_outputs():
    model, x = tk.Model(to_bytes(wide(150))), Rng().array((150, 8), f32)
    expected = np.abs(x)
    assert_same(np.stack(model(*x, out=tuple(np.empty_like(x)))), expected)
    assert model._instance.call(tuple(x), tuple(np.empty_like(x))) is not NotImplemented
    model(*x, out=tuple(x[::-1]))
    assert_same(x[::-1], expected)


def deep(count):
    tensors = [tensor(8, f32) for _ in range(count + 1)]
    return [node("ADD", [x, tensors[0]], y) for x, y in itertools.pairwise(tensors)]


def wide(count):
    return [node("ABS", tensor(8, f32), tensor(8, f32)) for _ in range(count)]


def joined(count):
    return node(
        "PACK", [tensor(1, f32) for _ in range(count)], tensor((count, 1), f32), values_count=count
    )


def variable_tensors(count):
    return [node("ABS", variable(8, f32), tensor(8, f32)) for _ in range(count)]


def histories(count):
    x, nodes = tensor(1, f32), []
    for index in range(count):
        handle, old, window, new = resource(), tensor(2, f32), tensor(3, f32), tensor(2, f32)
        nodes += [
            node("VAR_HANDLE", [], handle, shared_name=str(index)),
            node("READ_VARIABLE", handle, old),
            node("CONCATENATION", [old, x], window, axis=0),
            node("STRIDED_SLICE", [window, constant([1]), constant([3]), constant([1])], new),
            node("ASSIGN_VARIABLE", [handle, new], []),
        ]
    return graph(nodes, [x], [window])


def loops(count):
    main, verdict, body = greedy.endless_loop().graphs
    (loop,) = main.nodes
    return network(
        [node("WHILE", loop.inputs, tensor(1, i32), **loop.options) for _ in range(count)],
        verdict,
        body,
    )


def lines_run(function):
    """A measure of time that no other process disturbs."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("shape", [deep, wide, joined, variable_tensors, histories, loops])
def test_loading_grows_linearly(shape):
    small, large = (to_bytes(shape(count)) for count in (50, 500))
    tk.Model(to_bytes(shape(49)))  # imports and caches
    assert lines_run(lambda: tk.Model(large)) < 10.5 * lines_run(lambda: tk.Model(small))
