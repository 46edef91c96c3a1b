"""Passes over the checked steps. They save time and change no bit, not even of saved state.

Unlike a rewrite, a pass sees only what the ops have validated, and knows kernels, not ops.
"""

from __future__ import annotations

from collections.abc import Callable

from ...program.builder import Builder
from .flow import Flow
from .fusion import fuse_clamps, fuse_residuals, fuse_tables
from .offsets import pass_on_offsets
from .recurrences import gather_recurrences
from .streaming import stream_variables

PASSES: dict[str, Callable[[Flow], None]] = {
    "tables": fuse_tables,
    "streaming": stream_variables,
    "clamps": fuse_clamps,
    "residuals": fuse_residuals,  # after which a product no longer ends with its own clamp
    "offsets": pass_on_offsets,
    "recurrences": gather_recurrences,
}


def run_passes(builder: Builder) -> None:
    flow = Flow(builder)
    for name, function in PASSES.items():
        if builder.settings.allows(name):
            function(flow)
    builder.code = flow.code()
