"""A model as all of LiteRT's interfaces see it: graphs that share variables, and open tensors."""

from __future__ import annotations

import contextlib
import functools
import operator

from .._engine.graph import OPAQUE, Array, Graph, Network, Signature, Tensor
from .._engine.ops.control._resources import find_resources, state_key
from .._engine.program.state import NODE_STATE, VARIABLE_TENSORS, StateKey
from .._engine.targets import LITERT
from .._native import BoundCall, Guard
from ._bits import Bits, chosen_bits
from ._session import Copies, Loaded, Session, zeros

_MAX_SINGLE_TAPS = 3  # each costs a compilation, so whoever asks for more is given all


class Entry(Session):
    """A graph that is invoked, and whose inner tensors can be read.

    An optimized program holds few of those. So each call first copies its inputs and state. When a
    tensor is first asked for, it is tapped: it becomes a further output, and the call is repeated.
    """

    def __init__(
        self, network: Network, bits: Bits, graph: int, threads: int, keep_tensors: bool
    ) -> None:
        super().__init__(network, bits, keep_tensors=keep_tensors, entry=graph, threads=threads)
        self.indices = {tensor: index for index, tensor in enumerate(self.graph.tensors)}
        self.is_current = graph == 0  # whether it has the newest values of the shared variables
        self.has_state = False  # from the first allocation on
        self.ports: dict[int, Array] = {}  # the inputs and the declared outputs, by index
        self._taps: tuple[Tensor, ...] = ()
        self._tapped: dict[Tensor, Array] = {}

    def tensor(self, index: int) -> Tensor:
        tensors, index = self.graph.tensors, operator.index(index)
        if not 0 <= index < len(tensors):
            # Tests match LiteRT's phrase, which gives the count as the highest index.
            raise ValueError(
                f"Invalid tensor index {index} exceeds max tensor index {len(tensors)}: "
                f"the graph's {len(tensors)} tensors are numbered from 0"
            )
        return tensors[index]

    def require_allocated(self) -> None:
        if not self.is_allocated:
            raise ValueError("the tensor has no memory yet: call allocate_tensors() first")

    def allocate(self) -> None:
        # Resource variables outlast a resize. All other state starts afresh.
        if self.is_allocated:
            return
        lasting = {key: self._read_state(key) for key in self._lasting} if self.has_state else {}
        self._start(self._load(self._taps))
        for key, value in lasting.items():
            self._write_state(key, value)
        graph, count = self.graph, len(self.graph.outputs)
        arrays = zip(graph.outputs + graph.inputs, self.outputs[:count] + self.inputs, strict=True)
        self.ports = {self.indices[tensor]: array for tensor, array in arrays}
        self._tapped = dict(zip(self._taps, self.outputs[count:], strict=True))
        self.has_state = True

    def read(self, index: int) -> Array:
        """Returns any tensor, as the last call left it. The array may be our own."""
        tensor = self.tensor(index)
        if self.is_allocated and (port := self.ports.get(self.indices[tensor])) is not None:
            return port
        if tensor.data is not None:
            return tensor.data
        if tensor.sparsity is not None:
            return tensor.sparsity.values
        self.require_allocated()
        if tensor.is_variable:
            value = self._read_state((VARIABLE_TENSORS, 0, self.indices[tensor]))
            return zeros([tensor])[0] if value is None else value
        if self.keep_tensors:
            return self.program.read_tensor(self.instance, 0, self.indices[tensor])
        if tensor not in self._tapped:
            if tensor not in self._computed:
                raise ValueError(f"{tensor} never holds numbers")
            is_single = len(self._taps) < _MAX_SINGLE_TAPS
            self._tap((*self._taps, tensor) if is_single else tuple(self._computed))
        return self._tapped[tensor]

    def write_variable(self, index: int, value: Array) -> None:
        self._write_state((VARIABLE_TENSORS, 0, index), value)

    def take_resources(self, other: Entry) -> None:
        for name in self._resources.keys() & other._resources.keys() if other.has_state else ():
            self._write_state(self._resources[name], other._read_state(other._resources[name]))

    @functools.cached_property
    def _computed(self) -> dict[Tensor, None]:
        written = (tensor for node in self.graph.nodes for tensor in node.outputs)
        return dict.fromkeys(t for t in written if t.dtype != OPAQUE and not t.is_variable)

    @functools.cached_property
    def _resources(self) -> dict[tuple[str, str], StateKey]:
        numbers = find_resources(self.network).numbers
        return {name: state_key(number) for name, number in numbers.items()}

    @functools.cached_property
    def _lasting(self) -> list[StateKey]:
        """Returns the resource variables, and whether they have been initialized."""
        nodes = enumerate(self.graph.nodes)
        flags = [(NODE_STATE, 0, index, 0) for index, node in nodes if node.op == "CALL_ONCE"]
        return [*self._resources.values(), *flags]

    def _read_state(self, key: StateKey) -> Array | None:
        piece = self.program.state.get(key)
        with self.instance:
            return None if piece is None else piece.read(self.instance.state)

    def _write_state(self, key: StateKey, value: Array | None) -> None:
        piece = self.program.state.get(key)
        if piece is not None and value is not None and value.nbytes == piece.initial.nbytes:
            with self.instance:
                piece.write(self.instance.state, piece.packed(value))

    def _copies(self, inputs: tuple[Array, ...]) -> Copies:
        return tuple((live.copy(), live) for live in (self.instance.state, *inputs))

    def _tap(self, taps: tuple[Tensor, ...]) -> None:
        """Changes over to a program with these further outputs. Every array stays where it is."""
        loaded, count = self._load(taps), len(self.graph.outputs)
        with self.instance:
            results, copies = self._repeat_last_call(loaded)
            self._tapped = dict(zip(taps, results[count:], strict=True)) | self._tapped
            self.outputs = (*self.outputs[:count], *(self._tapped[tensor] for tensor in taps))
            self.call = BoundCall(loaded.instance, self.inputs, self.outputs, copies)
            self.program, self.instance, self._taps = *loaded, taps
        self._resized = self.program.plan.shapes

    def _repeat_last_call(self, loaded: Loaded) -> tuple[tuple[Array, ...], Copies]:
        """Returns its outputs and its copies, and leaves `loaded` in our present state."""
        (program, instance), ((old_state, _), *input_copies) = loaded, self.call.copies
        pieces = [self.program.state[key] for key in program.state]
        program.write_state(instance, [piece.read(old_state) for piece in pieces])
        copies = (instance.state.copy(), instance.state), *input_copies
        results = zeros(program.outputs)
        with contextlib.suppress(ValueError):  # that call failed too, or there was none
            instance.call(tuple(old for old, _ in input_copies), results)
        program.write_state(instance, [piece.read(self.instance.state) for piece in pieces])
        return results, copies


