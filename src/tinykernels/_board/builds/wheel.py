"""TFLM's Python wheel, whose bits tinykernels computes by default."""

from dataclasses import replace

from ..._engine.targets import TFLM
from ..arena.structs import Structs
from ..libraries.common import UNSET_PADDING
from ..op_facts import OPS
from .generic import BOARD as GENERIC

BOARD = replace(
    GENERIC,
    name="wheel",
    description="TFLM's Python wheel, 64 bits",
    version="tflite-micro 0.dev20261023182759",
    target=TFLM,
    structs=Structs(
        {op: OPS[op].options_64 or usual for op, usual in GENERIC.structs.options.items()},
        {op: facts.data_64 or facts.data for op, facts in OPS.items()},
        pointer=8,
        allocators=448,  # it records its allocations
        subgraph=24,
        node=64,
        tensor=64,
        variables=16,
        variable=40,
        scratch_request=16,
        allocation_info=32,
        lookup_table=40,
        has_compression=True,
    ),
    rules=(UNSET_PADDING,),
)
