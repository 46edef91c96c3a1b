"""TFLM's reference kernels on any 32-bit core."""

from ..._engine.targets import Target
from ..arena import reference, signal
from ..arena.structs import Structs
from ..board import Board
from ..libraries.common import EVERY_BOARD
from ..op_facts import OPS

BOARD = Board(
    name="generic",
    description="reference kernels, 32 bits",
    version="tflite-micro 90b983c2b of August 2026",
    library="TFLM",
    target=Target(float32_multipliers=True),
    structs=Structs(
        {op: facts.options for op, facts in OPS.items() if facts.options},
        {op: facts.data for op, facts in OPS.items()},
    ),
    kernels=reference.KERNELS | signal.KERNELS,
    loops="reference",
    rules=EVERY_BOARD,
)
