"""Kernels as one-node graphs, compiled for whichever shapes and dtypes they are called with."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ..._engine import settings as _settings
from ..._engine.errors import Refusal
from ..._engine.graph import Array, DType, Graph, Network, Node, Shape, Tensor
from ..._engine.limits import CALLERS_OWN
from ..._engine.runtime import parallel, saved_state
from ..._engine.runtime.arguments import as_array, checked_inputs
from ..._engine.runtime.cache import shared_program
from ..._engine.runtime.program import Program
from ..._engine.runtime.stateful import Stateful, execute
from ..._native import Guard, Instance
from ..._native.float_mode import default_float_mode

_CACHED_FUNCTIONS = 128
_CACHED_SHAPES = 32
_CACHED_ARENA_BYTES = 1 << 20


def result(dtype: DType, like: Tensor | None = None) -> Tensor:
    """Returns an output whose shape the op decides, quantized as `like` is."""
    return Tensor((), dtype, like.quantization if like else None, infer_shape=True)


def compile_graph(
    nodes: Sequence[Node], inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> Program:
    from ..._engine.compiler import compile_network  # imports every op

    try:
        with _settings.override(limits=_settings.current().limits._replace(**CALLERS_OWN)):
            graph = Graph(list(nodes), list(inputs), list(outputs))
            return Program(compile_network(Network([graph])))
    except Refusal as refusal:
        raise refusal.for_kernel() from refusal.__cause__


def shared_graph(build: Callable[[], Graph], *key: Any) -> Program:
    """Compiles the graph, unless one with an equal key was compiled lately."""

    def compiled() -> Program:
        graph = build()
        return compile_graph(graph.nodes, graph.inputs, graph.outputs)

    return shared_program(compiled, *key)


def apply(
    make_node: Callable[..., Node],
    arrays: tuple[Array, ...],
    *parameters: Hashable,
    out: Any = None,
    timed: bool = False,
) -> Any:
    """Calls the stateless node `make_node(*tensors, *parameters)` on arrays from `as_array`.

    With `timed`, it runs over their first axis, and one program serves any length of that.
    """
    ports: tuple[tuple[Shape, DType], ...] = ()
    for x in arrays:  # quicker than a comprehension, which a call on one frame would notice
        ports += ((x.shape[timed:], x.dtype),)
    program, idle = _function(make_node, ports, parameters, _settings.overridden())
    try:
        instance = idle.pop()  # which keeps other threads off it
    except IndexError:
        instance = program.instantiate()
    outputs = instance.run(arrays, out) if timed else instance.call(arrays, out)
    if outputs is NotImplemented:
        outputs = execute(program, instance, arrays, out, timed)
    if len(instance.arena) <= _CACHED_ARENA_BYTES:
        idle.append(instance)
    return outputs


@functools.lru_cache(_CACHED_FUNCTIONS)
@default_float_mode()
def _function(
    make_node: Callable[..., Node], ports: Any, parameters: Any, settings: _settings.Settings | None
) -> tuple[Program, list[Instance]]:
    """Compiles a node, and returns the program with a list of instances that nobody is using."""
    tensors = [Tensor(*port) for port in ports]
    node = make_node(*tensors, *parameters)
    return compile_graph([node], tensors, node.outputs), []


class StreamKernel(Stateful):
    """A stateful node with one input. The first call fixes its dtype and streams until `reset`.

    A subclass checks its parameters, passes them here, and implements `_node`. Saved state is
    tied to the class's name and to those parameters, in their order.
    """

    def __init__(self, example: Tensor, **arguments: Any) -> None:
        # `example` is any valid input: compiling for it reports bad parameters at once.
        self._given = arguments
        self._settings = _settings.current()
        self._prepared: dict[tuple[Shape, DType], tuple[Program, Instance]] = {}
        self._instance = None
        self._switch = Guard()
        self._prepare(example.shape, example.dtype)

    def _node(self, x: Tensor) -> Node:
        raise NotImplementedError

    def _stream_shape(self, shape: Shape) -> Shape:
        """Returns one valid shape for all those that can share a state, as chunks of any length
        do.
        """
        return shape

    def reset(self) -> None:
        """Makes this object the same as a new one."""
        with self._switch, self._instance or contextlib.nullcontext():
            self._instance = None

    def __repr__(self) -> str:
        shown = {
            name: f"<{v.dtype}{list(v.shape)}>" if isinstance(v, np.ndarray) else repr(v)
            for name, v in self._given.items()
        }
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in shown.items())})"

    def _arguments(self) -> dict[str, Any]:
        return self._given

    def _fingerprint(self) -> bytes:
        return saved_state.fingerprint(self._public_class().__name__, *self._given.values())

    def _prepare(self, shape: Shape, dtype: DType, **limits: int) -> tuple[Program, Instance]:
        prepared = self._prepared.pop((shape, dtype), None)
        if prepared is None:
            x = Tensor(shape, dtype)
            with default_float_mode():
                node = self._node(x)
            settings = self._settings._replace(limits=self._settings.limits._replace(**limits))
            with _settings.override(**settings._asdict()):
                program = compile_graph([node], [x], node.outputs)
            prepared = program, program.instantiate()
            for stale in list(self._prepared)[:-_CACHED_SHAPES]:
                self._prepared.pop(stale, None)
        self._prepared[shape, dtype] = prepared
        return prepared

    def _prepare_rows(self, x: Array) -> tuple[Program, Instance]:
        try:
            return self._prepare(x.shape[1:], x.dtype)
        except ValueError as error:
            raise ValueError(
                f"the first axis of {list(x.shape)} is time, and in each row: {error}"
            ) from None

    def _one_input(self, inputs: tuple[Any, ...], timed: bool) -> Array:
        if len(inputs) != 1:
            raise TypeError(f"expected 1 input, found {len(inputs)}")
        x = as_array(inputs[0])
        if timed and x.ndim == 0:
            raise ValueError("the input needs a leading axis for time, found a scalar")
        return x

    def _execute(self, inputs: tuple[Any, ...], out: Any, timed: bool) -> Any:
        x = self._one_input(inputs, timed)
        shape = x.shape[timed:]
        with self._switch:
            running = self._instance
            if running is not None:
                self._check_same_stream(shape, x.dtype)
            program, instance = self._prepare_rows(x) if timed else self._prepare(shape, x.dtype)
            # A run without rows is no call, so it does not decide the stream.
            if running is instance or (timed and not len(x)):
                return execute(program, instance, (x,), out, timed)
            # The old instance stays as it is, and closed to other threads, until this succeeds.
            with running or contextlib.nullcontext():
                if running is None:
                    instance.reset()
                else:
                    program.write_state(instance, self._program.read_state(running))
                outputs = execute(program, instance, (x,), out, timed)
                self._program, self._instance = program, instance
            return outputs

    def _check_same_stream(self, shape: Shape, dtype: DType) -> None:
        (port,) = self._program.inputs
        advice = "as in the earlier calls; reset() starts a new stream"
        if dtype != port.dtype:
            raise TypeError(f"the input must be {port.dtype} {advice}. Found {dtype}")
        if self._stream_shape(shape) != self._stream_shape(port.shape):
            raise ValueError(
                f"the input must have a shape like {list(port.shape)} {advice}. Found {list(shape)}"
            )

    def _job(self, clip: tuple[Any, ...]) -> tuple[Program, parallel.Clip]:
        x = self._one_input(clip, True)
        program, _ = self._prepare_rows(x)
        return program, checked_inputs((x,), program.inputs, True)

    def _read_state(self) -> list[Array]:
        """Returns the state, which is empty before the first call; then the stream's dtype and
        shape, and the op's pieces.
        """
        with self._switch:
            if self._instance is None:
                return []
            (port,), pieces = self._program.inputs, super()._read_state()
        name = np.frombuffer(port.dtype.name.encode(), np.uint8)
        return [name, np.array(self._stream_shape(port.shape), np.uint32), *pieces]

    def _write_state(self, pieces: Sequence[Array]) -> None:
        if not pieces:
            self.reset()
            return
        dtypes = {name.encode(): np.dtype(name) for name in _STREAM_DTYPES}
        if len(pieces) < 2 or pieces[0].tobytes() not in dtypes or pieces[1].size % 4:
            raise ValueError("the saved state is damaged: it names no stream")
        shape = tuple(pieces[1].view("<u4").tolist())
        # A few bytes can name any number of streams, so the pieces must vouch for their memory.
        room = min(sum(piece.nbytes for piece in pieces[2:]), self._settings.limits.state_bytes)
        try:
            program, instance = self._prepare(shape, dtypes[pieces[0].tobytes()], state_bytes=room)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"the saved state is damaged: its streams do not fit ({error})"
            ) from None
        self._continue_from(program, instance, pieces[2:])

    def _continue_from(self, program: Program, instance: Instance, state: Sequence[Array]) -> None:
        with self._switch:
            program.write_state(instance, state)
            self._program, self._instance = program, instance


_STREAM_DTYPES = ("int8", "int16", "int32", "uint32", "float16", "float32")
