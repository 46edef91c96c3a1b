"""Cures for ops that compute value by value."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...._engine.graph import BOOL, FLOAT32, INT8, INT32, Node, Quantization, Tensor
from ...geometry import operand, result
from ..draft import Draft, activation_of, constant, with_length
from ..editing import computed, is_constant
from . import ANY_OP, cure

_UNARY = (
    "ABS COS ELU EXP GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1 "
    "RELU_N1_TO_1 RSQRT SIN SQRT SQUARE TANH"
)
_BOUNDS = {"RELU_N1_TO_1": (-1, 1), "RELU_0_TO_1": (0, 1)}
# GELU(x) is x times the logistic of an odd polynomial. The first is exact for the form with tanh.
# The second was fitted to the form with erf, up to _GELU_REACH.
_GELU_TERMS = {
    True: (1.5957691216, 0.0713548163),
    False: (1.59565627, 0.0729375815, -0.000249722997, -6.11620688e-05, 2.23816769e-06),
}
_GELU_REACH = 5.5
_MOST_FACTORS = 8


@cure(ANY_OP, "a constant")
def folded(draft: Draft, node: Node) -> list[Tensor] | None:
    if not all(is_constant(tensor) for tensor in node.inputs if tensor):
        return None
    values = zip(computed(node), node.outputs, strict=True)
    return [constant(value, tensor.dtype, tensor.quantization) for value, tensor in values]


def _table_of(node: Node) -> Tensor | None:
    """Returns the node's result for each int8 value, from the lowest."""
    x, y = operand(node, 0), result(node)
    if (x.dtype, y.dtype) != (INT8, INT8):
        return None
    every = replace(node, inputs=[x.like((256,))], outputs=[y.like((256,))])
    return constant(computed(every, np.arange(-128, 128).astype(INT8))[0], INT8, y.quantization)


@cure(_UNARY, "a GATHER from a table")
def tabulated(draft: Draft, node: Node) -> Tensor | None:
    if (table := _table_of(node)) is None:
        return None
    return draft.gather(table, draft.pairwise("ADD", draft.cast(operand(node, 0), INT32), 128))


@cure(_UNARY, "a GATHER from a table")
def tabulated_without_int32_add(draft: Draft, node: Node) -> Tensor | None:
    if (table := _table_of(node)) is None:
        return None
    x = operand(node, 0)
    indices = Tensor(x.shape, INT32, Quantization.of(x.scale, x.zero_point + 128))
    return draft.gather(table, draft.add("QUANTIZE", [x], indices))


@cure("RELU_0_TO_1 RELU_N1_TO_1", "a MAXIMUM and a MINIMUM")
def clamped(draft: Draft, node: Node) -> Tensor | None:
    x = operand(node, 0)
    return draft.clamp(x, *_BOUNDS[node.op]) if x.dtype == FLOAT32 else None


@cure("REDUCE_ANY REDUCE_ALL", "a reduction of floats")
def reduced_truths(draft: Draft, node: Node) -> Tensor:
    """Counts the values that would decide the answer."""
    x, y, is_any = operand(node, 0), result(node), node.op == "REDUCE_ANY"
    weights = constant(is_any, FLOAT32), constant(not is_any, FLOAT32)
    reals = draft.add("SELECT_V2", [x, *weights], Tensor(x.shape, FLOAT32))
    count = draft.add("SUM", [reals, node.inputs[1]], Tensor(y.shape, FLOAT32), **node.options)
    return draft.add("NOT_EQUAL" if is_any else "EQUAL", [count, constant(0, FLOAT32)], y.like())


@cure("REDUCE_MIN", "a REDUCE_MAX between two NEG")
def least_as_negated_most(draft: Draft, node: Node) -> Tensor | None:
    x, y = operand(node, 0), result(node)
    if x.dtype != FLOAT32:
        return None
    inputs = [draft.add("NEG", [x], x.like()), node.inputs[1]]
    return draft.add("NEG", [draft.add("REDUCE_MAX", inputs, y.like(), **node.options)], y.like())


@cure("ONE_HOT", "an EQUAL and a SELECT_V2")
def one_hot(draft: Draft, node: Node) -> Tensor:
    indices, y = operand(node, 0), result(node)
    axis = node.options.get("axis", 0) % y.rank
    classes = np.arange(y.shape[axis]).reshape(with_length((1,) * y.rank, axis, -1))
    operands = (
        draft.reshape(indices, with_length(y.shape, axis, 1)),
        constant(classes, indices.dtype),
    )
    is_hot = draft.add("EQUAL", operands, Tensor(y.shape, BOOL))
    return draft.add("SELECT_V2", [is_hot, *node.inputs[2:]], y.like())


