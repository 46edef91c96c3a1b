"""Whether a model's state carries over from one step of a file to the next."""

from __future__ import annotations

from .._data.notes import caution, tell
from .._data.sources import InputStream
from .._data.spelling import given, named
from .._engine.graph import Network, Node
from .._engine.ops import has_state, traits_of
from .unwritten import call_periods


class StateRule:
    """`reset` is the user's word. Without it, only samples that are known to be apart are reset."""

    def __init__(
        self, network: Network, reset: bool | None = None, are_apart: bool = False
    ) -> None:
        graph = network.graphs[0]
        if reset and (period := call_periods(network)[-1]) > 1:
            raise ValueError(f"{named('reset')}: the model needs {period} steps for each answer")
        self._has_state = has_state(graph, in_sequences=True)
        self._is_stream = has_state(graph) or any(map(_takes_one_frame, graph.nodes))
        self._is_chosen = reset is not None
        wanted = are_apart and not self._is_stream if reset is None else bool(reset)
        self.may_reset = self._has_state and wanted

    def resets(self, stream: InputStream) -> bool:
        """The stream must have begun, since only then is it known to be a recording."""
        return self.may_reset and (self._is_chosen or not stream.is_timed)

    def explain(self, stream: InputStream) -> None:
        """Says what happens, for a file of several steps."""
        if self.resets(stream):
            tell("each of its steps starts from fresh state")
        elif self._has_state and not (self._is_chosen or stream.is_timed):
            (tell if self._is_stream else caution)(
                "the model's state carries over from each of its steps to the next; "
                f"if they are separate samples, pass {given('reset', True)}"
            )


def _takes_one_frame(node: Node) -> bool:
    # An LSTM whose sequence has a single frame can only learn of time through its state.
    if not traits_of(node).takes_sequences:
        return False
    return node.input_shape(0)[0 if node.options.get("time_major") else 1] == 1
