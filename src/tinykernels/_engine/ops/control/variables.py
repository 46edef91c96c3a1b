"""Resource variables, and CALL_ONCE, which initializes them."""

from __future__ import annotations

import math

import numpy as np

from ...graph import BOOL, INT32, OPAQUE, Tensor
from ...lowering import Bounded, Label, Op, Traits, Value, builtin
from ._resources import find_resources, state_key


@builtin("VAR_HANDLE", traits=Traits(memory=lambda node: math.inf))
def var_handle(op: Op) -> None:
    op.check_counts(0)
    handle = op.declared()
    op.check_type(handle, OPAQUE, INT32)
    variable = op.analysis(find_resources).handles[handle]
    value = op.temporary(handle.shape, handle.dtype)
    if handle.dtype == INT32:  # as TFLM allows: then the handle is its variable's number
        op.reserve(handle.nbytes)
        value = Value.constant(np.broadcast_to(INT32.type(variable), handle.shape))
    value.resource = variable
    op.results[0] = value


@builtin("READ_VARIABLE", traits=Traits(accesses_variable=True))
def read_variable(op: Op) -> None:
    op.check_counts(1)
    declared = op.declared()
    op.copy(_variable(op, declared), op.output(0, declared.shape))


@builtin("ASSIGN_VARIABLE", traits=Traits(accesses_variable=True))
def assign_variable(op: Op) -> None:
    op.check_counts(2, outputs=0)
    value = op.input(1)
    op.copy(value, _variable(op, value))


@builtin("CALL_ONCE", traits=Traits(subgraphs=("init_subgraph_index",)))
def call_once(op: Op) -> None:
    op.check_counts(0, outputs=0)
    if op.analysis(find_resources).done_at_load is op.node:
        return
    is_pending, end = op.state(np.array(1, np.uint8), Bounded(0, 1)), Label()
    op.jump(end, unless=is_pending.view((), BOOL))
    op.call(op.option("init_subgraph_index"), [])
    op.copy(None, is_pending)
    op.label(end)


def _variable(op: Op, accessed_as: Tensor) -> Value:
    handle = op.input(0, OPAQUE, INT32)
    if handle.resource is None:
        op.fail(f"{handle} does not come from a VAR_HANDLE")
    initial = op.analysis(find_resources).initial_bytes(handle.resource, accessed_as)
    variable = op.shared_state(state_key(handle.resource), initial)
    variable.home.item_bytes = accessed_as.dtype.itemsize
    return variable
