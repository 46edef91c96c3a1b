"""Limits on what a model or an input may ask for. docs/robustness.md explains them."""

import sys
from typing import NamedTuple

MAX_RANK = 8  # equals TK_MAX_RANK
MAX_MEMORY_BYTES = 1 << 30  # of one tensor too, so that C can index it with int32
MAX_NODES = 1 << 16  # a subgraph counts once for each node that calls it
MAX_TENSOR_USES = 8 * MAX_NODES  # in the lists of graphs and nodes, counted likewise
MAX_SUBGRAPH_DEPTH = 16
MAX_LOOP_ITERATIONS = 1_000_000  # all WHILE loops of one call together
STATE_COPIES = 4  # logical and packed as at the start, live, and saved to undo a failed run
MAX_PLACEMENT_PROBES = 1 << 24  # of the search for gaps in a board's arena

MAX_SHARED_ENTRIES = 32  # networks and programs that outlive their models, for the next load
MAX_SHARED_BYTES = 1 << 26  # of those together
MAX_CACHED_SHAPES = 16  # for which a resized interpreter keeps its programs
MAX_CACHED_BYTES = 1 << 28  # of those together, though the last two are always kept

MAX_IMAGE_PIXELS = 80_000_000  # just under where Pillow starts to warn
MAX_LINE_CHARACTERS = 1 << 24  # of a table
MAX_COLUMNS = 1 << 20  # of a table: a flattened colour image of 512 by 512 fits
MAX_HELD_BYTES = 1 << 30  # of arrays and images that cannot be read a block at a time
MAX_LOG_BYTES = 1 << 28  # of a dump that is text
MAX_CLASSES = 1 << 12  # of a confusion matrix


class Limits(NamedTuple):
    """The totals of one program. Work counts multiply-adds, comparisons and bytes touched."""

    memory_bytes: int = MAX_MEMORY_BYTES  # all that loading and a call allocate, but for the file
    state_bytes: int = MAX_MEMORY_BYTES // STATE_COPIES
    call_work: int = 1 << 36
    uninterrupted_work: int = 1 << 33  # of a step that cannot be cut, and so is deaf to Ctrl-C


# The arrays and windows that a caller passes to a public kernel are no stranger's to choose.
CALLERS_OWN = {"memory_bytes": sys.maxsize, "call_work": 1 << 63, "uninterrupted_work": 1 << 63}
