"""Finds every problem that TFLM has with a network, whatever the board.

As TFLM does, it prepares each node of each subgraph by itself, on the declared shapes. Our op
functions do most of the judging, and `faults` has the rest. Values that constants decide are
carried along, since they show where a declared shape is wrong.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._engine import ops
from .._engine.errors import InternalError, OtherScheme, PastLimit, Refusal
from .._engine.graph import BOOL, OPAQUE, Network, Node, Shape, Tensor
from .._engine.graph.signatures import called_from
from .._engine.lowering import Value
from .._engine.lowering.advice import FIXED_AXES, Worded
from .._engine.lowering.remedies import Remedies, for_tensor, is_hybrid
from .._engine.lowering.scope import Job, Scope
from .._engine.lowering.walk import lower, passes_in_float
from .._engine.program.builder import Builder
from .._engine.settings import Settings, current
from .._engine.targets import TFLM
from .effects import effect_of_shapes, effect_of_types
from .faults import AFTER, BEFORE, KEPT, Effect, Fault, Lowered
from .problems import Problem, with_short_names
from .resolver import resolver_method
from .variables import assignments, variable_names

_KNOWN_SPECIAL_TYPES = (None, "int4", "resource", "bfloat16", "float8_e4m3fn", "float8_e5m2")
_ONE_SIGNATURE = Worded(
    "Convert one signature to a file: from_saved_model(path, signature_keys=[key])",
    "Convert one signature to a file",
)
_STORAGE_FAULTS = {
    "offset": (Effect.MISCOMPUTES, "is stored by offset and size, which it ignores"),
    "external": (Effect.MISCOMPUTES, "is in an external buffer, which it ignores"),
    "sparse": (Effect.MISCOMPUTES, "is sparse, and it reads all tensors as dense"),
}


class Survey(NamedTuple):
    network: Network
    remedies: Remedies
    problems: list[Problem]
    loads: bool  # whether AllocateTensors succeeds in an arena that is large enough
    # The problems on which TFLM computes nonsense, and for each whether we give the same bits.
    nonsense: dict[Problem, bool]
    prepared: Network  # with the output shapes that TFLM's kernels put in place of the file's


def survey(network: Network) -> Survey:
    """Raises ModelError for a network that is past our limits, or on an internal error."""
    job = _job(network)
    remedies, invoked = job.analysis(Remedies), {0, *called_from(network, 0)}
    problems, loads, nonsense = list(_warnings(network, remedies)), True, {}
    try:
        for number, graph in enumerate(network.graphs):
            for index, fault in _Inspector(job, number).faults():
                loads &= fault.effect is not Effect.REFUSES
                if fault.effect is Effect.REFUSES or number in invoked:
                    op = None if index is None else graph.nodes[index].op
                    remedy = remedies.for_shapes(number) if fault.is_about_shapes else fault.remedy
                    severity: Any = "warning" if fault.effect is Effect.RISKS else "error"
                    place, text = (number, index, op), remedies.worded(remedy)
                    problems.append(Problem(severity, *place, _message(fault), text))
                    if fault.effect is Effect.MISCOMPUTES:
                        nonsense[problems[-1]] = fault.is_kept
    except Refusal as refusal:
        raise refusal.for_model() from None
    prepared = network.with_shapes(job.overruled) if job.overruled else network
    return Survey(network, remedies, problems, loads, nonsense, prepared)


def _job(network: Network) -> Job:
    # Nothing runs, so only memory is limited. The scalar ports need no weights packed.
    limits = current().limits._replace(call_work=1 << 63, uninterrupted_work=1 << 63)
    return Job(network, Builder(Settings("scalar", limits=limits)), TFLM)


def _message(fault: Fault) -> str:
    reason = with_short_names(fault.reason)
    return f"{fault.effect.value}: {reason}" if fault.effect.value else reason


def _warnings(network: Network, remedies: Remedies) -> Iterator[Problem]:
    for tensor in network.graphs[0].inputs:
        if -1 in (signature := tensor.shape_signature or ())[1:]:
            message = f"TFLM cannot resize the input {list(signature)}, so it is always {tensor}"
            yield Problem("warning", 0, None, None, message, remedies.worded(FIXED_AXES))
    if any(tensor.storage == "compressed" for graph in network.graphs for tensor in graph.tensors):
        message = "its weights are compressed, and only some builds of TFLM expand them"
        yield Problem("warning", None, None, None, message, "Define USE_TFLM_COMPRESSION in yours")
    if others := [signature.key for signature in network.signatures if signature.graph]:
        message = f"TFLM's Invoke runs only the first subgraph, and never {', '.join(others)}"
        yield Problem("warning", None, None, None, message, remedies.worded(_ONE_SIGNATURE))


class _Inspector(Scope):
    """The scope of one graph, in which a node that is refused still leaves its outputs."""

    def __init__(self, job: Job, index: int) -> None:
        super().__init__(job, index)
        self._remedies = job.analysis(Remedies)
        self._given_shapes: dict[Tensor, Shape] = {}
        self._judged: set[Tensor] = set()

    def bind(self, tensor: Tensor, value: Value) -> None:
        self._given_shapes[tensor] = value.shape
        super().bind(tensor, value)

    def faults(self) -> Iterator[tuple[int | None, Fault]]:
        graph = self.graph
        self._stand_in(graph.inputs)
        for index, node in enumerate(graph.nodes):
            for tensor in (*node.inputs, *node.outputs):
                yield from ((index, fault) for fault in self._tensor_faults(tensor))
            yield from ((index, fault) for fault in self._node_faults(index, node))
            self._stand_in([tensor for tensor in node.outputs if tensor not in self.values])
            self.builder.code.clear()
        for tensor in graph.tensors:
            yield from ((None, fault) for fault in self._tensor_faults(tensor, is_used=False))
        yield from ((None, fault) for fault in self._unwritten(graph.outputs))
        for tensor in () if self.index else graph.inputs + graph.outputs:
            if tensor.special_type in _KNOWN_SPECIAL_TYPES[1:]:
                yield None, Fault(Effect.MISCOMPUTES, f"{tensor} cannot be an input or output")

    def _unwritten(self, tensors: Sequence[Tensor | None]) -> Iterator[Fault]:
        for tensor in filter(None, tensors):
            if tensor not in self.values and tensor.data is None and not tensor.is_variable:
                yield Fault(Effect.MISCOMPUTES, f"{tensor} is read before anything writes it")

    def _stand_in(self, tensors: list[Tensor]) -> None:
        for tensor in tensors:
            if not tensor.is_variable:
                self.values[tensor] = self.builder.allocate(tensor, self.declared_shape(tensor))

    def _tensor_faults(self, tensor: Tensor | None, is_used: bool = True) -> Iterator[Fault]:
        if tensor is None or tensor in self._judged:
            return
        self._judged.add(tensor)
        if tensor.special_type not in _KNOWN_SPECIAL_TYPES:
            yield Fault(Effect.REFUSES, f"it lacks the type of {tensor}", for_tensor(tensor))
        elif tensor.storage in _STORAGE_FAULTS and is_used:
            effect, reason = _STORAGE_FAULTS[tensor.storage]
            yield Fault(effect, f"{tensor} {reason}", for_tensor(tensor))
            if tensor.data is None:
                self._stand_in([tensor])

    def _node_faults(self, index: int, node: Node) -> list[Fault]:
        if node.op == "ethos-u" or not resolver_method(node.op, node.is_custom):
            reason = f"it has no kernel for {'the custom op ' if node.is_custom else ''}{node.op}"
            reason += ", on a board without that NPU" if node.op == "ethos-u" else ""
            return [Fault(Effect.REFUSES, reason, self._remedies.for_missing_op(node))]
        tensors = [tensor for tensor in (*node.inputs, *node.outputs) if tensor]
        faults = [fault for rule in BEFORE for fault in rule(node)]
        if any(tensor.special_type not in _KNOWN_SPECIAL_TYPES for tensor in tensors):
            return faults
        if ops.traits_of(node).subgraphs:
            return [*faults, *self._unwritten(node.inputs), *_call_faults(self.job, node)]
        if ops.traits_of(node).accesses_variable and self._is_passed_in(node.inputs[:1]):
            return [*faults, *self.job.analysis(_unallocated_variables)]
        if refusal := self._refusal(index, node):
            return faults or [self._fault_of(node, refusal)]
        operands = [self.values.get(t, t).data if t else None for t in node.inputs]
        shapes = [self._given_shapes.get(tensor, tensor.shape) for tensor in node.outputs]
        lowered = Lowered(node, operands, shapes)
        faults += [fault._replace(is_kept=True) for rule in KEPT for fault in rule(lowered)]
        return faults + [fault for rule in AFTER for fault in rule(lowered)]

    def _is_passed_in(self, handles: list[Tensor | None]) -> bool:
        """Tells whether only the caller of this graph, or a node that calls one, knows the
        variable.
        """
        values = [self.values[handle] for handle in handles if handle and handle in self.values]
        return any(v.dtype == OPAQUE and v.resource is None and not v.is_variable for v in values)

    def _refusal(self, index: int, node: Node) -> Refusal | None:
        try:
            lower(self, index, node)
        except (PastLimit, InternalError):
            raise
        except Refusal as refusal:
            return refusal
        return None

    def _fault_of(self, node: Node, refusal: Refusal) -> Fault:
        if isinstance(refusal, OtherScheme):
            effect = Effect.MISCOMPUTES
        elif refusal.wrong_type or is_hybrid(node):
            effect = effect_of_types(node)
        elif passes_in_float(self, node):  # Prepare is strict about quantization
            effect = Effect.REFUSES
        else:
            effect = effect_of_shapes(node)
        return Fault(effect, refusal.reason, refusal.advice or None)


def _unallocated_variables(network: Network) -> list[Fault]:
    """TFLM allocates a variable only where an assignment stands beside its VAR_HANDLE."""
    missing = variable_names(network) - {each.name for each in assignments(network)}
    remedy = "Give the variable an initial value"
    return [
        Fault(Effect.FAILS, f"it never allocates the variable {name!r}", remedy)
        for _, name in sorted(missing)[:1]
    ]


def _call_faults(job: Job, node: Node) -> Iterator[Fault]:
    # IF, WHILE and CALL_ONCE copy bytes between their tensors and those of their subgraphs.
    graphs = job.network.graphs
    given = node.inputs[1:] if node.op == "IF" else node.inputs
    for option in ops.traits_of(node).subgraphs:
        if not 0 < (number := node.options.get(option, 0)) < len(graphs):
            yield Fault(Effect.REFUSES, f"it calls subgraph {number}, which cannot be called")
            continue
        is_test = option == "cond_subgraph_index"
        callee, wanted = graphs[number], [Tensor((), BOOL)] if is_test else node.outputs
        if (len(given), len(wanted)) != (len(callee.inputs), len(callee.outputs)):
            counts = f"{len(callee.inputs)} inputs and {len(callee.outputs)} outputs"
            yield Fault(Effect.REFUSES, f"subgraph {number} has {counts}, unlike the node")
            continue
        for ours, theirs in zip([*given, *wanted], callee.inputs + callee.outputs, strict=True):
            if ours is None or ours.nbytes != theirs.nbytes:
                reason = f"subgraph {number} has {theirs} for {ours}"
                remedy = job.analysis(Remedies).for_shapes(number)
                yield Fault(Effect.FAILS, reason, remedy)
                break
            if ours.dtype != theirs.dtype:
                yield Fault(Effect.MISCOMPUTES, f"subgraph {number} has {theirs} for {ours}")
    condition = node.inputs[0] if node.inputs else None
    if node.op == "IF" and not (condition and (condition.dtype, condition.size) == (BOOL, 1)):
        yield Fault(Effect.REFUSES, f"expected one bool as the condition, found {condition}")
