"""The chart of docs/performance.md."""

from __future__ import annotations

from pathlib import Path

from .models import MLPERF_INT8
from .results import Result

_BLUE, _ORANGE, _GREY = "#1f6fb2", "#e08a1e", "#555555"
_SHOWN = (
    *MLPERF_INT8,
    *("pretrainedResnet", "vww_96_float", "mobilenet_v2_quantized_1x3x224x224"),
    *("wavenet_encode", "trained_lstm", "v2_okay_nabu", "v2_hey_jarvis"),
)


def draw(results: list[Result], path: Path) -> None:
    """A dozen well-known models against LiteRT, per call and per row."""
    from matplotlib.figure import Figure

    plain = (r for r in results if r.group != "fused" and "litert" in r.peers)
    shown = [r for r in plain if r.name.partition("/")[2] in _SHOWN]
    shown.sort(key=lambda result: result.speedup("call", "litert") or 0)

    figure = Figure(figsize=(8, 1.2 + 0.36 * len(shown)), layout="constrained")
    axes = figure.subplots()
    for mode, label, colour, shift in (
        ("call", "per call", _BLUE, 0.2),
        ("row", "per row of run()", _ORANGE, -0.2),
    ):
        ratios = [result.speedup(mode, "litert") or 1.0 for result in shown]
        places = [index + shift for index in range(len(shown))]
        bars = axes.barh(places, [r - 1 for r in ratios], 0.4, left=1, color=colour, label=label)
        axes.bar_label(bars, [f"{ratio:.3g}" for ratio in ratios], padding=2, fontsize=8)
    axes.set_yticks(range(len(shown)), [result.name.split("/")[1] for result in shown])
    axes.set_xscale("log")
    ticks = 0.5, 1, 2, 5, 10, 20, 50
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_xlim(left=axes.get_xlim()[0] * 0.75)  # room for the label of a loss
    axes.axvline(1, color=_GREY, linewidth=1)
    axes.set_xlabel("Speed-up over LiteRT with XNNPACK, one thread")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=100)
