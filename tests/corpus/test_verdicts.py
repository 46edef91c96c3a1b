"""`check --board wheel` against the wheel, on public models and on fresh conversions."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, oracle
from support.corpus import model_paths
from tinykernels._engine.tflite import read


def conversions():
    """Each with what the wheel is known to do: "runs", "refuses" or "miscomputes"."""
    manifest = Path(os.environ.get("TINYKERNELS_CORPUS", ""), "converted", "manifest.tsv")
    if not manifest.is_file():
        return []
    rows = csv.DictReader(manifest.read_text().splitlines(), delimiter="\t")
    return [(row["file"], row["tflm"]) for row in rows]


def loads(content):
    try:
        oracle.run(content, [])
    except (oracle.Refused, oracle.Crashed):
        return False
    return True


@pytest.mark.parametrize("path", model_paths() + model_paths(runs_on_tflm=False))
def test_public_models(corpus, path):
    content = (corpus / "models" / path).read_bytes()
    verdict = tk.check(content, board="wheel")
    assert verdict.ok == (path in model_paths()), str(verdict)
    assert (verdict.arena_bytes is not None) == loads(content)


@pytest.mark.parametrize(("name", "outcome"), conversions())
def test_conversions(corpus, name, outcome):
    content = (corpus / "converted" / name).read_bytes()
    verdict = tk.check(content, board="wheel")
    assert verdict.ok == (outcome == "runs"), str(verdict)
    assert (verdict.arena_bytes is not None) == loads(content) == (outcome != "refuses")
    assert all(problem.remedy for problem in verdict.problems)
    if verdict.ok:
        assert_computes_as_litert(content)


def assert_computes_as_litert(content):
    """But for rounding, which differs."""
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    kernels = litert.OpResolverType.BUILTIN_REF
    peer = litert.Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    peer.allocate_tensors()
    inputs = [Rng().array(port.shape, port.dtype, -2, 2) for port in read(content).graphs[0].inputs]
    for port, values in zip(peer.get_input_details(), inputs, strict=True):
        peer.set_tensor(port["index"], values)
    peer.invoke()
    (outputs,) = oracle.run(content, [inputs]).outputs
    for port, found in zip(peer.get_output_details(), outputs, strict=True):
        steps = 1e-4 if found.dtype.kind == "f" else 2 << 8 * (found.itemsize - 1)
        np.testing.assert_allclose(1.0 * found, peer.get_tensor(port["index"]), atol=steps)
