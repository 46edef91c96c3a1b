"""Models that TFLM may refuse, through `compat.litert`, against LiteRT's reference kernels."""

import os
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, corpus, graph, like, oracle, to_bytes
from tinykernels._engine.graph import Node
from tinykernels._engine.tflite import read
from tinykernels.compat.litert import Interpreter

CORPUS = Path(os.environ.get("TINYKERNELS_CORPUS") or os.devnull)
PATHS = [
    *sorted(CORPUS.glob("converted/*.tflite")),
    *sorted(CORPUS.glob("uint8/*.tflite")),
    *(
        CORPUS / "models" / path
        for path in corpus.model_paths(runs_on_tflm=False)
        if "vela" not in path
    ),
]
RUNS = [(path, batch) for path in PATHS for batch in ((1, 3) if ".open-" in path.name else (1,))]
GELU_BOUND = 1e-6
# LiteRT answers zeros where a BATCH_MATMUL has several scales. tests/ops has that case.
SHIPPED = [path for path in sorted(CORPUS.glob("litert/*.tflite")) if "einsum" not in path.name]


def invoked(content, inputs, **options):
    interpreter = Interpreter(model_content=content, **options)
    ports = interpreter.get_input_details()
    for port, array in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port["index"], array.shape)
    interpreter.allocate_tensors()
    for port, array in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    return interpreter


def outputs_of(interpreter):
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def is_same(ours, theirs):
    return [(y.shape, y.tobytes()) for y in ours] == [(y.shape, y.tobytes()) for y in theirs]


@pytest.mark.parametrize(
    ("path", "batch"), RUNS, ids=[f"{path.stem}-{batch}" for path, batch in RUNS]
)
def test_agrees_with_litert(path, batch):
    content, rng = path.read_bytes(), Rng(path.name)
    main = read(content).graphs[0]
    inputs = [rng.array((batch * x.shape[0], *x.shape[1:]), x.dtype) for x in main.inputs]
    ours = outputs_of(invoked(content, inputs))
    if is_same(ours, oracle.run(content, [inputs], target="litert").outputs[0]):
        return
    # Then each node must be right by itself, and at least one must be of a kind that may differ.
    kept = invoked(content, inputs, experimental_preserve_all_tensors=True)
    assert_same(outputs_of(kept), ours)
    values = {t: kept.get_tensor(k) for k, t in enumerate(main.tensors) if _is_used(t, main)}
    assert any([_differs_as_allowed(node, values) for node in main.nodes])  # noqa: C419


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_models_agree_with_litert(path):
    content, rng = path.read_bytes(), Rng(path.name)
    main = read(content).graphs[0]
    if not any(node.op.startswith(("STABLEHLO", "Convolution2D")) for node in main.nodes):
        test_agrees_with_litert(path, 1)
        return
    inputs = [rng.array(x.shape, x.dtype, 0, 1) for x in main.inputs]
    theirs = oracle.run(content, [inputs], target="litert", resolver="AUTO").outputs[0]
    for actual, expected in zip(outputs_of(invoked(content, inputs)), theirs, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def _is_used(tensor, main):
    return any(tensor in (*node.inputs, *node.outputs) for node in main.nodes)


def _differs_as_allowed(node, values):
    """One node, on our inputs to it, gives LiteRT's bytes or else TFLM's. GELU has its bound."""
    new = {t: like(t, values[t].shape) for t in (*node.inputs, *node.outputs) if t}
    for tensor in filter(None, node.inputs):
        is_shape = tensor.dtype == np.int32 and not tensor.quantization
        new[tensor].data = (
            np.asarray(values[tensor]) if is_shape or tensor.data is not None else None
        )
    alone = graph(
        Node(
            node.op, [new.get(t) for t in node.inputs], [new[t] for t in node.outputs], node.options
        )
    )
    inputs = [values[t] for t in new if new[t] in alone.inputs]
    ours, content = [values[t] for t in node.outputs], to_bytes(alone)
    theirs = oracle.run(content, [inputs], target="litert").outputs[0]
    if is_same(ours, theirs):
        return False
    if node.op == "GELU":
        np.testing.assert_allclose(ours[0], theirs[0], rtol=GELU_BOUND, atol=GELU_BOUND)
    else:
        assert_same(ours, oracle.run(content, [inputs]).outputs[0], node.op)
        assert np.abs(ours[0].astype(float) - theirs[0]).max() <= 1, node.op
    return True


@pytest.mark.parametrize("path", corpus.model_paths())
def test_what_tflm_runs_keeps_its_bits(path):
    plain, extended = (
        tk.Model(CORPUS / "models" / path, target=name) for name in ("tflm", "litert")
    )
    rng = Rng(path)
    steps = [rng.array((2, *port.shape), port.dtype) for port in plain.inputs]
    if "text_class" in path:  # its inputs are indices
        steps = [abs(x) for x in steps]
    assert_same(extended.run(*steps), plain.run(*steps))
