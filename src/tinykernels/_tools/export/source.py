"""A model as C++ for TFLM: its bytes, its resolver, the size of its arena and a self-test."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

import numpy as np

from ..._board.arena import Arena
from ..._board.board import Board
from ..._board.resolver import registrations
from ..._data.c_text import c_type, comment, identifier, initializers, literal, string_literal
from ..._data.outputs import replacing
from ..._engine.graph import FLOAT32, Array, Graph, Network
from .self_test import Expected, SelfTest

_SUFFIXES = ".cc", ".cpp", ".cxx"
_BYTES_PER_LINE = 16


def header_for(source: Path) -> Path:
    if source.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{source}: TFLM is C++, so expected a .cc, .cpp or .cxx file")
    if found := re.search(r'["\\?\x00-\x1f\x7f\ud800-\udfff]', source.name):
        raise ValueError(f"{source}: an #include cannot name a file with {found[0]!a} in its name")
    return source.with_suffix(".h")


def prefix_for(source: Path) -> str:
    # Every name starts with the file's, so that a program can hold several models.
    return identifier(source.stem, "model").removesuffix("_data")


@dataclass
class SourceFiles:
    """Writes the .cc file and its header."""

    name: str  # of the model's file
    content: bytes
    network: Network
    board: Board
    arena: Arena
    host_arena: Arena  # for the self-test on a 64-bit host
    test: SelfTest
    labels: list[str]

    def save(self, source: Path) -> None:
        header = header_for(source)
        fields = self._fields(prefix_for(source)) | {"header": header.name}
        before, after = _template("source").split("$bytes\n")
        with replacing(header) as header_file, replacing(source) as file:
            header_file.write(Template(_template("header")).substitute(fields).encode())
            header_file.flush()  # so that a full disk leaves both files as they were
            file.write(Template(before).substitute(fields).encode())
            file.writelines(_byte_lines(self.content))
            file.write(Template(after).substitute(fields).encode())

    def _fields(self, prefix: str) -> dict[str, object]:
        graph, test = self.network.graphs[0], self.test
        calls = [each.call for each in registrations(self.network, self.board)]
        caveat = f" It is {self.board.caveat}." if self.board.caveat else ""
        return {
            "name": prefix,
            "NAME": prefix.upper(),
            "title": comment(f"{self.name} for TensorFlow Lite Micro. Written by tinykernels."),
            "ports": "\n".join([*_ports(prefix, graph), *_labels(prefix, self.labels)]),
            "size": len(self.content),
            "board": f"{self.board.name}: {self.board.version}.{caveat}",
            "arena_size": self.arena.least_bytes,
            "host_arena_size": self.host_arena.least_bytes,
            "variables": self.arena.resource_variables,
            "op_count": max(len(calls), 1),
            "ops": "\n".join(f"  TF_LITE_ENSURE_STATUS(resolver.{each});" for each in calls),
            "steps": test.steps,
            "versions": test.versions,
            "run_lengths": ", ".join(map(str, test.run_lengths)),
            "arrays": "\n".join(_arrays(test)),
            "fills": "\n".join(_fills(test)),
            "comparisons": " &&\n         ".join(_comparisons(test)) or "true",
        }


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.template").read_text("ascii")


def _ports(prefix: str, graph: Graph) -> Iterator[str]:
    for kind, tensors in ("input", graph.inputs), ("output", graph.outputs):
        for index, tensor in enumerate(tensors):
            yield comment(f"{kind}({index}): {tensor}")
            if tensor.scale:
                name = f"{prefix}_{kind}_{index}"
                yield f"constexpr float {name}_scale = {literal(np.array(tensor.scale, FLOAT32))};"
                yield f"constexpr int32_t {name}_zero_point = {tensor.zero_point};"


def _labels(prefix: str, labels: list[str]) -> Iterator[str]:
    if labels:
        yield f"\nconstexpr size_t {prefix}_label_count = {len(labels)};"
        yield f"constexpr const char* {prefix}_labels[{prefix}_label_count] = {{"
        yield from (f"  {string_literal(label)}," for label in labels)
        yield "};"


def _byte_lines(content: bytes) -> Iterator[bytes]:
    for start in range(0, len(content), _BYTES_PER_LINE):
        digits = content[start : start + _BYTES_PER_LINE].hex(" ")
        yield f"  0x{digits.replace(' ', ', 0x')},\n".encode()


def _array(name: str, rows: str, values: Array) -> str:
    declaration = f"const {c_type(values.dtype)} {name}[{rows}][{values.shape[-1]}]"
    return f"{declaration} = {{\n{initializers(values.reshape(-1, values.shape[-1]))}\n}};"


def _compared(test: SelfTest) -> Iterator[tuple[int, Expected]]:
    return ((index, output) for index, output in enumerate(test.outputs) if output.values.size)


def _arrays(test: SelfTest) -> Iterator[str]:
    for index, values in enumerate(test.inputs):
        if values.size:
            yield _array(f"kInput{index}", "kSteps", values)
    for index, output in _compared(test):
        yield _array(f"kOutput{index}", "kVersions * kSteps", output.values)
        if not output.defined.all():
            yield _array(f"kDefined{index}", "kSteps", output.defined)


def _fills(test: SelfTest) -> Iterator[str]:
    for index, values in enumerate(test.inputs):
        if values.size:
            yield f"  Fill(interpreter.input({index}), kInput{index}[step]);"


def _comparisons(test: SelfTest) -> Iterator[str]:
    for index, output in _compared(test):
        defined = "nullptr" if output.defined.all() else f"kDefined{index}[step]"
        rule = f"{{{index}, {output.stride}, {output.tolerance:.3e}f, {defined}}}"
        yield f"Matches(interpreter, {rule}, kOutput{index}[row], reports)"
