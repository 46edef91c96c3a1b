"""From a network to a plan: rewrite the main graph, lower it, improve the steps, plan memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..._native.float_mode import default_float_mode
from .. import ops as _ops
from .. import settings
from ..errors import ModelError, Refusal, UnsupportedOpError
from ..graph import Network, Node, Shape
from ..lowering.registry import function_for
from ..lowering.remedies import Remedies
from ..lowering.scope import Job, Scope
from ..lowering.walk import lower
from ..program.builder import SKIP_ROW, Builder, Step
from ..program.memory import Value
from ..program.plan import Kept, Plan
from ..program.planner import plan
from ..targets import LITERT, TFLM, Target
from .inlining import check_inlined_size
from .passes import run_passes
from .rewrites import rewrite


@default_float_mode()
def compile_network(
    network: Network,
    target: Target = TFLM,
    *,
    keep_tensors: bool = False,
    input_shapes: Sequence[Shape] | None = None,
) -> Plan:
    """Raises UnsupportedOpError, or a Refusal for the caller to word."""
    check_supported(network, target)
    check_inlined_size(network)
    declared = [tensor.shape for tensor in network.graphs[0].inputs]
    shapes = declared if input_shapes is None else list(input_shapes)
    builder = Builder(settings.current(), network.file_bytes)
    infers = target.is_litert or input_shapes is not None
    job = Job(network, builder, target, infers, shapes != declared)
    scope = Scope(job, 0)
    nodes: list[Node | None] = list(scope.graph.nodes)
    if not keep_tensors:
        rewrite(job, nodes)
    _lower_main(scope, nodes, shapes)
    if not keep_tensors:
        run_passes(builder)
    if infers:
        job.overruled |= {tensor: value.shape for tensor, value in scope.values.items()}
    return plan(job.builder, network, job.overruled, _kept_values(job) if keep_tensors else None)


def compile_model(
    network: Network, target: Target, keep_tensors: bool, input_shapes: Sequence[Shape] | None
) -> Plan:
    """Raises ModelError, which names the other target if that one runs the model."""
    try:
        return compile_network(
            network, target, keep_tensors=keep_tensors, input_shapes=input_shapes
        )
    except (Refusal, ModelError) as problem:
        error = problem.for_model() if isinstance(problem, Refusal) else problem
        if not target.is_litert and _runs_as_litert(network, input_shapes):
            hint = 'On this computer, target="litert" (--target litert) runs it as it is'
            error.args = (f"{error}. {hint}",)
        raise error from problem.__cause__


def _runs_as_litert(network: Network, input_shapes: Sequence[Shape] | None) -> bool:
    try:
        compile_network(network, LITERT, input_shapes=input_shapes)
    except (Refusal, ModelError):
        return False
    return True


def unsupported_ops(network: Network, target: Target = TFLM) -> list[str]:
    if target.is_litert:
        _ops.register_litert()
    kinds = {(node.op, node.is_custom): node for node in network.all_nodes()}
    for op, _ in kinds:
        _ops.register(op)
    return sorted({node.op for node in kinds.values() if function_for(node, target) is None})


def check_supported(network: Network, target: Target) -> None:
    if missing := unsupported_ops(network, target):
        nodes = {n.op: n for graph in network.graphs for n in graph.nodes}
        remedies = Remedies(network)
        advice = dict.fromkeys(
            filter(None, (_advice(remedies, nodes[name], target) for name in missing))
        )
        raise UnsupportedOpError(". ".join([f"unsupported ops: {', '.join(missing)}", *advice]))


def _advice(remedies: Remedies, node: Node, target: Target) -> str:
    if not target.is_litert or node.op.startswith(("Flex", "TensorList", "edgetpu", "ethos")):
        return remedies.worded(remedies.for_missing_op(node)) or ""
    if node.op in ("SEGMENT_SUM", "UNIQUE", "WHERE"):
        return f"The shape that {node.op} gives depends on the data"
    return ""


def _lower_main(scope: Scope, nodes: list[Node | None], input_shapes: list[Shape]) -> None:
    graph, builder = scope.graph, scope.builder
    for tensor, shape in zip(graph.inputs, input_shapes, strict=True):
        scope.bind(tensor, builder.add_input(tensor, shape))

    # An output leaves as soon as it is final: a later node may end the call early.
    last_writer = {t: index for index, node in enumerate(nodes) if node for t in node.outputs}
    due: dict[int, list[int]] = defaultdict(list)
    for position, tensor in enumerate(graph.outputs):
        due[last_writer.get(tensor, len(nodes) if tensor.is_variable else -1)].append(position)
    ports: dict[int, Value] = {}

    def publish(index: int) -> None:
        for position in due.get(index, ()):
            ports[position] = builder.add_output(scope.value_of(graph.outputs[position]))

    publish(-1)
    for index, node in enumerate(nodes):
        if node is not None:
            lower(scope, index, node, publish)
    publish(len(nodes))
    builder.outputs = [ports[position] for position in range(len(ports))]

    if any(isinstance(step, Step) and step.jump is SKIP_ROW for step in builder.code):
        body, builder.code = builder.code, []
        for port in builder.outputs:
            builder.copy(None, port)
        builder.code += body


def _kept_values(job: Job) -> Kept:
    kept = {}
    for number, graph in enumerate(job.network.graphs):
        values = job.values.get(number, {})
        for index, tensor in enumerate(graph.tensors):
            if tensor in values:
                kept[number, index] = values[tensor]
            elif tensor.data is not None:
                kept[number, index] = Value.of(tensor, tensor.shape, data=tensor.data)
    return kept
