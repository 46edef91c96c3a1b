"""Model: a .tflite file, ready to run."""

from __future__ import annotations

import functools
import os
import sys
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ._engine.graph import Array, Network
from ._engine.graph.signatures import entered_at, main_signature
from ._engine.runtime import saved_state
from ._engine.runtime.arguments import (
    as_bounded,
    as_integer,
    as_typed_array,
    checked_inputs,
    execute_checked,
)
from ._engine.runtime.cache import shared_network, shared_program
from ._engine.runtime.input_shapes import InputShapes, resolve_input_shapes
from ._engine.runtime.program import Program
from ._engine.runtime.sharing import sharing_of, thread_count
from ._engine.runtime.sliding import Slider
from ._engine.runtime.stateful import Stateful, program_of
from ._engine.runtime.tensor_info import Ports, TensorInfo, info_of
from ._engine.runtime.windows import windows_of
from ._engine.targets import Target, TargetName
from ._native.float_mode import default_float_mode


class NodeProfile(NamedTuple):
    """What one node costs, per call or per row."""

    subgraph: int
    node: int
    op: str
    seconds: float
    macs: int


class Model(Stateful):
    """A .tflite model that computes TFLM's bits.

    `keep_tensors` makes every tensor readable through `tensor()`, at some cost in speed.
    `legacy_multipliers` derives multipliers as TFLM did before October 2026.
    `fused` rounds each multiply-add of a float FULLY_CONNECTED or convolution once.
    `board` computes as that build or chip does, and so sets the default of those two. It raises
    ModelError for a model that the board gets wrong.
    `signature` names the one to run. By default it is the first subgraph, as in TFLM.
    `target="litert"` adds LiteRT's ops, types and shape rules to TFLM's.
    `input_shapes` resizes the inputs: a shape for each, or a dict by position or name.
    `threads` may share a large call or `run`, which changes no bit. None is one for each CPU.
    """

    __module__ = "tinykernels"  # the name that pickles hold

    @default_float_mode()
    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview,
        *,
        keep_tensors: bool = False,
        legacy_multipliers: bool | None = None,
        signature: str | None = None,
        target: TargetName = "tflm",
        input_shapes: InputShapes | None = None,
        threads: int | None = 1,
        board: str | None = None,
        fused: bool | None = None,
    ) -> None:
        self._arithmetic = {
            "board": board,
            "legacy_multipliers": legacy_multipliers,
            "fused": fused,
        }
        self._target = _target_for(target, board, legacy_multipliers, fused)
        count = thread_count(threads)
        self._threads = None if threads is None else count
        self._content = read_file_or_bytes(path_or_bytes)
        self._keep_tensors = bool(keep_tensors)
        network = stored = shared_network(self._content)
        self._signatures = tuple(each.key for each in network.signatures)
        first = main_signature(network)
        is_only = first is not None and self._signatures == (signature,)
        self._entry = None if is_only else signature
        if self._entry is not None:
            network = entered_at(network, self._entry)
        shapes = resolve_input_shapes(network, input_shapes)
        self._input_shapes = None if input_shapes is None else shapes
        key = stored, self._entry, self._target, self._keep_tensors, self._input_shapes, board
        self._load(shared_program(lambda: self._compiled(network, board), *key), count)
        self._slider = Slider(self._program, self._target, count)

    def _compiled(self, network: Network, board: str | None) -> Program:
        from ._engine.compiler import compile_model  # slow to import, so it waits for a model

        program = Program(
            compile_model(network, self._target, self._keep_tensors, self._input_shapes)
        )
        require_board_computes(network if self._input_shapes is None else program.network, board)
        return program

    def run(self, *inputs: Any, out: Any = None, threads: int | None = None) -> Any:
        """Equals a call for each row of the inputs' leading axis, with the results stacked.

        `threads` overrules the model's own number.
        """
        instance, program = self._instance or self._running(), self._program
        if threads is not None:
            threads = thread_count(threads)
            if threads > 1 and not instance.can_share:
                instance.share(sharing_of(program.plan), 1)
        result = instance.run(inputs, out, threads)
        if result is not NotImplemented:
            return result
        arrays = checked_inputs(inputs, program.inputs, True)
        run = functools.partial(instance.run, threads=threads)
        return execute_checked(run, arrays, out, program.outputs, True)

    def slide(self, samples: Any, *, hop: int = 1) -> Any:
        """Equals `run` on the windows of `samples` that start `hop` rows apart.

        `samples` is [rows, ...] in the input's dtype, and a window has as many rows as fill the
        input. Rows that fill no window are left out. What windows share is computed only once.
        """
        ports, hop = self._program.inputs, as_bounded(hop, "hop", 1, sys.maxsize)
        if len(ports) != 1:
            raise ValueError(f"slide takes a model with one input, but this has {len(ports)}")
        array = as_typed_array(samples, ports[0].dtype, "the samples")
        return self._slider.run(windows_of(array, ports[0], hop), self.run)

    @property
    def signatures(self) -> tuple[str, ...]:
        """Returns the keys of all signatures in the file."""
        return self._signatures

    @property
    def signature(self) -> str | None:
        """Returns the key of the one that runs."""
        running = main_signature(self._program.plan.network)
        return running.key if running else None

    @property
    def inputs(self) -> Ports:
        return self._program.ports[0]

    @property
    def outputs(self) -> Ports:
        return self._program.ports[1]

    @property
    def tensors(self) -> tuple[TensorInfo, ...]:
        """Describes the main graph's tensors, each at the index that `tensor()` takes."""
        return tuple(map(info_of, self._program.network.graphs[0].tensors))

    def tensor(self, index_or_name: int | str) -> Array:
        """Returns a copy of a tensor of the main graph, as the last call left it."""
        tensors = self._program.plan.network.graphs[0].tensors
        if not self._keep_tensors:
            raise ValueError("tensor() needs a model loaded with keep_tensors=True")
        if isinstance(index_or_name, str):
            names = [t.name for t in tensors] + [t.signature_name or None for t in tensors]
            index = names.index(index_or_name) % len(tensors) if index_or_name in names else -1
        else:
            index = as_integer(index_or_name, "a tensor's index")
        if not 0 <= index < len(tensors):
            raise ValueError(f"none of the model's {len(tensors)} tensors is {index_or_name!r}")
        return self._program.read_tensor(self._running(), 0, index)

    def to_tflite(self) -> bytes:
        """Returns a file that runs as this model does from fresh state, with its signature and
        shapes.
        """
        from ._engine.tflite import write

        return content_of(self) if self._input_shapes is None else write(self._program.network)

    def profile(self, *inputs: Any, repeats: int = 20) -> list[NodeProfile]:
        """Times each node that does any work: the median of `repeats`, on a state of its own.

        The inputs are those of a call (zeros if left out) or, for the time per row, of `run`.
        """
        program = self._program
        if as_integer(repeats, "repeats") < 1:
            raise ValueError(f"repeats must be at least 1, found {repeats}")
        inputs = inputs or tuple(np.zeros(port.shape, port.dtype) for port in program.inputs)
        timed = bool(program.inputs) and np.ndim(inputs[0]) == program.inputs[0].rank + 1
        arrays = checked_inputs(inputs, program.inputs, timed)
        instance = program.instantiate()
        samples = [instance.profile(arrays, timed) for _ in range(repeats + 1)][1:]
        per_step = np.median(samples, axis=0) * 1e-9 / (max(len(arrays[0]), 1) if timed else 1)

        seconds: dict[Any, float] = {}
        macs: Counter[Any] = Counter()
        for step, step_seconds in zip(program.plan.steps, per_step.tolist(), strict=True):
            if step.origin is not None:
                seconds[step.origin] = seconds.get(step.origin, 0.0) + step_seconds
                macs[step.origin] += step.macs
        nodes = [graph.nodes for graph in program.plan.network.graphs]
        return [
            NodeProfile(at.graph, at.node, nodes[at.graph][at.node].op, total, macs[at])
            for at, total in seconds.items()
        ]

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(map(str, ports)) for ports in (self._program.inputs, self._program.outputs)
        )
        return f"<tinykernels.Model ({inputs}) -> ({outputs})>"

    def _arguments(self) -> dict[str, Any]:
        return {
            "path_or_bytes": self._content,
            "keep_tensors": self._keep_tensors,
            **self._arithmetic,
            "signature": self._entry,
            "target": self._target.name,
            "input_shapes": self._input_shapes,
            "threads": self._threads,
        }

    def _fingerprint(self) -> bytes:
        entry = () if self._entry is None else (self._entry,)
        if not (program := self._program).fingerprint:
            program.fingerprint = saved_state.fingerprint("Model", self._content, *entry)
        return program.fingerprint


