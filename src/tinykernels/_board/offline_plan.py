"""Judges the memory plan in a file's metadata, which TFLM follows without looking."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator

from .._engine.errors import ModelError
from .._engine.graph import Network, Node, Tensor
from .._engine.limits import MAX_PLACEMENT_PROBES
from .arena import Arena, ArenaBuffer
from .arena.head import OFFLINE_PLAN, offline_plan, tensor_bytes
from .arena.structs import ALIGNMENT
from .board import Board
from .builds import generic
from .loop_order import least_lead, views
from .problems import Problem, with_short_names

ADAPTED_FOR = "tinykernels.adapted_for"  # the metadata that names the board of a plan of ours
_MOST_PROBLEMS = 20
_REMEDY = f"Plan it again for this board, or remove the metadata {OFFLINE_PLAN}"


def misfit_of_plan(network: Network) -> Problem | None:
    """Returns the problem if TFLM refuses the plan."""
    if offline_plan(network) is not None:
        return None
    message = "TFLM refuses it: the memory plan in its metadata is for other tensors"
    remedy = f"Plan it again after the last edit, or remove the metadata {OFFLINE_PLAN}"
    return Problem("error", None, None, None, message, remedy)


def faults_of_plan(network: Network, arena: Arena, board: Board) -> list[Problem]:
    """Returns the first few places where following the plan gives wrong values."""
    if not arena.has_offline_plan:
        return []
    plan = _FollowedPlan(network, arena, board)
    return list(
        itertools.islice(itertools.chain(plan.misaligned(), plan.clashes()), _MOST_PROBLEMS)
    )


def _end(buffer: ArenaBuffer) -> int:
    # A tensor does not use the bytes that round its size up.
    return buffer.offset + (tensor_bytes(buffer.tensor) if buffer.tensor else buffer.size)


def _name(buffer: ArenaBuffer) -> str:
    return str(buffer.tensor) if buffer.tensor else "a scratch buffer"


class _FollowedPlan:
    def __init__(self, network: Network, arena: Arena, board: Board) -> None:
        self._network, self._moments, self._board = network, arena.moments, board
        self._probes_left = MAX_PLACEMENT_PROBES
        # State must also last from one call to the next. Nothing uses what ends at moment 0.
        end = len(arena.moments)
        self._buffers = [
            buffer._replace(first=0, last=end)
            if buffer.tensor and buffer.tensor.is_variable
            else buffer
            for buffer in arena.buffers
            if buffer.last
        ]
        offsets = {buffer.tensor: buffer.offset for buffer in self._buffers}
        self._wholes: dict[Tensor, list[Tensor]] = defaultdict(list)
        for node in network.all_nodes():
            for part, whole, start in views(node):
                is_placed = whole in offsets and offsets.get(part) == offsets[whole] + start
                if is_placed and not (part.is_variable or whole.is_variable):
                    self._wholes[part].append(whole)
                    self._wholes[whole] += [part] * (part.nbytes == whole.nbytes)
        self._holders = functools.cache(self._find_holders)

    def misaligned(self) -> Iterator[Problem]:
        if self._board.structs.pointer == 8:
            return
        for buffer in self._buffers:
            if buffer.tensor is not None:
                unit = ALIGNMENT if self._board.vectors == "S3" else buffer.tensor.itemsize
                if buffer.offset % unit:
                    cause = f"puts {buffer.tensor} at {buffer.offset}, no multiple of {unit}"
                    yield self._problem(buffer.first, cause)

    def clashes(self) -> Iterator[Problem]:
        alive: list[ArenaBuffer] = []
        for new in sorted(self._buffers, key=lambda buffer: buffer.first):
            self._spend(len(alive))
            alive = [old for old in alive if old.last >= new.first]
            end = _end(new)
            for old in alive:
                if old.offset < end and new.offset < _end(old) and not self._is_safe(old, new):
                    yield self._clash(old, new)
                    break
            alive.append(new)

    def _is_safe(self, old: ArenaBuffer, new: ArenaBuffer, board: Board | None = None) -> bool:
        if old.tensor is None or new.tensor is None:
            return False
        if not self._holders(old.tensor).isdisjoint(self._holders(new.tensor)):
            return True
        node = self._node_at(new.first)
        if node is None or old.last != new.first or self._is_result(old):
            return False
        if old.tensor not in node.inputs or new.tensor not in node.outputs:
            return False
        lead = least_lead(node, old.tensor, board or self._board)
        return lead is not None and old.offset - new.offset >= lead

    def _is_result(self, buffer: ArenaBuffer) -> bool:
        # A graph's outputs are read after its last node, though their lives end with it.
        return buffer.tensor in self._network.graphs[self._moments[buffer.last].subgraph].outputs

    def _find_holders(self, tensor: Tensor) -> set[Tensor]:
        """Returns the tensors that hold this one's very bytes, at the same place."""
        found, waiting = {tensor}, [tensor]
        while waiting:
            wholes = self._wholes.get(waiting.pop(), [])
            self._spend(len(wholes))
            waiting += [whole for whole in wholes if whole not in found]
            found.update(wholes)
        return found

    def _spend(self, probes: int) -> None:
        self._probes_left -= probes
        if self._probes_left < 0:
            raise ModelError(
                f"judging its memory plan is past the limit of {MAX_PLACEMENT_PROBES:,} probes"
            )

    def _node_at(self, moment: int) -> Node | None:
        subgraph, index, _ = self._moments[moment]
        return None if index is None else self._network.graphs[subgraph].nodes[index]

    def _clash(self, old: ArenaBuffer, new: ArenaBuffer) -> Problem:
        cause = f"lets {_name(new)} overlap {_name(old)}, which is still needed"
        if self._is_safe(old, new, generic.BOARD):
            library = self._board.library
            cause += f". That is safe with the reference kernel, but may not be with {library}"
        return self._problem(new.first, cause)

    def _problem(self, moment: int, cause: str) -> Problem:
        message = (
            f"TFLM computes nonsense: the memory plan in its metadata {with_short_names(cause)}"
        )
        remedy, planned_for = _REMEDY, self._network.metadata.get(ADAPTED_FOR)
        if planned_for and planned_for != self._board.name.encode():
            remedy = f"It was adapted for {planned_for[:40].decode(errors='replace')!r}. {remedy}"
        return Problem("error", *self._moments[moment], message, remedy)
