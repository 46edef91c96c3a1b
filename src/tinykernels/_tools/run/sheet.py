"""Outputs as a CSV file for a spreadsheet, with a row for each step of each input."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import IO

from ..._data.outputs import Spool
from ..._data.text import printable
from ..._data.values import is_quantized
from ..._engine.graph import FLOAT32, Graph, Tensor
from ..answers.heads import Head
from ..answers.scores import real_values
from .batch import FileRecord

# In many locales a spreadsheet starts a new cell at a semicolon too.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*+[-+=@])""")


class Sheet:
    def __init__(
        self, file: IO[str], graph: Graph, head: Head, labels: Sequence[str] | None
    ) -> None:
        self._writer, self._ports = csv.writer(file), graph.outputs
        names = [
            [f"output_{k}[{i}]" for i in range(port.size)] for k, port in enumerate(self._ports)
        ]
        if labels and not head.is_index:
            cells = [f"[{cell}]" for cell in range(head.cells)] if head.cells > 1 else [""]
            names[head.position] = [_as_text(label + cell) for cell in cells for label in labels]
        self._writer.writerow(["file", "step", "time", *itertools.chain(*names)])

    def add(self, result: FileRecord) -> None:
        name = _as_text(result.file.name)
        outputs = map(_cells, result.outputs.values(), self._ports)
        for step, cells in enumerate(zip(*outputs, strict=True)):
            self._writer.writerow([name, step, result.time_of(step), *itertools.chain(*cells)])


def _cells(spool: Spool, port: Tensor) -> Iterator[list[str]]:
    """Floats get the fewest digits that give their bits back."""
    for block in spool.blocks():
        values = real_values(block, port).astype(FLOAT32) if is_quantized(port) else block
        for row in values.reshape(len(block), port.size):
            yield list(map(str, row))


def _as_text(name: str) -> str:
    # An apostrophe keeps a spreadsheet from running it as a formula.
    return _FORMULA.sub(r"\1'", printable(name))
