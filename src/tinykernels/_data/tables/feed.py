"""How a table becomes a model's steps, and which of its columns hold samples."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from ..._engine.graph import Array, Tensor
from ..._engine.runtime.windows import fills_in_order, is_planar
from ..arrays.reader import Block
from ..notes import caution, tell
from ..reading import Reading
from ..samples import Channels, LogWatcher, caution_about_hop, in_step, long_axes, slid, watched
from ..spelling import given, named
from ..values import stored
from .headings import has_swapped_axes, names_no_measurement
from .numerals import is_number
from .reader import Table

_MOST_CLOCKS = 16  # columns to look at, beside the last
_CLOCKS = re.compile(
    r"(?i)(t|ts|ms|us|n|no|nr|id|idx|index|sample|samples|frame|row|unnamed: 0|date|epoch|"
    r"(milli|micro|nano)s?(econds?)?|secs?|seconds?|zeit\w*|ticks?)\b|t_\w+|.*(time|elapsed)"
)


class SampleLog(NamedTuple):
    """A table, with the columns that hold samples and those that were set aside."""

    table: Table
    columns: list[int]
    others: list[int]
    length: int  # the rows in a step
    hop: int


def open_log(
    text: IO[str], ports: Sequence[Tensor], reading: Reading, no_inputs: Sequence[str]
) -> SampleLog:
    size = sum(port.size for port in ports)
    usual_width = (long_axes(ports[0].shape) or [size])[-1] + len(no_inputs)
    table = Table(text, reading.decimal, usual_width)
    chosen, others = (
        [k for key in keys for k in table.find(key)] for keys in (reading.columns, no_inputs)
    )
    if both := set(chosen) & set(others):
        raise ValueError(f"column {table.title(min(both))} cannot be an input and the truth")
    rest = [column for column in table.columns if column not in others]
    columns = chosen or _all_columns(table, rest, ports)
    if not _fits(len(columns), ports, len(rest) == 1):
        raise ValueError(f"{named('columns')} names {len(columns)}, but {_rows_wanted(ports)}")
    if any(table.names) or chosen or others:
        more = f" and {len(columns) - 8} more" if columns[8:] else ""
        tell(f"the columns used are {', '.join(map(table.title, columns[:8]))}{more}")
    if not chosen and has_swapped_axes([table.names[column] for column in columns]):
        caution(f"its axes are not in the order x, y, z; {named('columns')} sets the model's order")
    if reading.hop and len(columns) == size:
        caution_about_hop()
    length = size // len(columns)
    return SampleLog(table, columns, others, length, (reading.hop or length) if length > 1 else 1)


def table_steps(
    log: SampleLog, ports: Sequence[Tensor], reading: Reading, watch: LogWatcher | None
) -> Iterator[Block]:
    table, columns, _, length, hop = log
    names = [table.names[column] or table.key(column) for column in columns]
    rows = watched(table.numbers(columns), Channels(names, length, hop), watch)
    if reading.normalize:
        whole = [ports[0].shape] if len(columns) == ports[0].size else []
        rows = reading.normalize.applied(rows, [(len(columns),), *whole])
    if len(ports) > 1:
        return _shared_out(rows, ports)
    (port,) = ports
    steps = slid(stored(rows, port), length, hop, (length, len(columns)))
    if is_planar(len(columns), port.shape):
        tell("each column fills one row of the input, whose channels come first")
        steps = (block.swapaxes(1, 2) for block in steps)
    return ((block.reshape(-1, *port.shape),) for block in steps)


def _shared_out(rows: Iterator[Array], ports: Sequence[Tensor]) -> Iterator[Block]:
    # Each row holds every input in turn.

    def share(blocks: Iterator[Array], port: Tensor, end: int) -> Iterator[Array]:
        parts = (b[:, end - port.size : end].reshape(len(b), *port.shape) for b in blocks)
        return stored(parts, port)

    ends = itertools.accumulate(port.size for port in ports)
    return in_step(*map(zip, map(share, itertools.tee(rows, len(ports)), ports, ends)))


def _fits(width: int, ports: Sequence[Tensor], is_list: bool = False) -> bool:
    if len(ports) > 1 or not width or not ports[0].size:
        return width == sum(port.size for port in ports) > 0
    return is_list or fills_in_order(width, ports[0].shape) or is_planar(width, ports[0].shape)


def _rows_wanted(ports: Sequence[Tensor]) -> str:
    axes, size = long_axes(ports[0].shape), sum(port.size for port in ports)
    width = axes[-1] if len(ports) == 1 and axes else size
    return f"the model takes rows of {width}, for {', '.join(map(str, ports))}"


def _all_columns(table: Table, columns: list[int], ports: Sequence[Tensor]) -> list[int]:
    # None is left out unasked, and none that counts time is taken for a sample.
    fits = _fits(len(columns), ports, len(columns) == 1)
    others = sorted(set(columns) - set(table.numeric))
    words = [k for k in others if not any(map(is_number, table.cells(k)))]
    clocks = [
        k
        for k in (*columns[:_MOST_CLOCKS], *columns[_MOST_CLOCKS:][-1:])
        if len(columns) > 1 and _is_clock(table, k, fits)
    ]
    remarks = [k for k in columns if table.names[k] and names_no_measurement(table.names[k])]
    rest = sorted(set(columns) - {*words, *clocks, *remarks})
    # In a row that is a whole step, a rising column is as likely to be a feature.
    could_go_without = clocks and len(columns) != ports[0].size and _fits(len(rest), ports)
    if fits and not (words or remarks or could_go_without):
        for column in clocks:
            caution(f"column {table.title(column)} looks like a timestamp, but is used as a value")
        return columns

    causes = [f"column {table.title(k)} looks like a timestamp" for k in clocks]
    causes += [f"column {table.title(k)} holds no numbers" for k in words[:3] if k not in clocks]
    causes += [
        f"column {table.title(k)} is no measurement, by its heading"
        for k in remarks[:8]
        if k not in (*clocks, *words)
    ]
    if not fits:
        causes.insert(0, f"it has {len(columns)} columns, but {_rows_wanted(ports)}")
    if _fits(len(rest), ports):
        causes.append(f"pass {given('columns', _keys(table, rest))}")
    elif len(columns) > 1:
        causes.append(f"{named('columns')} picks some of {table.listing()}")
    raise ValueError("; ".join(causes))


def _keys(table: Table, columns: Sequence[int]) -> str:
    first, last = table.columns.index(columns[0]), table.columns.index(columns[-1])
    if len(columns) == last - first + 1 > 12:
        return f"{first}-{last}"
    return ",".join(map(table.key, columns[:64])) + (",..." if columns[64:] else "")


def _is_clock(table: Table, column: int, fits: bool) -> bool:
    """Tells whether a column counts time: by its heading, by its dates, or by rising alone."""
    cells, name = table.cells(column), table.names[column]
    if re.match(r"\d+[-/.]\d+[-/.]\d+|\d+:\d\d", cells[0]):
        return True
    if name:
        is_plain = not fits and "time" in name.lower()
        return is_plain or (bool(_CLOCKS.match(name)) and _never_falls(cells))
    others = (table.cells(k) for k in table.columns[:8] if k != column)
    is_alone = len(set(cells)) == len(cells) > 3 and not any(map(_never_falls, others))
    return column == table.columns[0] and is_alone and _never_falls(cells)


def _never_falls(cells: Sequence[str]) -> bool:
    try:
        values = np.array([cell.replace(",", ".") for cell in cells], float)
    except ValueError:
        return False
    return bool((values[1:] >= values[:-1]).all() and (len(values) < 2 or values[-1] > values[0]))
