"""docs/ops.md, generated from the parity cases: what is listed is what is tested."""

from collections import defaultdict
from pathlib import Path

from tinykernels._engine.tflite import read

from . import registry

PATH = Path(__file__).parents[2] / "docs" / "ops.md"
NOT_IN_TFLM = ("AveragePool3D", "MaxPool3D", "Roll")

# Which inputs carry data, where that is not just the first.
_DATA_INPUTS = {
    "ASSIGN_VARIABLE": [1], "BATCH_MATMUL": [0, 1], "CONV_2D": [0, 1, 2],
    "DEPTHWISE_CONV_2D": [0, 1, 2], "EMBEDDING_LOOKUP": [1], "FILL": [1],
    "FULLY_CONNECTED": [0, 1, 2], "SELECT": [1], "SELECT_V2": [1],
    "CONV_3D_TRANSPOSE": [2], "ONE_HOT": [0], "SCATTER_ND": [1],
    "SPLIT": [1], "SVDF": [0, 1, 2],
    "TRANSPOSE_CONV": [2, 1, 3], "UNIDIRECTIONAL_SEQUENCE_LSTM": [0, 1],
}  # fmt: skip
_UNTYPED = ("CALL_ONCE", "IF", "STABLEHLO_COMPOSITE", "VAR_HANDLE", "WHILE", "TFLM_DECODE")

_INTRODUCTION = """\
# Ops

This page tells whether an op runs with given types. `tinykernels inspect model.tflite` answers
that for a whole model.

Every op that the `tflite-micro` wheel registers runs here, but for Ethos-U. Each type combination
below has seeded cases that compare bytes with the wheel. `a×b` is the input with its weights and
bias (for SVDF, its two kinds of weights), and `→` gives the output's type where it is another. An
op marked libm has cases in which TFLM calls the C library; see [exactness](exactness.md).

`Roll`, `MaxPool3D` and `AveragePool3D` run too. TFLM lacks them, so they are checked against NumPy.

The third column is what [the LiteRT target](litert.md) adds, with cases against LiteRT. There, the
ops that only move elements take any type, and up to 8 axes.

This page is written by `python tools/write_op_table.py`.

| Op | Types | Added by `target="litert"` | |
|---|---|---|---|
"""  # noqa: RUF001


def _short(tensor):
    return (
        tensor.type_name.replace("float", "f")
        .replace("uint", "u")
        .replace("int", "i")
        .replace("complex", "c")
    )


def _types(node):
    if node.op in _UNTYPED:
        return ""
    inputs = (node.inputs[i] for i in _DATA_INPUTS.get(node.op, [0]) if i < len(node.inputs))
    names = [_short(t) for t in inputs if t and t.special_type != "resource"]
    output = _short(node.outputs[0]) if node.outputs else names[0]
    text = "×".join(names if len(set(names)) > 1 else names[:1]) or output  # noqa: RUF001
    return text if not names or output == names[0] else f"{text}→{output}"


def tested_ops(target):
    """For each op, the type combinations of its cases, and whether any depends on libm."""
    types, libm = defaultdict(set), set()
    for group in (
        group for family in registry.families([target]) for group in registry.groups(family)
    ):
        for case in map(group.case, range(min(group.seeds, 4))):
            nodes = [node for graph in read(case.model).graphs for node in graph.nodes]
            for node in nodes:
                types[node.op].add(_types(node))
            if case.libm and len(nodes) == 1:
                libm.add(nodes[0].op)
    return {op: (sorted(filter(None, types[op])), op in libm) for op in sorted(types)}


def page(tflm, litert):
    rows = []
    for op in sorted(tflm | litert):
        (types, libm), (further, further_libm) = (
            ops.get(op, ([], False)) for ops in (tflm, litert)
        )
        own = ", ".join(types) if op in tflm else "not in TFLM"
        added = ", ".join(name for name in further if name not in types)
        rows.append(f"| `{op}` | {own} | {added} | {'libm' * (libm or further_libm)} |\n")
    return _INTRODUCTION + "".join(rows)
