"""Runs under qemu for arm.py: a call of ours and one of LiteRT's for each model, between marks."""

import os
import sys
from pathlib import Path

import tinykernels as tk
from tinykernels._tools.peers import calls as peers

from .inputs import FUSED, random_array

for name in sys.argv[1:]:
    content = Path(name.removesuffix(FUSED)).read_bytes()
    ours = tk.Model(content, fused=name.endswith(FUSED))
    inputs = [random_array(port.shape, port.dtype) for port in ours.inputs]
    for call in ours, peers.litert(content, len(ours.outputs)):
        call(*inputs)
        os.getppid()
        call(*inputs)
        os.getppid()
