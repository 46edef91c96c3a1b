"""The public models of the corpus that TINYKERNELS_CORPUS names."""

from __future__ import annotations

import csv
import functools
from collections.abc import Iterator
from pathlib import Path

import tinykernels as tk
from tinykernels._engine.lowering.remedies import is_hybrid
from tinykernels._model import multiply_adds_of, network_of

from . import machine
from .inputs import corpus_folder
from .race import race
from .results import Benchmark, Figure, Result, Targets, geometric_mean

MLPERF_INT8 = (
    "kws_ref_model",
    "vww_96_int8",
    "pretrainedResnet_quant",
    "ad01_int8",
    "str_ww_ref_model",
)
WAKE_WORDS = "v0_okay_nabu", "v2_okay_nabu", "v2_hey_jarvis", "v2_alexa", "v2_vad", "stop"
_LARGE = 5_000_000  # multiply-adds
_HAS_VNNI = tk.isa() in ("avx512", "avx_vnni")
# What a group is, and its targets against the best peer: the geometric mean, and each model's.
_GROUPS = {
    "mlperf": ("MLPerf Tiny int8 models", 2.2 if _HAS_VNNI else 2.6, 1.4),
    "batches": ("MLPerf Tiny int8 models in batches", 2.0, 1.3),
    "int8": ("larger int8 models", 2.2, 1.5),
    "uint8": ("larger uint8 models", 2.4, 1.8),
    "dynamic": ("larger dynamic-range models", 1.6, 1.25),
    # Intel's cores multiply and add in the same two slots, where LiteRT does both at once.
    "float": ("larger float models", *((None, None) if machine.is_intel() else (1.15, 0.95))),
    "fused": ("larger float models with `fused=True`", 1.2, 1.0),
    "small": ("other models", None, 0.9),
}
_TARGETS: list[tuple[tuple[str, ...], Targets]] = [
    (("wavenet_encode", "trained_lstm"), {("call", "litert"): 1.5}),
    (("kws_ref_model", "person_detect"), {("call", "tflm"): 12.0}),
    (
        ("keyword_scrambled", "micro_speech_quantized", "dtln_noise_suppression"),
        {("call", "litert"): 3.0},
    ),
    (("ds_cnn_s_int16",), {("call", "tflm"): 20.0}),
    (("audio_preprocessor_int8",), {("call", "tflm"): 2.0, ("row", "tflm"): 8.0}),
    (
        WAKE_WORDS,
        {("call", "litert"): 1.5, ("row", "litert"): 8.0, ("row", "tflm"): 25.0},
    ),
]


def corpus() -> list[Path]:
    """Returns the public models that TFLM runs."""
    if not (folder := corpus_folder()):
        return []
    with (folder / "models" / "manifest.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["runs_on_tflm"] == "yes"]
    return [folder / "models" / row["path"] for row in rows]


def _all_files() -> list[Path]:
    folder, kinds = (
        corpus_folder(),
        ("models/*", "litert", "uint8", "converted", "cases/transformer"),
    )
    return [path for kind in kinds if folder for path in sorted(folder.glob(f"{kind}/*.tflite"))]


def _group_of(name: str, model: tk.Model) -> str:
    if name in MLPERF_INT8:
        return "mlperf"
    if multiply_adds_of(model) < _LARGE:
        return "small"
    nodes = [node for graph in network_of(model).graphs for node in graph.nodes]
    layers = [node for node in nodes if node.op in ("CONV_2D", "FULLY_CONNECTED")]
    if any(map(is_hybrid, layers)):
        return "dynamic"
    dtype = layers[0].outputs[0].dtype.name if layers else ""
    return {"float32": "float", "int8": "int8", "uint8": "uint8"}.get(dtype, "small")


def _model(path: Path, fused: bool, name: str, seconds: float) -> Result | None:
    content = path.read_bytes()
    try:
        model = tk.Model(content, target="tflm" if path in corpus() else "litert", fused=fused)
    except tk.ModelError:
        return None
    group = _group_of(path.stem, model)
    if fused and group != "float":
        return None
    group, targets = "fused" if fused else group, {("call", "tflm"): 1.0}
    if least := _GROUPS[group][2]:
        targets["call", "litert"] = least
    for names, more in _TARGETS:
        targets |= more if path.stem in names and not fused else {}
    result = race(
        name, content, targets, seconds, model, has_tflms_bits=path in corpus() and not fused
    )
    result.group = group
    return result


def benchmarks() -> Iterator[tuple[str, Benchmark]]:
    for fused in False, True:
        for path in _all_files():
            name = f"{'Fused: ' * fused}{path.parent.name}/{path.stem}"
            yield name, functools.partial(_model, path, fused)


def means(results: list[Result]) -> Iterator[Figure]:
    for group, (label, target, _) in _GROUPS.items():
        ratios = [r.speedup_over_best for r in results if r.group == group and r.speedup_over_best]
        if len(ratios) > 1:
            name = f"Against the best peer, geometric mean of {len(ratios)} {label}"
            yield Figure(name, geometric_mean(ratios), at_least=target)
    ratios = [ratio for r in results if r.group in _GROUPS and (ratio := r.speedup("call", "tflm"))]
    if len(ratios) > 1:
        yield Figure(
            f"Against TFLM, geometric mean of {len(ratios)} models", geometric_mean(ratios)
        )
