"""The result of `compare`."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._data.folders import some_of
from ..evaluate.scored import Scored
from ..plots.figures import save_layers
from ..result import ResultOnFiles
from ..wording import counted, node_or_input, shortened
from .squeezing import Squeezed

if TYPE_CHECKING:
    from ..page import Page

_MOST_LAYERS = 40
_NAME_LENGTH = 36


class Layer(NamedTuple):
    """Holds one layer's noise. `node` and `tensor` count in the quantized model."""

    name: str
    node: int | None  # None for an input
    op: str
    tensor: int
    float_tensor: int
    snr_db: float = np.nan
    saturated: float = np.nan

    def __str__(self) -> str:
        return node_or_input(*self[:3])


@dataclass(kw_only=True)
class Comparison(ResultOnFiles):
    """Says what quantization cost. `total` counts steps, and each file that could not be run."""

    float_model: str
    total: int = 0
    agree: int | None = 0  # None if the output is no choice among classes
    layers: list[Layer] = field(default_factory=list, repr=False)  # in the order of the nodes
    unmatched: int = 0
    differing: list[str] = field(default_factory=list, repr=False)
    squeezed: list[Squeezed] = field(default_factory=list, repr=False)
    # With a truth, these are what `evaluate` gives for each model.
    float_evaluation: Scored | None = field(default=None, repr=False)
    evaluation: Scored | None = field(default=None, repr=False)

    @property
    def task(self) -> str | None:
        return None if self.evaluation is None else self.evaluation.task

    @property
    def figures(self) -> dict[str, dict[str, float]] | None:
        """Gives the task's figures under "float" and "quantized", if there is a truth."""
        if self.float_evaluation is None or self.evaluation is None:
            return None
        return {"float": self.float_evaluation.figures, "quantized": self.evaluation.figures}

    @property
    def agreement(self) -> float | None:
        return None if self.agree is None else self.agree / self.total

    def worst_first(self) -> list[Layer]:
        return sorted(self.layers, key=lambda layer: np.fmax(layer.snr_db, -np.inf))

    def _facts(self) -> dict[str, Any]:
        shown = (
            "float_model",
            "total",
            "agree",
            "agreement",
            "differing",
            "unmatched",
            "squeezed",
            "task",
            "figures",
        )
        layers = self.worst_first()
        return {key: getattr(self, key) for key in shown} | {"layers": layers} | super()._facts()

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves each layer's noise and saturation as a PNG."""
        title = Path(self.model).name
        if self.agree is not None:
            title += f": {self.agree:,} of {self.total:,} answers agree"
        names = [k.op if k.node is None else f"{k.node} {k.op}" for k in self.layers]
        decibels, saturated = np.reshape([(k.snr_db, k.saturated) for k in self.layers], (-1, 2)).T
        save_layers(Path(path), title, names, decibels, np.nan_to_num(saturated))

    def _show(self, page: Page) -> None:
        if self.agreement is not None:
            counts = f"{self.agree:,} of {self.total:,} answers agree"
            page.say(f"agreement {self.agreement:.2%}: {counts}", "bold")
        if self.differing:
            page.say(f"they differ on {some_of(self.differing)}")
        if figures := self.figures:
            pairs = zip(figures["float"].items(), figures["quantized"].values(), strict=True)
            rows = [[name, f"{a:.4g}", f"{b:.4g}", f"{b - a:+.2g}"] for (name, a), b in pairs]
            page.table([str(self.task), ">float", ">quantized", ">change"], rows)
        if self.agreement is not None or figures:
            page.say()
        self._show_layers(page)

    def _show_layers(self, page: Page) -> None:
        rows = [
            [
                "" if layer.node is None else str(layer.node),
                layer.op,
                f"{layer.snr_db:.1f}",
                f"{layer.saturated:.2%}",
                shortened(layer.name.partition(";")[0], _NAME_LENGTH),  # the last op that was fused
            ]
            for layer in self.worst_first()[:_MOST_LAYERS]
        ]
        page.table([">node", "op", ">SNR (dB)", ">saturated", "tensor"], rows)
        if more := len(self.layers) - len(rows):
            page.say(f"and {counted(more, 'better layer')}; the JSON has all")
        if self.unmatched:
            page.say(f"{counted(self.unmatched, 'layer')} could not be matched in the float model")
