"""The op resolver that firmware needs for a model."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .._engine.graph import INT8, Network, Node
from .board import Board
from .geometry import result
from .op_facts import facts_for


class Registration(NamedTuple):
    op: str
    is_custom: bool
    kernel: str  # the op, or its smaller kernel that takes only int8

    @property
    def call(self) -> str | None:
        """Returns the C++ that adds it to a resolver, or None if TFLM lacks the op."""
        if not (method := resolver_method(self.op, self.is_custom)):
            return None
        return (
            f"{method}()"
            if self.kernel == self.op
            else f"{method}(tflite::Register_{self.kernel}())"
        )


def resolver_method(op: str, is_custom: bool) -> str | None:
    method = facts_for(op, is_custom).method
    return f"Add{method}" if method else None


def registrations(network: Network, board: Board) -> list[Registration]:
    """Returns one for each op, with the board's int8-only kernel where that serves every node."""
    nodes = defaultdict(list)
    for node in network.all_nodes():
        nodes[node.op, node.is_custom].append(node)
    linked = {
        name for users in board.measurements.get("kernel_bytes", ()) for name in users.split()
    }
    found = []
    for (op, is_custom), users in sorted(nodes.items()):
        serves = f"{op}_INT8" in linked and all(map(_is_int8, users))
        found.append(Registration(op, is_custom, f"{op}_INT8" if serves else op))
    return found


def _is_int8(node: Node) -> bool:
    # An int8 softmax can give int16, and int4 weights need the general kernel.
    is_plain = not any(tensor and tensor.special_type for tensor in node.inputs)
    return result(node).dtype == INT8 and is_plain


def resolver_lines(network: Network, board: Board) -> list[str]:
    wanted = registrations(network, board)
    lines = [f"tflite::MicroMutableOpResolver<{len(wanted)}> resolver;"]
    for each in wanted:
        if each.call:
            lines.append(f"resolver.{each.call};")
        else:
            is_own = each.is_custom and not each.op.startswith(("Flex", "edgetpu"))
            advice = "register your own with AddCustom" if is_own else "convert without it"
            lines.append(f"// TFLM has no kernel for {each.op!a}: {advice}.")
    return lines
