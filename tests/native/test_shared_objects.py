"""Threads that share an object take turns or get a clear error, with or without the GIL.

A call that is refused changes nothing, so each thread here simply tries again. All calls have the
same input, and so in any order they must give what they give on one thread.
"""

import ctypes
import os
import pickle
import subprocess
import sys
import sysconfig
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, f32, graph, i16, like, node, resource, tensor, to_bytes
from tinykernels._engine.graph import Network, Signature
from tinykernels.compat import litert, pymicro_features, tflite_c
from tinykernels.compat.tflite_micro import runtime

THREADS, ROUNDS = 4, 150
WIDTH = 1 << 14
ONES = np.ones(WIDTH, f32)
SAMPLES = Rng().array((480,), i16)


@pytest.fixture(autouse=True)
def _switching_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def patiently(action, *arguments):
    while True:
        try:
            return action(*arguments)
        except RuntimeError as error:
            if "already running in another thread" not in str(error):
                raise
            time.sleep(0)  # the other thread may be waiting for a CPU


def together(action, rounds=ROUNDS):
    """All results of `action(thread)`."""
    start = threading.Barrier(THREADS)

    def work(thread):
        start.wait()
        return [patiently(action, thread) for _ in range(rounds)]

    with ThreadPoolExecutor(THREADS) as pool:
        return [result for results in pool.map(work, range(THREADS)) for result in results]


def counter():
    """Adds its input to a variable, and gives the sum."""
    x, handle = tensor(WIDTH, f32), resource()
    old, new = like(x), like(x)
    start = [
        node("VAR_HANDLE", [], first := resource(), shared_name="sum"),
        node("ASSIGN_VARIABLE", [first, tensor(WIDTH, f32, data=0 * ONES)], []),
    ]
    nodes = [
        node("CALL_ONCE", [], [], init_subgraph_index=1),
        node("VAR_HANDLE", [], handle, shared_name="sum"),
        node("READ_VARIABLE", handle, old),
        node("ADD", [old, x], new),
        node("ASSIGN_VARIABLE", [handle, new], []),
    ]
    main = graph(nodes, x, new)
    names = {"x": main.tensors.index(x)}, {"sum": main.tensors.index(new)}
    return to_bytes(Network([main, graph(start)], [Signature("count", 0, *names)]))


def count_in(array):
    assert array.min() == array.max(), "it was read while another thread wrote it"
    return int(array.flat[0])


def assert_each_count_once(counts):
    assert sorted(counts) == list(range(1, THREADS * ROUNDS + 1))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs 3.14t")
def test_the_gil_stays_off():
    assert not sys._is_gil_enabled()


def test_a_model_is_called_run_and_read():
    model = tk.Model(counter(), keep_tensors=True)

    def step(thread):
        count_in(model.tensor("sum")), model.get_state()
        return count_in(model(ONES) if thread % 2 else model.run(ONES[None], threads=2))

    assert_each_count_once(together(step))


def test_run_many_needs_no_turn():
    model = tk.Model(counter())
    clips = [np.stack([ONES] * (1 + index % 3)) for index in range(24)]
    for results in together(lambda _: model.run_many(clips, threads=3), rounds=5):
        assert_same(results, [clip.cumsum(0) for clip in clips])


