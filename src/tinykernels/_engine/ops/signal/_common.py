"""What the signal ops share."""

from __future__ import annotations

from ...graph import SIGNAL_TYPE_CODES, DType, Node
from ...limits import MAX_RANK
from ...lowering import Op, Value

MAX_LANES = 16  # the most frames that a tuned kernel works on at once, one in each lane
MAX_SIZE_IN_LANES = 1 << 16  # longer frames would need too much memory for all the lanes


def vector(op: Op, index: int, dtype: DType) -> Value:
    value = op.input(index, dtype)
    op.check_rank(value, 1)
    return value


def typed_frames(op: Op, least_rank: int, *dtypes: DType) -> Value:
    """Returns the only input of an op whose option T repeats that input's type."""
    op.check_counts(1)
    x = op.input(0, *dtypes)
    op.check_rank(x, least_rank, MAX_RANK)
    code = op.option("T")
    if code != SIGNAL_TYPE_CODES[x.dtype]:
        op.fail(f"the option T must be {SIGNAL_TYPE_CODES[x.dtype]} for {x}, found {code}")
    return x


def calls_delayed(node: Node) -> int:
    """Counts the delayed calls of an op whose first option is how many samples it holds."""
    return -(-int(node.option_at(0)) // max(node.input_shape(0)[-1], 1))
