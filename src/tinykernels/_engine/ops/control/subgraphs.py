"""IF, WHILE and composites. Their subgraphs are inlined, between jumps if need be."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ...graph import BOOL, Tensor
from ...lowering import Label, Op, Traits, Value, builtin, litert


@builtin("IF", traits=Traits(subgraphs=("then_subgraph_index", "else_subgraph_index")))
def if_(op: Op) -> None:
    condition = _condition(op, op.input(0))
    arguments = _arguments(op)[1:]
    otherwise, end = Label(), Label()

    op.jump(otherwise, unless=condition)
    results = op.call(op.option("then_subgraph_index"), arguments)
    _check_count(op, results)
    outputs = [_output_for(op, index, result) for index, result in enumerate(results)]
    _assign(op, outputs, results)
    op.jump(end)
    op.label(otherwise)
    _assign(op, outputs, op.call(op.option("else_subgraph_index"), arguments))
    op.label(end)


@builtin("WHILE", traits=Traits(subgraphs=("cond_subgraph_index", "body_subgraph_index")))
def while_(op: Op) -> None:
    repeat(op, carried_values(op))


@litert("STABLEHLO_COMPOSITE", traits=Traits(subgraphs=("decomposition_subgraph_index",)))
def composite(op: Op) -> None:
    # Its name and attributes are hints for accelerators. The decomposition says what it computes.
    results = op.call(op.option("decomposition_subgraph_index"), _arguments(op))
    _check_count(op, results)
    for index, result in enumerate(results):
        op.alias(index, result, any_layout=True)


def carried_values(op: Op, unchanged: Container[int] = ()) -> list[Value]:
    """Returns a loop's variables. Those that its body only hands on need no memory of their own."""
    initial = _arguments(op)
    _check_count(op, initial)
    carried = []
    for index, value in enumerate(initial):
        if index in unchanged:
            op.alias(index, value, any_layout=True)
        carried.append(op.results.get(index) or _output_for(op, index, value))
    _assign(op, carried, initial, unchanged)
    return carried


def repeat(op: Op, carried: list[Value], unchanged: Container[int] = ()) -> None:
    start, end = Label(), Label()
    op.label(start)
    verdicts = op.call(op.option("cond_subgraph_index"), carried)
    if not verdicts:
        op.fail("its condition has no output")
    op.jump(end, unless=_condition(op, verdicts[0]))
    _assign(op, carried, op.call(op.option("body_subgraph_index"), carried), unchanged)
    op.jump(start)
    op.label(end)


def _arguments(op: Op) -> list[Value]:
    """Inputs of any type, handles included."""
    return [
        op.input(index, tensor.dtype) if tensor else op.input(index)
        for index, tensor in enumerate(op.node.inputs)
    ]


def _condition(op: Op, value: Value) -> Value:
    op.check_type(value, BOOL)
    if value.size != 1:
        op.fail(f"a condition must have one element, found {value}")
    return value


def _check_count(op: Op, values: Sequence[Tensor]) -> None:
    if len(values) != len(op.node.outputs):
        op.fail(f"it has {len(op.node.outputs)} outputs for {len(values)} values")


def _output_for(op: Op, index: int, value: Value) -> Value:
    if value.resource is not None:
        op.alias(index, value, any_layout=True)
        return value
    return op.output(index, value.shape, value.dtype, any_layout=True)


def _assign(
    op: Op, targets: list[Value], sources: list[Value], unchanged: Container[int] = ()
) -> None:
    """Copies all at once: a loop's body may hand its inputs back in another order."""
    _check_count(op, sources)
    pairs = [
        pair for k, pair in enumerate(zip(targets, sources, strict=True)) if k not in unchanged
    ]
    overwritten = {target.buffer for target, _ in pairs}
    copies = []
    for target, source in pairs:
        if (target.dtype, target.size) != (source.dtype, source.size):
            cause = (
                "shapes are fixed at load" if op.target.is_litert else "TFLM has no dynamic shapes"
            )
            op.fail(f"a subgraph gives {source} for {target}, and {cause}")
        if target.resource != source.resource:
            op.fail(f"the variable that {target} names depends on the input")
        if target.resource is None and target.buffer is not source.buffer:
            staged = source.buffer is not None and source.buffer in overwritten
            copies.append((op.copied(source) if staged else source, target))
    for source, target in copies:
        op.copy(source, target)
