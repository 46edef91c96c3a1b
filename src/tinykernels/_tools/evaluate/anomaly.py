"""The task `anomaly`: how well an autoencoder's error tells anomalies from normal samples.

The score and the figures are those of MLPerf Tiny's anomaly_detection/03_tflite_test.py, which
takes the areas from scikit-learn's `roc_auc_score`.
"""

from __future__ import annotations

import dataclasses
import functools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.errors import about
from ..._data.folders import some_of
from ..._data.notes import unheard
from ..._data.samples import in_step
from ..._data.sources import InputStream
from ..._data.spelling import given, named
from ..._data.truth.numbering import are_alike
from ..._engine.graph import FLOAT32, Array, Tensor
from ..answers.scores import real_values
from ..plots.scores import save_roc
from ..runner import Outcome, Steps
from .marking import Exam, Gathered, Marker, Pairs, finite
from .scored import MOST_KEPT, MOST_SHOWN, Scored, place_of

if TYPE_CHECKING:
    from ..page import Page

_MOST_FALSE_ALARMS = 0.1  # where the partial area ends
_NORMAL = re.compile(r"(?i)0([.,]0+)?|false|normal|good|ok")
_ANOMALY = re.compile(r"(?i)1([.,]0+)?|true|anomal(y|ies|ous)|abnormal")


class Suspect(NamedTuple):
    """Describes a sample whose score is on the wrong side of the threshold."""

    path: str
    step: int | None
    is_anomaly: bool
    score: float


class Curve(NamedTuple):
    """Has the two rates at each threshold, from the highest down. A score above it is an alarm."""

    thresholds: Array
    false_positive_rates: Array
    true_positive_rates: Array

    @classmethod
    def of(cls, scores: Array, is_anomaly: Array) -> Curve:
        levels, places = np.unique(scores, return_inverse=True)
        counts = (np.bincount(places[k], minlength=len(levels)) for k in (~is_anomaly, is_anomaly))
        rates = (np.cumsum([0, *each[::-1]]) / each.sum() for each in counts)
        between = (levels[:-1] + (levels[1:] - levels[:-1]) / 2)[::-1]
        return cls(np.hstack((levels[-1], between, np.nextafter(levels[0], -np.inf))), *rates)

    def area(self, end: float) -> float:
        """Returns the area up to a false positive rate, scaled so that chance gives 0.5."""
        _, xs, ys = self
        inside = int(xs.searchsorted(end, "right"))
        last = np.interp(end, xs[inside - 1 :][:2], ys[inside - 1 :][:2])
        xs, ys = np.append(xs[:inside], end), np.append(ys[:inside], last)
        area, by_chance = np.diff(xs) @ (ys[1:] + ys[:-1]) / 2, end**2 / 2
        return float(1 + (area - by_chance) / (end - by_chance)) / 2

    def best_threshold(self) -> float:
        """Returns the one at which the two rates are furthest apart."""
        return float(
            self.thresholds[np.argmax(self.true_positive_rates - self.false_positive_rates)]
        )