def _target_for(
    name: TargetName, board: str | None, is_legacy: bool | None, fused: bool | None
) -> Target:
    target = Target.named(name)
    if board is not None:
        from ._board.boards import board_named

        if target.is_litert:
            raise ValueError("a board runs TFLM, so it cannot go with the target litert")
        target = board_named(board).target
    if is_legacy is not None:
        target = target._replace(float32_multipliers=bool(is_legacy))
    return target if fused is None else target._replace(fused=bool(fused))


def require_board_computes(network: Network, board: str | None) -> None:
    if board is not None:
        from ._board import boards, verdict  # slow to import

        verdict.require_computable(network, boards.board_named(board))


def network_of(model: Model) -> Network:
    """Returns the network that a model runs, with the shapes that it has there."""
    return program_of(model).network


def slider_of(model: Model) -> Slider:
    return model._slider


def multiply_adds_of(model: Model) -> int:
    return sum(step.macs for step in program_of(model).plan.steps)


def content_of(model: Model) -> bytes:
    """Returns a file whose first subgraph is the one that `model` runs, for other runtimes."""
    from ._engine.tflite import write

    return model._content if model._entry is None else write(program_of(model).plan.network)


def read_file_or_bytes(source: Any) -> bytes:
    """Returns the bytes of a model, which may be given as C source."""
    from ._engine.tflite import check_length, model_in, read_file

    if isinstance(source, str | os.PathLike):
        return model_in(read_file(source), os.path.dirname(os.fsdecode(source)))
    try:
        view = memoryview(source)
    except TypeError:
        raise TypeError(f"expected a path or bytes, found {type(source).__name__}") from None
    check_length(view.nbytes)
    return model_in(source if type(source) is bytes else view.tobytes())
