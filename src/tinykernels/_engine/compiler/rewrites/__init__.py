"""Rewrites of the main graph that save time and change no bit, not even of saved state.

A rewrite edits the list of nodes in place. Nodes keep their positions, and None marks one that is
gone. It sees nodes that nothing has validated yet, and leaves alone whatever looks unusual.
"""

from __future__ import annotations

from collections.abc import Callable

from ...graph import Node
from ...lowering.scope import Job
from .bias import fold_bias
from .dilation import fold_dilation
from .padding import fold_padding

REWRITES: dict[str, Callable[[Job, list[Node | None]], None]] = {
    "dilation": fold_dilation,
    "bias": fold_bias,
    "padding": fold_padding,
}


def rewrite(job: Job, nodes: list[Node | None]) -> None:
    for name, function in REWRITES.items():
        if job.builder.settings.allows(name):
            function(job, nodes)