@cure("SELECT", "a SELECT_V2")
def select_v2(draft: Draft, node: Node) -> Tensor:
    condition, y = operand(node, 0), result(node)
    if condition.rank == 1 and y.rank > 1:  # it picks whole rows
        condition = draft.reshape(condition, (*condition.shape, *(1,) * (y.rank - 1)))
    return draft.add("SELECT_V2", [condition, *node.inputs[1:]], y.like())


@cure("SELECT_V2", "integer arithmetic")
def select_integers(draft: Draft, node: Node) -> Tensor | None:
    condition, chosen, other = (operand(node, index) for index in range(3))
    if chosen.dtype != INT32:
        return None
    gap = draft.pairwise("ADD", chosen, draft.pairwise("MUL", other, -1))
    return draft.pairwise("ADD", other, draft.pairwise("MUL", gap, draft.cast(condition, INT32)))


@cure("SUB", "a MUL and an ADD")
def negated_sum(draft: Draft, node: Node) -> Tensor | None:
    if result(node).dtype != INT32 or activation_of(node):
        return None
    return draft.pairwise("ADD", operand(node, 0), draft.pairwise("MUL", operand(node, 1), -1))


@cure("NEG", "a MUL")
def negated(draft: Draft, node: Node) -> Tensor | None:
    return draft.pairwise("MUL", operand(node, 0), -1) if result(node).dtype == INT32 else None


@cure("SIGN", "two comparisons")
def sign(draft: Draft, node: Node) -> Tensor | None:
    x = operand(node, 0)
    tests = (
        draft.add(op, [x, constant(0, x.dtype)], Tensor(x.shape, BOOL))
        for op in ("GREATER", "LESS")
    )
    return draft.pairwise("SUB", *(draft.cast(test, x.dtype) for test in tests))


@cure("CAST", "a comparison with zero")
def cast_to_bool(draft: Draft, node: Node) -> Tensor | None:
    x, y = operand(node, 0), result(node)
    if y.dtype != BOOL or x.dtype == BOOL:
        return None
    reals = x if x.dtype == FLOAT32 else draft.cast(x, FLOAT32)
    return draft.add("NOT_EQUAL", [reals, constant(0, FLOAT32)], y.like())


@cure("CAST", "a SELECT_V2")
def cast_from_bool(draft: Draft, node: Node) -> Tensor | None:
    x, y = operand(node, 0), result(node)
    if x.dtype != BOOL or y.dtype == BOOL:
        return None
    reals = draft.add(
        "SELECT_V2", [x, constant(1, FLOAT32), constant(0, FLOAT32)], Tensor(x.shape, FLOAT32)
    )
    return reals if y.dtype == FLOAT32 else draft.cast(reals, y.dtype)


@cure("GELU", "a polynomial and a LOGISTIC", is_exact=False)
def gelu(draft: Draft, node: Node) -> Tensor | None:
    x = operand(node, 0)
    if x.dtype != FLOAT32:
        return None
    near = draft.clamp(x, -_GELU_REACH, _GELU_REACH)
    square = draft.pairwise("MUL", near, near)
    first, *middle, last = _GELU_TERMS[bool(node.options.get("approximate"))]
    total = draft.pairwise("MUL", square, last)
    for term in reversed(middle):
        total = draft.pairwise("MUL", draft.pairwise("ADD", total, term), square)
    odd = draft.pairwise("MUL", draft.pairwise("ADD", total, first), near)
    return draft.pairwise("MUL", x, draft.add("LOGISTIC", [odd], x.like()))


@cure("POW", "products, or an EXP of a LOG", is_exact=False)
def power(draft: Draft, node: Node) -> Tensor | None:
    x, exponent = operand(node, 0), operand(node, 1)
    if x.dtype != FLOAT32 or exponent.data is None or exponent.size != 1:
        return None
    count = exponent.data.item()
    if count != round(count):  # then a negative base has no power either way
        return draft.add(
            "EXP", [draft.pairwise("MUL", draft.add("LOG", [x], x.like()), count)], x.like()
        )
    if not 1 <= count <= _MOST_FACTORS:
        return None
    product = x
    for _ in range(round(count) - 1):
        product = draft.pairwise("MUL", product, x)
    return product
