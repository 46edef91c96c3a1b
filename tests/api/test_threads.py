"""`threads=`. That no bit changes is part of every parity case."""

import copy
import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from cases.control import loop, loop_graphs
from support import (
    Rng,
    assert_same,
    constant,
    f32,
    graph,
    i8,
    i32,
    like,
    network,
    node,
    share_everything,
    tensor,
    to_bytes,
)
from tinykernels._engine.runtime.cpus import usable_cpus
from tinykernels.compat import litert

counts_threads = pytest.mark.skipif(
    sys.platform != "linux" or usable_cpus() < 2, reason="reads /proc, and needs two CPUs"
)
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork")


def dense(rows, width):
    """A model, an input and its output. Whole numbers add up exactly in any order."""
    rng = Rng()
    weights, x = (rng.array((n, width), i32, -9, 9).astype(f32) for n in (width, rows))
    port = tensor(x.shape, f32)
    content = to_bytes(node("FULLY_CONNECTED", [port, constant(weights), None], like(port)))
    return content, x, x @ weights.T + f32(0)


def os_threads():
    gc.collect()
    return set(os.listdir("/proc/self/task"))


def is_asleep(thread):
    return Path(f"/proc/self/task/{thread}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def comes_true(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


@pytest.mark.parametrize("threads", [2, 1000, 1 << 80, np.int8(2), None])
def test_calls_runs_and_copies(threads):
    content, x, y = dense(256, 256)
    model = copy.deepcopy(tk.Model(content, threads=threads))
    assert_same(model(x), y)
    assert_same(model.run(np.stack([x] * 3)), np.stack([y] * 3))
    out = np.zeros((6, *y.shape), f32)[::2]
    assert tk.Model(content).run(np.stack([x] * 6)[::2], out=out, threads=threads) is out
    assert_same(out, np.stack([y] * 3))
    assert model.get_state() == tk.Model(content).get_state()


@pytest.mark.parametrize(
    ("threads", "error"), [(0, ValueError), (-1, ValueError), (2.0, TypeError)]
)
def test_a_bad_number(threads, error):
    content, x, _ = dense(1, 4)
    with pytest.raises(error, match="threads must be"):
        tk.Model(content, threads=threads)
    with pytest.raises(error, match="threads must be"):
        tk.Model(content).run(x[None], threads=threads)


@counts_threads
def test_only_large_work_starts_threads_and_they_end_with_their_model():
    before = os_threads()
    content, x, _ = dense(1, 16)
    model = tk.Model(content, threads=2)
    model(x), model.run(np.stack([x] * 10)), model.run(np.stack([x] * 50_000), threads=1)
    assert os_threads() <= before
    model.run(np.stack([x] * 50_000))
    (worker,) = os_threads() - before
    del model
    assert comes_true(lambda: worker not in os_threads())  # it stays listed for a moment


@counts_threads
@pytest.mark.skipif(tk.isa() == "scalar", reason="only tuned kernels have parts")
def test_litert_shares_a_layer_and_its_worker_then_sleeps():
    before = os_threads()
    content, x, y = dense(256, 256)
    interpreter = litert.Interpreter(model_content=content, num_threads=2)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    assert_same(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), y)
    (worker,) = os_threads() - before
    assert comes_true(lambda: is_asleep(worker))


@pytest.mark.parametrize("dtype", [f32, i8])
@pytest.mark.parametrize("rows", [1, 50])
def test_each_thread_adds_a_residual_to_its_own_outputs(dtype, rows):
    """No part ends with a whole vector. ThreadSanitizer sees a read that goes on into the next."""
    rng, scale = Rng(), 1 if dtype == i8 else None
    weights, x = (rng.array((n, 53), i32, -1, 1).astype(dtype) for n in (53, rows))
    port, product, total = (tensor(x.shape, dtype, scale) for _ in range(3))
    nodes = [node("FULLY_CONNECTED", [port, constant(weights, scale), None], product)]
    nodes.append(node("ADD", [product, port], total))
    model = share_everything(tk.Model(to_bytes(nodes)), 3)
    for _ in range(50):
        assert_same(model(x), x @ weights.T + x + dtype(0))


def test_the_first_failing_row_is_the_one_reported():
    x, index, divisor = tensor(4, f32), tensor(1, i32), tensor(1, i32)
    nodes = [node("GATHER", [x, index], tensor(1, f32))]
    nodes.append(node("DIV", [index, divisor], tensor(1, i32)))
    model = share_everything(tk.Model(to_bytes(graph(nodes, [x, index, divisor]))), 3)
    values, ones = Rng().array((9000, 4), f32), np.ones((9000, 1), i32)
    for first in range(0, 8000, 250):
        indices, divisors = ones.copy(), ones.copy()
        divisors[first], indices[first + 128 :] = 0, 4
        with pytest.raises(ValueError, match=r"node 1 \(DIV\)"):
            model.run(values, indices, divisors)
    assert_same(list(model.run(values, ones, ones)), [values[:, 1:2], ones])


@pytest.mark.parametrize("rounds", [[900_000] * 3, [50, 900_000]])
def test_ctrl_c_stops_every_thread(rounds):
    """With a short first row, the caller has only to wait for the other thread."""

    def slowly(total, nodes):
        nodes.append(node("SIN", total, result := like(total)))
        return result

    inputs = [tensor(1, i32), tensor(4096, f32), tensor(4096, f32)]
    content = to_bytes(network(loop(inputs, 1, 2), *loop_graphs(4096, slowly)))
    model, ones = share_everything(tk.Model(content), 2), np.ones((len(rounds), 4096), f32)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            model.run(i32(rounds)[:, None], ones, ones)
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, previous)
    few = np.full((len(rounds), 1), 3, i32), ones, ones
    assert_same(model.run(*few), tk.Model(content).run(*few))


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_starts_its_own_threads():
    content, x, y = dense(64, 64)
    used, dropped = (share_everything(tk.Model(content), 3) for _ in range(2))
    clip = np.stack([x] * 8)
    used.run(clip), dropped.run(clip)
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            is_right = (used(x) == y).all() and (used.run(clip) == y).all()
            del used, dropped
            status = int(not is_right)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert_same(used(x), y)


def test_far_more_threads_than_cpus():
    content, x, y = dense(40, 64)

    def is_right(threads):
        model = share_everything(tk.Model(content), threads)
        return all((model(x) == y).all() and (model.run(x[None]) == y).all() for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, [2, 5, 16, 100]))
