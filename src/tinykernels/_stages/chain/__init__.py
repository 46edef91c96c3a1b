"""chain: stages joined into one model."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from ..._engine.graph import Network, Tensor
from ..._engine.runtime.arguments import as_integer
from ..._engine.tflite import write
from ..._model import Model
from ..audio.quantize import Method
from ..kernels.delay import Delay
from .links import coefficients, frames_taken, joined
from .piece import Assembly, Piece
from .stages import Stage, piece_of


def chain(*stages: Stage, quantize: Method = "firmware", hop: int | None = None) -> Model:
    """Returns one model that runs front ends, kernels and models in turn, from fresh state.

    Its `to_tflite()` gives a file on which TFLM computes the same bits. After a front end, a call
    takes the samples of one step, and the stream starts as if silence had come before.

    A stage that takes several frames gets each frame once if it has state, and otherwise a window
    that slides by one frame. `hop` sets the frames between calls of the first such stage.
    `quantize` is the method by which a `Frontend`'s features become int8.
    """
    if not stages:
        raise TypeError("chain needs at least one stage")
    if quantize not in get_args(Method):
        raise ValueError(f"quantize must be one of {get_args(Method)}, found {quantize!r}")
    hop = None if hop is None else as_integer(hop, "hop")
    arithmetic = _arithmetic_of(stages)

    assembly = Assembly()
    with _about(0, stages[0]):
        whole = piece_of(stages[0], _first_input(stages), assembly)
    for index, stage in enumerate(stages[1:], 1):
        with _about(index, stage):
            piece = piece_of(stage, next(iter(whole.outputs), None), assembly)
            frames = frames_taken(whole, piece)
            step = frames if piece.has_state else 1
            if hop is not None and frames > 1:
                step, hop = hop, None
            if not 1 <= step <= frames:
                raise ValueError(
                    f"hop must be from 1 to the {frames} frames it takes, found {step}"
                )
            whole = joined(whole, piece, step, quantize, assembly)
    if hop not in (None, 1):
        raise ValueError(f"no stage takes several frames, so hop cannot be {hop}")
    return Model(write(_network(whole, assembly)), **arithmetic)


def _arithmetic_of(stages: Sequence[Stage]) -> dict[str, Any]:
    """Returns the arguments of `Model` by which all the models among the stages compute."""
    for index, stage in enumerate(stages):
        if not isinstance(stage, Stage):
            raise TypeError(
                f"stage {index} must be a Model, a front end or a kernel such as Stacker, "
                f"found {type(stage).__name__}"
            )
    models = [stage for stage in stages if isinstance(stage, Model)]
    if any(model._target.is_litert for model in models):
        raise ValueError("a chain computes TFLM's bits, so its models need target='tflm'")
    if len({model._target for model in models}) > 1:
        raise ValueError("the models must agree on legacy_multipliers, fused and board")
    return models[0]._arithmetic if models else {}


def _first_input(stages: Sequence[Stage]) -> Tensor | None:
    # A Delay takes chunks of any length, so the stage after it decides.
    fixed = next((stage for stage in stages if not isinstance(stage, Delay)), stages[0])
    if fixed is stages[0]:
        return None
    return next(iter(piece_of(fixed, None, Assembly()).inputs), None)


def _network(whole: Piece, assembly: Assembly) -> Network:
    if whole.cepstrum:
        whole.outputs = [coefficients(whole.nodes, whole.outputs[0], whole.cepstrum)]
    return Network([whole.graph(), *assembly.subgraphs], description="tinykernels.chain")


@contextlib.contextmanager
def _about(index: int, stage: Stage) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"stage {index} ({type(stage).__name__}): {error}") from None
