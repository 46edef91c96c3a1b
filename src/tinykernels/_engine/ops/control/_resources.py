"""Which resource variables a network has, and what they hold before the first call."""

from __future__ import annotations

from ...errors import Refusal
from ...graph import UINT8, Array, Graph, Network, Node, Tensor
from ...program.builder import check_size
from ...program.memory import as_bytes, filled
from ...program.state import RESOURCE_VARIABLES, StateKey
from .. import traits_of


class Resources:
    """Variables are numbered in the order of their first VAR_HANDLE, as in TFLM."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[str, str], int] = {}  # by container and name
        self.handles: dict[Tensor, int] = {}
        self.first_assigned: dict[int, Tensor] = {}
        # A CALL_ONCE that comes first and only assigns constants is done at load time.
        self.done_at_load: Node | None = None
        self.initial: dict[int, Array] = {}

    def variable_of(self, node: Node) -> int | None:
        """Returns the variable that a READ_VARIABLE or ASSIGN_VARIABLE names directly."""
        handle = node.inputs[0] if node.inputs else None
        return None if handle is None else self.handles.get(handle)

    def initial_bytes(self, variable: int, accessed_as: Tensor) -> Array:
        nbytes = check_size(accessed_as.shape, accessed_as.dtype)
        if variable in self.initial:
            initial = as_bytes(self.initial[variable])
            if initial.nbytes != nbytes:
                raise Refusal(f"the variable has {initial.nbytes} bytes, unlike {accessed_as}")
            return initial
        # TFLM fills every byte with the zero point, whatever the type.
        zero_point = self.first_assigned.get(variable, accessed_as).zero_point
        return filled((nbytes,), UINT8, zero_point)


def state_key(variable: int) -> StateKey:
    return RESOURCE_VARIABLES, variable


def find_resources(network: Network) -> Resources:
    resources = Resources()
    numbers = resources.numbers
    for node in network.all_nodes():
        if node.op == "VAR_HANDLE" and node.outputs:
            name = node.options.get("container") or "", node.options.get("shared_name") or ""
            resources.handles[node.outputs[0]] = numbers.setdefault(name, len(numbers))
        elif node.op == "ASSIGN_VARIABLE" and len(node.inputs) == 2:
            variable, value = resources.variable_of(node), node.inputs[1]
            if variable is not None and value is not None:
                resources.first_assigned.setdefault(variable, value)

    first = next((n for n in network.graphs[0].nodes if _may_touch_variables(n)), None)
    if first is not None and first.op == "CALL_ONCE":
        index = first.options.get("init_subgraph_index", 0)
        if 0 < index < len(network.graphs):
            constants = _assigned_constants(network.graphs[index], resources)
            if constants is not None:
                resources.done_at_load, resources.initial = first, constants
    return resources


def _may_touch_variables(node: Node) -> bool:
    return traits_of(node).accesses_variable or bool(traits_of(node).subgraphs)


def _assigned_constants(graph: Graph, resources: Resources) -> dict[int, Array] | None:
    """Returns what a graph assigns, if it does nothing but assign constants."""
    constants = {}
    for node in graph.nodes:
        if node.op == "VAR_HANDLE":
            continue
        variable = resources.variable_of(node)
        if node.op != "ASSIGN_VARIABLE" or len(node.inputs) != 2 or variable is None:
            return None
        value = node.inputs[1]
        if value is None or value.data is None or value.special_type or value.is_variable:
            return None
        constants[variable] = value.data
    return constants
