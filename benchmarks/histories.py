"""The corpus's wake words with their history in float32 variables, as some converters emit it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tinykernels._engine.graph import FLOAT32, Graph, Node, Tensor
from tinykernels._engine.tflite import read, write

from .models import WAKE_WORDS, corpus
from .race import race
from .results import Benchmark, Result


def _real(tensor: Tensor) -> Tensor:
    if tensor.data is None:
        return Tensor(tensor.shape, FLOAT32)
    values = (tensor.data.astype(FLOAT32) - tensor.zero_point) * np.float32(tensor.scale)
    return Tensor(tensor.shape, FLOAT32, data=values)


def _with_float_variables(graph: Graph) -> Graph:
    nodes: list[Node] = []
    reals: dict[Tensor, Tensor] = {}
    joined_first = {node.inputs[0] for node in graph.nodes if node.op == "CONCATENATION"}

    def dequantized(tensor: Tensor) -> Tensor:
        if tensor not in reals:
            reals[tensor] = _real(tensor)
            if tensor.data is None:
                nodes.append(Node("DEQUANTIZE", [tensor], [reals[tensor]]))
        return reals[tensor]

    for node in graph.nodes:
        if node.op == "READ_VARIABLE":
            reals[node.outputs[0]] = _real(node.outputs[0])
            nodes.append(dataclasses.replace(node, outputs=[reals[node.outputs[0]]]))
            if node.outputs[0] not in joined_first:
                nodes.append(Node("QUANTIZE", nodes[-1].outputs, node.outputs))
        elif node.op == "CONCATENATION" and node.inputs[0] in reals:
            inputs, joined = [*map(dequantized, node.inputs)], _real(node.outputs[0])
            nodes.append(dataclasses.replace(node, inputs=inputs, outputs=[joined]))
            nodes.append(Node("QUANTIZE", [joined], node.outputs))
        elif node.op == "ASSIGN_VARIABLE":
            inputs = [node.inputs[0], dequantized(node.inputs[1])]
            nodes.append(dataclasses.replace(node, inputs=inputs))
        else:
            nodes.append(node)
    return Graph(nodes, graph.inputs, graph.outputs)


def _race(path: Path, name: str, seconds: float) -> Result:
    network = read(path.read_bytes())
    graphs = list(map(_with_float_variables, network.graphs))
    content = write(dataclasses.replace(network, graphs=graphs, signatures=[]))
    return race(name, content, {("row", "litert"): 8.0}, seconds)


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    for path in corpus():
        if path.stem in WAKE_WORDS:
            yield f"Float history: {path.stem}", functools.partial(_race, path)
