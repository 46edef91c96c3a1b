"""A variable as a delay line, and what its readers see as windows on streams.

As in tract's pulsing (pulse/src/fact.rs), a value is a stretch of a stream that grows by a pulse
with each row, at some delay. Here each element has a lane, its place in the pulse, and a delay of
its own, so that the time axis may be any, may be merged with others, or may run backwards.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...graph import Array
from ...program.maps import Chain, joined
from ...program.memory import Kind
from .gathering import Grid, grids_of, is_consecutive
from .tracing import ElementTracer, Irregular, Trace


class Stream:
    """Some lanes of the source in some order, row after row, as `chain` makes them."""

    def __init__(self, chain: Chain, lanes: Array, grids: list[Grid]) -> None:
        self.chain, self.lanes = chain, lanes
        self.grids = grids  # that gather a pulse from the source
        self.depth = 0  # the elements of earlier rows that are kept
        self.undo: Chain | None = None  # gives the variable's own values, if anything does


class View(NamedTuple):
    """Elements of a stream, counted from the start of the current pulse."""

    stream: Stream
    grids: list[Grid]


class DelayLine:
    """Element `i` of the variable is what `lanes[i]` of the source was `delays[i]` rows ago."""

    def __init__(self, tracer: ElementTracer) -> None:
        numbers, chains = tracer.result
        self._variable, self._size = tracer.variable, tracer.size
        newest = int(numbers.max())
        if numbers.min() < 0 or newest < self._size:
            raise Irregular
        self.source = source = next(
            buffer
            for buffer, base in tracer.bases.items()
            if newest < base + buffer.nbytes // buffer.item_bytes
        )
        # Lanes count from the start of the source's own history, if it has one.
        self._first_lane = source.history_bytes // source.item_bytes
        self._base = tracer.bases[source] - self._first_lane
        self._lane_count = self._first_lane + source.nbytes // source.item_bytes
        self.lanes, self.delays = self._followed(numbers)

        # An element enters through one chain, and goes through the other with every row. A round
        # trip through int8, as converters write around a float variable, matters only once.
        self.entry, self.cycle = chains[source], chains.get(self._variable, ())
        if any(joined(chain, self.cycle) != chain for chain in (self.entry, self.cycle)):
            if self.delays.max() > 1:
                raise Irregular
            self.cycle = ()
        self.streams: dict[tuple[Chain, bytes], Stream] = {}

    def _followed(self, numbers: Array) -> tuple[Array, Array]:
        """Follows all elements back to where they entered, doubling the distance each time."""
        is_old = numbers < self._size
        if np.bincount(numbers[is_old], minlength=1).max() > 1:
            raise Irregular  # a restored state could tell the copies apart
        entered = numbers[~is_old] - self._base
        if entered.min() < 0 or np.bincount(entered).max() > 1:
            raise Irregular
        earlier, delays = np.where(is_old, numbers, np.arange(self._size)), is_old.astype(np.intp)
        for _ in range(self._size.bit_length() + 1):
            further = delays[earlier]
            if not further.any():
                return numbers[earlier] - self._base, delays + 1
            delays += further
            earlier = earlier[earlier]
        raise Irregular  # some never leave

    def view_of(self, trace: Trace) -> View | None:
        """Returns where a stream has the same elements, which it keeps from now on."""
        numbers, chains = trace
        chain = chains.get(self._variable)
        if chain is None or not len(numbers) or joined(self.cycle, chain) != chain:
            return None
        is_old = numbers < self._size
        entered = numbers[~is_old] - self._base
        if numbers.min() < 0 or len(entered) == len(numbers):
            return None
        if len(entered) and not (
            chains.get(self.source) == joined(self.entry, chain)
            and 0 <= entered.min() <= entered.max() < self._lane_count
        ):
            return None
        lanes = np.where(is_old, self.lanes.take(numbers, mode="clip"), numbers - self._base)
        delays = self.delays.take(numbers, mode="clip") * is_old
        pulse, places = self._best_pulse(lanes, delays)
        grids, depth = grids_of(places), -int(places.min())
        stream = self._stream(chain, pulse, depth) if grids else None
        return View(stream, grids) if stream and grids else None

    def _best_pulse(self, lanes: Array, delays: Array) -> tuple[Array, Array]:
        """Returns a pulse in whose stream these elements are a window, if one is; and their
        places.
        """
        if self.source.kind is Kind.ROWS:
            places = lanes - delays * self._lane_count
            if is_consecutive(places) and self._is_modest(-places[0], self._lane_count):
                return np.arange(self._lane_count), places
        pulse = np.flatnonzero(np.bincount(lanes))
        ranks = np.arange(len(lanes)) + delays * len(pulse)
        ranks -= ranks.min()
        if ranks.max() < len(pulse):
            ordered = pulse.copy()
            ordered[ranks] = lanes
            if (ordered[ranks] == lanes).all() and grids_of(ordered):
                return ordered, ranks - delays * len(pulse)
        return pulse, pulse.searchsorted(lanes) - delays * len(pulse)

    def _is_modest(self, depth: int, pulse: int) -> bool:
        """Lanes of unequal delays leave gaps in a stream."""
        return depth <= 2 * self._size + pulse

    def _stream(self, chain: Chain, lanes: Array, depth: int) -> Stream | None:
        if not self._is_modest(depth, len(lanes)):
            return None
        key = chain, lanes.tobytes()
        if key not in self.streams:
            if (grids := grids_of(lanes - self._first_lane)) is None:
                return None
            self.streams[key] = Stream(chain, lanes, grids)
        stream = self.streams[key]
        stream.depth = max(stream.depth, depth)
        return stream

    def keep_everything(self) -> None:
        """Lengthens streams, or adds one, until the whole variable can be read back from them."""
        is_missing = np.ones(self._size, bool)
        for stream in self.streams.values():
            is_there, places = self.places_in(stream)
            if self.cycle[: len(stream.chain)] != stream.chain or not is_missing[is_there].any():
                continue
            if self._stream(stream.chain, stream.lanes, -int(places.min())):
                stream.undo = self.cycle[len(stream.chain) :]
                is_missing[is_there] = False
        if is_missing.any():
            lanes = np.flatnonzero(np.bincount(self.lanes[is_missing]))
            places = self.places_in(Stream((), lanes, []))[1]
            if (rest := self._stream(self.cycle, lanes, -int(places.min()))) is None:
                raise Irregular
            rest.undo = ()

    def places_in(self, stream: Stream) -> tuple[Array, Array]:
        """Returns the variable's elements that have their lanes in a stream, and their places
        there.
        """
        ranks = np.full(self._lane_count, -1)
        ranks[stream.lanes] = np.arange(len(stream.lanes))
        ranks = ranks[self.lanes]
        elements = np.flatnonzero(ranks >= 0)
        return elements, (ranks - self.delays * len(stream.lanes))[elements]
