"""Public models and fresh conversions, adapted and then run on the wheel in exactly their arena."""

import os
from pathlib import Path
from statistics import geometric_mean

import pytest

import tinykernels as tk
from support.adapted import assert_same_on_the_wheel, on_the_wheel, steps_for
from support.corpus import model_paths
from tinykernels._engine.lowering.remedies import is_hybrid
from tinykernels._engine.tflite import read

CORPUS = Path(os.environ.get("TINYKERNELS_CORPUS", ""))
CONVERSIONS = sorted(
    str(path.relative_to(CORPUS))
    for folder in ("converted", "pytorch")
    for path in (CORPUS / folder).glob("*.tflite")
)


def has_only_approximate_cures(content):
    nodes = [node for graph in read(content).graphs for node in graph.nodes]
    return any(
        is_hybrid(node) or (node.op in ("GELU", "CONV_3D") and node.outputs[0].dtype.kind == "f")
        for node in nodes
    )


@pytest.mark.parametrize("name", CONVERSIONS)
def test_every_conversion_runs(corpus, name, tmp_path):
    content, path = (corpus / name).read_bytes(), tmp_path / "out.tflite"
    is_approximate = has_only_approximate_cures(content)
    assert tk.adapt(content, output=path, approximate=is_approximate).exact != is_approximate
    if is_approximate:
        assert on_the_wheel(path.read_bytes(), steps_for(tk.Model(path), 1)).outputs
    else:
        assert_same_on_the_wheel(content, path.read_bytes())


def test_large_arenas_are_about_halved(corpus, tmp_path):
    shares, path = [], tmp_path / "out.tflite"
    for name in model_paths():
        content = (corpus / "models" / name).read_bytes()
        if (verdict := tk.check(content, board="cortex-m4")) and verdict.arena_bytes >= 32 << 10:
            result = tk.adapt(content, output=path, board="cortex-m4", arena="least")
            assert result.after.cycles <= 1.25 * result.before.cycles, name
            adapted = path.read_bytes()
            assert_same_on_the_wheel(content, adapted, steps_for(tk.Model(adapted), 2))
            shares.append(result.after.arena_bytes / result.before.arena_bytes)
    assert geometric_mean(shares) <= 0.5


@pytest.mark.parametrize("name", [name for name in model_paths() if "esphome-mww" in name])
def test_a_wake_word_never_grows(corpus, name, tmp_path):
    content, path = (corpus / "models" / name).read_bytes(), tmp_path / "out.tflite"
    for board, arena in ("cortex-m4", None), ("esphome", "least"):
        result = tk.adapt(content, output=path, board=board, arena=arena)
        assert result.after.arena_bytes <= result.before.arena_bytes
        assert_same_on_the_wheel(content, path.read_bytes(), steps_for(tk.Model(path), 40))