class Entries:
    """The graphs of one model, which hand its resource variables on to each other."""

    def __init__(self, network: Network, threads: int = 1, keep_tensors: bool = False) -> None:
        self.network, self._threads, self._keep_tensors = network, threads, keep_tensors
        self._bits = chosen_bits(LITERT)
        self.guard = Guard()  # callers hold it for all that replaces memory, or changes the graph
        self._entries: dict[int, Entry] = {}
        self._current = self.at(0)

    def at(self, graph: int) -> Entry:
        graph = operator.index(graph)
        if graph not in self._entries:
            if not 0 <= graph < len(self.network.graphs):
                raise ValueError(
                    f"Invalid subgraph index {graph}: subgraph_index is out of range, "
                    f"since the model has {len(self.network.graphs)}"
                )
            entry = Entry(self.network, self._bits, graph, self._threads, self._keep_tensors)
            self._entries.setdefault(graph, entry)
        return self._entries[graph]

    def enter(self, entry: Entry) -> None:
        """Prepares `entry`, and must come before it is invoked."""
        if not entry.is_allocated:
            raise RuntimeError("Invoke called on model that is not ready: call allocate_tensors()")
        if not entry.is_current:
            entry.take_resources(self._current)
            self._current.is_current, entry.is_current, self._current = False, True, entry

    def reset(self) -> None:
        for entry in list(self._entries.values()):
            if entry.has_state:
                entry.instance.reset()

    def read(self, graph: int, index: int) -> Array:
        entry, main = self.at(graph), self.at(0)
        tensor = entry.tensor(index)
        if entry is main or entry.is_allocated or tensor.data is not None or tensor.sparsity:
            return entry.read(index)
        main.require_allocated()  # whose control flow calls the graph
        if not self._keep_tensors:
            raise ValueError(f"reading {tensor} needs experimental_preserve_all_tensors=True")
        return main.program.read_tensor(main.instance, int(graph), int(index))


def signatures_or_placeholder(network: Network) -> list[Signature]:
    """Returns the signatures, or for a file with none the one that LiteRT makes up."""
    main = network.graphs[0]
    inputs, outputs = (_by_name(main, ports) for ports in (main.inputs, main.outputs))
    return network.signatures or [Signature("<placeholder signature>", 0, inputs, outputs)]


def _by_name(graph: Graph, ports: list[Tensor]) -> dict[str, int]:
    named: dict[str, int] = {}
    for position, tensor in enumerate(ports):
        name = f"{tensor.name}#{position}" if tensor.name in named else tensor.name
        named[name] = graph.tensors.index(tensor)
    return named
