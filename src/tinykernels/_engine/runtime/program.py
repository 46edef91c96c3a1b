"""A loaded plan: immutable, and shared by all the instances that run it."""

import functools
from collections.abc import Sequence

import numpy as np

from ..._native import ARENA, Executable, Instance
from ..graph import Array, Network
from ..limits import MAX_LOOP_ITERATIONS
from ..program.declarations import find_kernel
from ..program.memory import as_bytes
from ..program.plan import Plan
from .sharing import sharing_of
from .tensor_info import Ports, ports_of

_BYTES_PER_STEP = 4096  # of the Python objects that describe it and its node


class Program:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan._replace(constants={})  # the executable has its own copy
        self.inputs, self.outputs, self.state = plan.inputs, plan.outputs, plan.state
        self.fingerprint = b""  # its model's, once one has needed it
        kernels = [find_kernel(step.kernel, plan.isa) for step in plan.steps]
        self.executable = executable = Executable(plan, kernels, MAX_LOOP_ITERATIONS)
        while (
            plan.constants
        ):  # each is let go of once it is copied, which halves the peak of memory
            offset, data = plan.constants.popitem()
            executable.constants[offset : offset + data.nbytes] = as_bytes(data)
        for piece in plan.state.values():
            piece.write(executable.initial_state, piece.packed(piece.initial))

    @functools.cached_property
    def network(self) -> Network:
        """Returns the network with the shapes in which it runs."""
        return self.plan.network.with_shapes(self.plan.shapes)

    @property
    def nbytes(self) -> int:
        """Returns about what it keeps in memory, with the file that its network holds on to."""
        plan = self.plan
        own = plan.constant_bytes + 2 * plan.state_bytes + _BYTES_PER_STEP * len(plan.steps)
        return own + (plan.network.file_bytes or 0)

    @functools.cached_property
    def ports(self) -> tuple[Ports, Ports]:
        """Returns what users see of the inputs and the outputs."""
        main = self.plan.network.graphs[0]
        return ports_of(self.inputs, main.inputs), ports_of(self.outputs, main.outputs)

    def instantiate(self, threads: int = 1) -> Instance:
        instance = Instance(self.executable)
        if threads > 1:
            instance.share(sharing_of(self.plan), threads)
        return instance

    def read_state(self, instance: Instance) -> list[Array]:
        # The caller holds the instance, to keep other threads out.
        return [piece.read(instance.state) for piece in self.state.values()]

    def write_state(self, instance: Instance, pieces: Sequence[Array]) -> None:
        """Takes each piece's logical bytes. Changes nothing unless all of them are valid."""
        found = [given.nbytes for given in pieces]
        expected = [piece.initial.nbytes for piece in self.state.values()]
        if found != expected:
            raise ValueError(f"expected state in pieces of {expected} bytes, found {found}")
        packed = [p.packed(given) for p, given in zip(self.state.values(), pieces, strict=True)]
        with instance:
            for piece, memory in zip(self.state.values(), packed, strict=True):
                piece.write(instance.state, memory)

    def read_tensor(self, instance: Instance, graph: int, index: int) -> Array:
        """Returns a copy of a kept tensor as the last row left it."""
        value = (self.plan.kept or {}).get((graph, index))
        if value is None or value.special_type not in (None, "int4"):
            raise ValueError(f"tensor {index} of subgraph {graph} never holds numbers")
        buffer = value.buffer
        if value.data is not None or buffer is None:
            return np.array(value.data)
        with instance:
            if buffer.region == ARENA:
                start = buffer.offset + value.offset + instance.last_row * buffer.stride
                memory = instance.arena[start : start + value.nbytes].copy()
            else:
                piece = next(piece for piece in self.state.values() if piece.buffer is buffer)
                memory = as_bytes(piece.read(instance.state))
        return memory.view(value.dtype).reshape(value.shape)
