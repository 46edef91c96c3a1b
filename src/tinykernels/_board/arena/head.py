"""The buffers in the head. Follows tensorflow/lite/micro/micro_allocation_info.cc."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._engine.graph import Network, Tensor
from .lifetimes import Lifetimes
from .placement import Demand, place
from .requests import Requests
from .structs import aligned

OFFLINE_PLAN = "OfflineMemoryAllocation"
_PLAN_HEADER_WORDS = 3  # a version, a subgraph and the number of offsets
_ITEM_BYTES = {"resource": 4, "bfloat16": 2}  # of the types that NumPy lacks


class ArenaBuffer(NamedTuple):
    """A tensor's place, or that of a kernel's scratch."""

    tensor: Tensor | None
    offset: int
    size: int
    first: int  # the moments at which it is alive, both included
    last: int


def tensor_bytes(tensor: Tensor) -> int:
    return tensor.size * _ITEM_BYTES.get(tensor.type_name, tensor.dtype.itemsize)


def offline_plan(network: Network) -> dict[Tensor, int] | None:
    """Returns the offsets that the file prescribes.

    None if they are not for this network's tensors.
    """
    if (plan := network.metadata.get(OFFLINE_PLAN)) is None:
        return {}
    tensors = [tensor for graph in network.graphs for tensor in graph.tensors]
    words = np.frombuffer(plan, "<i4", len(plan) // 4).tolist()
    offsets = words[_PLAN_HEADER_WORDS:]
    if len(offsets) < len(tensors) or words[2:_PLAN_HEADER_WORDS] != [len(tensors)]:
        return None
    return {tensor: offset for tensor, offset in zip(tensors, offsets, strict=False) if offset >= 0}


def plan_head(
    network: Network, requests: Sequence[Requests], lifetimes: Lifetimes, fixed: dict[Tensor, int]
) -> list[ArenaBuffer]:
    handles = {ask.output for ask in requests if ask.node.op == "VAR_HANDLE"}  # in kernel data

    def is_planned(tensor: Tensor) -> bool:
        if tensor.is_variable:
            return tensor in fixed
        has_buffer = tensor.data is not None or tensor.storage == "sparse"
        is_constant = has_buffer and tensor.storage != "offset"  # TFLM does not find those
        return not is_constant and tensor.size > 0 and tensor not in handles

    tensors = [tensor for graph in network.graphs for tensor in graph.tensors if is_planned(tensor)]
    demands = [Demand(aligned(tensor_bytes(t)), *lifetimes.of(t), fixed.get(t)) for t in tensors]
    scratch = [
        Demand(aligned(size), *lifetimes.of(ask.node)) for ask in requests for size in ask.scratch
    ]
    owners, demands = [*tensors, *[None] * len(scratch)], demands + scratch
    return [
        ArenaBuffer(owner, offset, demand.size, demand.first, demand.last)
        for owner, offset, demand in zip(owners, place(demands), demands, strict=True)
    ]