def test_a_kernel_whose_shape_keeps_changing_loses_no_sample():
    delay = tk.Delay(7)

    def step(thread):
        chunk = np.full(1 + thread // 2 * 9, 1 + thread, i16)
        return Counter(chunk.tolist()), Counter(delay.run(chunk[None])[0].tolist())

    given, returned = (sum(side, Counter()) for side in zip(*together(step, 1000), strict=True))
    returned.update(delay(np.zeros(7, i16)).tolist())
    assert returned == given + Counter({0: 7})


def test_a_kernel_is_reset_and_copied_while_it_runs():
    delay = tk.Delay(3)
    actions = (
        lambda: delay(np.ones(3, i16)),
        lambda: delay(np.ones(5, i16))[:3],
        lambda: delay.set_state(delay.get_state()) or delay.reset() or np.zeros(3),
        lambda: pickle.loads(pickle.dumps(delay))(np.zeros(3, i16)),
    )
    assert set(together(lambda thread: count_in(actions[thread]()), 50)) <= {0, 1}


@pytest.mark.parametrize(
    ("make", "step"),
    [
        (tk.Frontend, lambda frontend: frontend(SAMPLES[:250]).tobytes()),
        (tk.MFCC, lambda mfcc: mfcc(np.tile(SAMPLES, 2)).tobytes()),
        (pymicro_features.MicroFrontend, lambda micro: repr(micro.process_samples(SAMPLES))),
        (lambda: tk.signal.rfft, lambda rfft: rfft(SAMPLES, 512).tobytes()),
    ],
    ids=["Frontend", "MFCC", "MicroFrontend", "a cached function"],
)
def test_audio(make, step):
    shared, alone = make(), make()
    found = together(lambda _: step(shared))
    assert Counter(found) == Counter(step(alone) for _ in found)


def test_a_signature_runner():
    runner = litert.Interpreter(model_content=counter()).get_signature_runner()
    assert_each_count_once(together(lambda _: count_in(runner(x=ONES)["sum"])))


def litert_steps(path):
    interpreter = litert.Interpreter(path)
    interpreter.allocate_tensors()
    (x,), (y,) = interpreter.get_input_details(), interpreter.get_output_details()
    return (
        lambda array: interpreter.set_tensor(x["index"], array),
        interpreter.invoke,
        lambda: interpreter.get_tensor(y["index"]),
    )


def tflm_steps(path):
    interpreter = runtime.Interpreter.from_file(path)
    return (
        lambda array: interpreter.set_input(array, 0),
        interpreter.invoke,
        lambda: interpreter.get_output(0),
    )


def c_steps(path):
    library = ctypes.CDLL(tflite_c.library_path())

    def new(name, *arguments):
        (function := library[f"TfLite{name}"]).restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def call(name, handle, array=None):
        buffer = () if array is None else (array.ctypes, ctypes.c_size_t(array.nbytes))
        if library[f"TfLite{name}"](handle, *buffer):
            raise RuntimeError("already running in another thread")  # the log is checked below
        return array

    interpreter = new("InterpreterCreate", new("ModelCreateFromFile", os.fsencode(path)), None)
    call("InterpreterAllocateTensors", interpreter)
    x, y = (new(f"InterpreterGet{side}Tensor", interpreter, 0) for side in ("Input", "Output"))
    return (
        lambda array: call("TensorCopyFromBuffer", x, array),
        lambda: call("InterpreterInvoke", interpreter),
        lambda: call("TensorCopyToBuffer", y, np.empty_like(ONES)),
    )


@pytest.mark.parametrize("steps", [litert_steps, tflm_steps, c_steps])
def test_each_method_of_an_interpreter_is_whole(steps, tmp_path, caplog):
    (path := tmp_path / "counter.tflite").write_bytes(counter())
    put, invoke, get = steps(path)

    def step(thread):
        patiently(put, ONES * (1 + thread % 2 * 1000))
        patiently(invoke)
        count_in(patiently(get))

    together(step)
    assert count_in(get()) % 1000 == THREADS * ROUNDS
    assert all("in another thread" in message for message in caplog.messages)


_FIRST_USES = """
import sys, threading, numpy as np, tinykernels as tk
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
samples = (np.arange(640) ** 2).astype(np.int16)
uses = 2 * [
    lambda: (model := tk.Model(sys.argv[1]))(samples[:320].reshape(model.inputs[0].shape)),
    lambda: tk.compat.litert.Interpreter(sys.argv[1]).get_input_details()[0]["shape"],
    lambda: np.frombuffer(tk.Frontend.micro_speech().to_tflite(), np.uint8),
    lambda: tk.MFCC()(samples),
    lambda: tk.signal.rfft(samples[:512], 512),
    lambda: tk.Delay(2)(samples),
]
start = threading.Barrier(len(uses))
with ThreadPoolExecutor(len(uses)) as pool:
    found = list(pool.map(lambda use: (start.wait(), use())[1], uses))
assert all(np.array_equal(result, use()) for result, use in zip(found, uses))
"""


def test_first_uses_import_and_fill_caches_at_once():
    model = Path(__file__).parents[2] / "examples/keyword_spotter/model.tflite"
    done = subprocess.run(
        [sys.executable, "-c", _FIRST_USES, model], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
