"""The walk over a graph: each node's function is called, and its results are bound."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import InternalError, OtherScheme, PastLimit, Refusal
from ..graph import FLOAT32, Graph, Network, Node, Tensor
from ..program import allowance
from ..program.builder import SKIP_ROW, Builder, Origin, Step
from ..program.memory import Kind, Value
from ..targets import Target
from .op import Op
from .registry import function_for
from .remedies import Remedies
from .scope import Job, Scope


def lower(scope: Scope, index: int, node: Node, then: Callable[[int], None] | None = None) -> None:
    """Emits a node's steps. `then` runs once its outputs exist, before it can end the call."""
    caller, scope.builder.origin = scope.builder.origin, Origin(scope.index, index, node.op)
    try:
        op = _prepare(scope, index, node)
        if then is not None:
            then(index)
        if op.continue_if is not None:
            scope.builder.jump(SKIP_ROW, unless=op.continue_if)
    except Refusal as refusal:
        if not refusal.where:
            refusal.where = str(scope.builder.origin)
            refusal.advice = _advice(scope, node, refusal)
        raise
    scope.builder.origin = caller


def _advice(scope: Scope, node: Node, refusal: Refusal) -> str:
    """Returns advice for the usual ways in which a converted model is not fit for TFLM."""
    job = scope.job
    if isinstance(refusal, InternalError | OtherScheme):
        return refusal.advice
    if job.target.is_litert or (job.infer_shapes and not refusal.wrong_type):
        return ""
    remedies = job.analysis(Remedies)
    is_about_scales = not isinstance(refusal, PastLimit) and passes_in_float(scope, node)
    return remedies.worded(remedies.for_refusal(scope.index, node, refusal, is_about_scales)) or ""


def passes_in_float(scope: Scope, node: Node) -> bool:
    """Tells whether a refused node would pass without its quantization."""

    def in_float(tensor: Tensor) -> Tensor:
        if tensor.quantization is None:
            return tensor
        twins.append(Tensor(scope.declared_shape(tensor), FLOAT32, is_variable=tensor.is_variable))
        return twins[-1]

    twins: list[Tensor] = []
    inputs = [tensor and in_float(tensor) for tensor in node.inputs]
    twin = replace(node, inputs=inputs, outputs=list(map(in_float, node.outputs)))
    network, settings = Network([Graph([twin], [], twin.outputs)]), scope.builder.settings
    trial = Scope(Job(network, Builder(settings._replace(isa="scalar")), scope.job.target), 0)
    trial.values |= {t: scope.values[t] for t in node.inputs if t and t in scope.values}
    try:
        trial.values |= {t: trial.builder.allocate(t, t.shape) for t in twins if not t.is_variable}
        if twins:
            _prepare(trial, 0, twin)
    except Refusal:
        return False
    return bool(twins)


def _prepare(scope: Scope, index: int, node: Node) -> Op:
    function, op = function_for(node, scope.job.target), Op(scope, index, node, _call)
    assert function is not None
    scope.builder.allowance.spend(_cost(scope, node))
    _refuse_other_schemes(node, scope.job.target)
    start = len(scope.builder.code)
    try:
        function(op)
    except (Refusal, MemoryError):
        raise
    except Exception as error:
        raise InternalError(error) from error
    if len(op.results) != len(node.outputs):
        raise Refusal(f"expected {len(op.results)} outputs, found {len(node.outputs)}")
    if _is_foldable(scope, node, start):
        scope.builder.evaluate(start, list(op.results.values()))
    for position, value in op.results.items():
        tensor = node.outputs[position]
        if tensor.data is not None and not tensor.is_variable:
            raise Refusal(f"it would write to the constant {tensor}")
        scope.bind(tensor, value)
    return op


def _refuse_other_schemes(node: Node, target: Target) -> None:
    # An op would take the plain scales, and so give values that the model does not mean.
    takes_blocks = target.is_litert and node.op in ("EMBEDDING_LOOKUP", "FULLY_CONNECTED")
    for position, tensor in enumerate((*node.inputs, *node.outputs)):
        if tensor and tensor.scheme and not (takes_blocks and position == 1 and tensor.blocks):
            raise OtherScheme(f"{tensor} has {tensor.scheme}")
    if node.options.get("quant_spec") and not node.is_custom:
        raise OtherScheme("its option quant_spec gives it a quantization of its own")


def _cost(scope: Scope, node: Node) -> int:
    cost = allowance.NODE + allowance.TENSOR_USE * (len(node.inputs) + len(node.outputs))
    for tensor in node.inputs:
        if tensor is not None and (data := scope.values.get(tensor, tensor).data) is not None:
            cost += allowance.CONSTANT_BYTE * data.nbytes
    return cost


def _is_foldable(scope: Scope, node: Node, start: int) -> bool:
    """Tells whether the node's steps depend on constants alone, as a computed shape does."""
    for tensor in node.inputs:
        if tensor is not None and (tensor not in scope.values or scope.values[tensor].data is None):
            return False
    work = 0
    for step in scope.builder.code[start:]:
        if not isinstance(step, Step) or step.jump is not None:
            return False
        if any(operand.buffer.kind is Kind.STATE for operand in step.operands):
            return False
        work += step.work
    return work > 0 and scope.builder.allowance.may_fold(work)


def _call(scope: Scope, index: int, arguments: Sequence[Value]) -> list[Value]:
    if not 0 <= index < len(scope.job.network.graphs):
        raise Refusal(f"it calls subgraph {index}, which does not exist")
    callee = Scope(scope.job, index)
    parameters = callee.graph.inputs
    if len(parameters) != len(arguments):
        raise Refusal(f"subgraph {index} has {len(parameters)} inputs, not {len(arguments)}")
    for tensor, value in zip(parameters, arguments, strict=True):
        fits = tensor.size == value.size or callee.infers_shape(tensor)
        if tensor.dtype != value.dtype or not fits:
            raise Refusal(f"subgraph {index} takes {tensor}, but is given {value}")
        callee.bind(tensor, value)
    for position, node in enumerate(callee.graph.nodes):
        lower(callee, position, node)
    return [callee.value_of(tensor) for tensor in callee.graph.outputs]
