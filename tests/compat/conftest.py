import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from cases.control import initializer
from support import (
    Rng,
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
)
from tinykernels._engine.graph import Signature


@pytest.fixture(scope="session")
def streaming_model(tmp_path_factory):
    """A file: a quantized layer over this frame and the one before, with a signature."""
    rng, handle = Rng("streaming"), resource()
    x = tensor((1, 8), i8, 0.5, 0, name="frame")
    past, window = like(x), like(x, (1, 16))
    weights = constant(rng.array((4, 16), i8, -9, 9), 0.25, name="weights")
    y = tensor((1, 4), i8, 8.0, -3, name="scores")
    main = graph(
        [
            node("CALL_ONCE", [], [], init_subgraph_index=1),
            node("VAR_HANDLE", [], handle, container="", shared_name="past"),
            node("READ_VARIABLE", handle, past),
            node("CONCATENATION", [past, x], window, axis=1),
            node("ASSIGN_VARIABLE", [handle, x], []),
            node(
                "FULLY_CONNECTED", [window, weights, constant(rng.array(4, i32, -9, 9), 0.125)], y
            ),
        ]
    )
    model = network(main, initializer({"past": constant(np.zeros((1, 8), i8), 0.5)}))
    names = {"audio": main.tensors.index(x)}, {"score": main.tensors.index(y)}
    model.signatures = [Signature("serving_default", 0, *names)]
    path = tmp_path_factory.mktemp("models") / "streaming.tflite"
    path.write_bytes(to_bytes(model))
    return path


@pytest.fixture(scope="session")
def resizable_model(tmp_path_factory):
    """A file with an open batch axis. Its small whole numbers are exact in any runtime."""
    x, y = (tensor((1, n), f32, shape_signature=(-1, n)) for n in (3, 2))
    weights = constant(np.arange(6, dtype=f32).reshape(2, 3))
    main = graph(node("FULLY_CONNECTED", [x, weights, constant([1.0, -1.0])], y))
    model = network(main)
    model.signatures = [Signature("dense", 0, {"x": 0}, {"y": main.tensors.index(y)})]
    path = tmp_path_factory.mktemp("models") / "resizable.tflite"
    path.write_bytes(to_bytes(model))
    return path


@pytest.fixture(scope="session")
def sharing_model(tmp_path_factory):
    """A file with three signatures, which work on one resource variable."""

    def entry(op):
        x, handle = tensor(2, f32), resource()
        stored, y = like(x), like(x)
        nodes = [node("VAR_HANDLE", [], handle, container="", shared_name="total")]
        if op is None:
            nodes += [node("ADD", [x, constant([1.0])], y)]
        else:
            nodes += [node("READ_VARIABLE", handle, stored), node(op, [stored, x], y)]
        return graph([*nodes, node("ASSIGN_VARIABLE", [handle, y], [])], x, y)

    model = network(*map(entry, (None, "ADD", "MUL")))
    model.signatures = [
        Signature(key, number, {"x": 0}, {"y": g.tensors.index(g.outputs[0])})
        for number, (key, g) in enumerate(zip(("set", "add", "times"), model.graphs, strict=True))
    ]
    path = tmp_path_factory.mktemp("models") / "sharing.tflite"
    path.write_bytes(to_bytes(model))
    return path


@pytest.fixture(scope="session")
def crossed_model(tmp_path_factory):
    """A file whose signature lists its ports neither by name nor in the graph's order."""
    a, b, c, gap, y = (tensor((1, 3), f32, shape_signature=(-1, 3), name=n) for n in "abcgy")
    q = tensor((1, 3), i8, 0.5, 1, shape_signature=(-1, 3), name="q")
    nodes = [node("SUB", [a, b], gap), node("MUL", [gap, c], y), node("QUANTIZE", y, q)]
    main = graph(nodes, [a, b, c], [y, q])
    inputs, outputs = (
        {name: main.tensors.index(t) for name, t in side.items()}
        for side in ({"z": b, "k": c, "m": a}, {"steps": q, "real": y})
    )
    model = network(main)
    model.signatures = [Signature("crossed", 0, inputs, outputs)]
    path = tmp_path_factory.mktemp("models") / "crossed.tflite"
    path.write_bytes(to_bytes(model))
    return path


@pytest.fixture
def c_library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")

    def build(source):
        path = tmp_path_factory.mktemp("library") / "library.so"
        command = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-xc", "-"]
        subprocess.run([*command, "-o", path], input=source, text=True, check=True)
        return str(path)

    return build


@pytest.fixture
def frames():
    return Rng("frames").array((12, 1, 8), i8)