@dataclass(kw_only=True)
class AnomalyEvaluation(Scored):
    """Holds each sample's or file's score, which is its mean squared reconstruction error."""

    task: ClassVar[str] = "anomaly"
    _FIGURES: ClassVar[tuple[str, ...]] = ("auc", "partial_auc")

    scores: Array = field(repr=False)
    is_anomaly: Array = field(repr=False)
    threshold: float
    worst: list[Suspect] = field(repr=False)
    _curve: Curve = field(repr=False)

    @property
    def total(self) -> int:
        return len(self.scores)

    @functools.cached_property
    def auc(self) -> float:
        return self._curve.area(1)

    @functools.cached_property
    def partial_auc(self) -> float:
        return self._curve.area(_MOST_FALSE_ALARMS)

    @property
    def true_positive_rate(self) -> float:
        return float((self.scores[self.is_anomaly] > self.threshold).mean())

    @property
    def false_positive_rate(self) -> float:
        return float((self.scores[~self.is_anomaly] > self.threshold).mean())

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the scores of both kinds, and the ROC curve, as a PNG."""
        title = f"{Path(self.model).name}: {self._headline()}"
        kinds = self.scores[~self.is_anomaly], self.scores[self.is_anomaly]
        save_roc(Path(path), title, kinds, self.threshold, self._curve[1:])

    def _facts(self) -> dict[str, Any]:
        shown = "total", "threshold", "true_positive_rate", "false_positive_rate", "worst"
        lists = {"scores": self.scores.tolist(), "is_anomaly": self.is_anomaly.tolist()}
        return {key: getattr(self, key) for key in shown} | lists | super()._facts()

    def _headline(self) -> str:
        anomalies = int(self.is_anomaly.sum())
        counts = f"{anomalies:,} anomalous and {self.total - anomalies:,} normal"
        return f"AUC {self.auc:.4f}, partial AUC {self.partial_auc:.4f}, on {counts}"

    def _show(self, page: Page) -> None:
        page.say(self._headline(), "bold")
        page.say(
            f"a score above {self.threshold:.6g} finds {self.true_positive_rate:.1%} of the "
            f"anomalies, and raises a false alarm on {self.false_positive_rate:.1%} of the others"
        )
        self._show_gaps(page)
        rows = [
            [place_of(path, step), "missed" if is_anomaly else "false alarm", f"{score:.4g}"]
            for path, step, is_anomaly, score in self.worst[:MOST_SHOWN]
        ]
        if rows:
            page.say(f"the worst {len(rows)}", "bold", gap=True)
            page.table(["file", "mistake", ">score"], rows, folds=False)


def is_plain(names: Iterable[str]) -> bool:
    """Tells whether each name says by itself if it is an anomaly."""
    return all(_NORMAL.fullmatch(name) or _ANOMALY.fullmatch(name) for name in names)


def _anomalies(names: list[str], chosen: tuple[str, ...]) -> dict[str, int]:
    if unknown := [key for key in chosen if not any(are_alike(key, name) for name in names)]:
        raise ValueError(f"{named('anomaly')}: {unknown[0]!r} is none of {some_of(names, 8)}")
    if chosen:
        return {name: any(are_alike(key, name) for key in chosen) for name in names}
    if not is_plain(names):
        raise ValueError(
            f"expected 0 for normal and 1 for an anomaly, found {some_of(names, 8)}; "
            f"name the anomalies among them with {given('anomaly')}"
        )
    return {name: bool(_ANOMALY.fullmatch(name)) for name in names}


class AnomalyMarker(Marker[Pairs]):
    def __init__(self, exam: Exam) -> None:
        data, head, ports = exam.data, exam.output.head, exam.setup.graph.inputs
        if ports[1:] or ports[0].size != head.tensor.size:
            raise ValueError(
                f"{exam.setup.path.name}: an anomaly's score is the error of a reconstruction, but "
                f"its {head} is none of {', '.join(map(str, ports))}"
            )
        with about(data.source):
            if data.truth.width > 1:
                raise ValueError(f"expected one value for each sample, found {data.truth.width}")
            truth, kept = data.truth.as_names(), data.single
            true = truth.translated(_anomalies(sorted(truth.where(kept).uses()), exam.anomaly))
            fewest = _count_of_rarer(true[kept])
        # An area needs several scores of each kind, so a kind's only file holds many samples.
        if data.counts is None and fewest > 1:
            exam = exam._replace(pool=exam.pool or "mean")
        super().__init__(exam, true.astype(bool), head.batch, leaves_out=True)
        self._threshold = exam.threshold

    def answers(self, stream: InputStream, steps: Steps) -> Iterator[tuple[Block, Array]]:
        port = self.setup.graph.inputs[0]
        blocks: Iterable[Block] = ((inputs[0], *outputs) for inputs, outputs in steps)
        if port.dtype.kind != "f" and not (stream.is_stored or stream.is_timed):
            blocks = _with_unquantized_input(blocks, stream)
        for given_input, *outputs in blocks:
            real = real_values(given_input.reshape(len(given_input), -1), port)
            with np.errstate(over="ignore", invalid="ignore"):
                squares = np.square(self.output.values(outputs) - real)
            yield (
                tuple(outputs),
                squares.reshape(len(real) * self.output.head.batch, -1).mean(axis=1),
            )

    def mark(self, pairs: Pairs) -> Pairs:
        return finite(pairs)

    def result(self, outcomes: Iterable[Outcome[list[Pairs]]], **common: Any) -> Scored:
        answers = Gathered.of(outcomes, errors := common["errors"])
        is_anomaly, scores = answers.true, answers.predicted
        with about(": ".join(errors[0]) if errors else "the truth"):
            _count_of_rarer(is_anomaly)
        curve = Curve.of(scores, is_anomaly)
        threshold = curve.best_threshold() if self._threshold is None else self._threshold
        wrong = np.flatnonzero((scores > threshold) != is_anomaly)
        # Scores have no common scale, so the distance from the threshold is counted in ranks.
        ordered = np.sort(scores)
        distances = np.abs(ordered.searchsorted(scores[wrong]) - ordered.searchsorted(threshold))
        worst = [
            Suspect(*answers.place(k), is_anomaly.item(k), scores.item(k))
            for k in wrong[np.argsort(-distances, kind="stable")[:MOST_KEPT]].tolist()
        ]
        return AnomalyEvaluation(
            scores=scores,
            is_anomaly=is_anomaly,
            threshold=threshold,
            worst=worst,
            _curve=curve,
            **common,
        )


def _count_of_rarer(is_anomaly: Array) -> int:
    anomalies = int(is_anomaly.sum())
    if not 0 < anomalies < len(is_anomaly):
        raise ValueError(
            f"it leaves no {'normal sample' if anomalies else 'anomaly'}, and an AUC needs both"
        )
    return min(anomalies, len(is_anomaly) - anomalies)


def _with_unquantized_input(blocks: Iterable[Block], stream: InputStream) -> Iterator[Block]:
    """Reads the file once more, since the input would cut off just what makes an anomaly."""
    real = Tensor(stream.graph.inputs[0].shape, FLOAT32)
    again = dataclasses.replace(stream, graph=dataclasses.replace(stream.graph, inputs=[real]))
    return in_step(unheard(iter(again)), (block[1:] for block in blocks))
