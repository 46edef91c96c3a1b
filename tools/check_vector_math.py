"""Compares the vector EXP, LOGISTIC, TANH and ELU with this machine's libm, on every float.

It takes a few CPU minutes. Softmax and the LSTM call the same functions.
"""

from __future__ import annotations

import argparse
import platform
import sys

import numpy as np

import tinykernels as tk
from tinykernels._engine.graph import FLOAT32, Graph, Network, Node, Tensor
from tinykernels._engine.program.declarations import compute, find_kernel
from tinykernels._engine.settings import override
from tinykernels._engine.tflite import write

OPS = "EXP", "LOGISTIC", "TANH", "ELU"
CHUNK = 1 << 16
TRAITS = "a close expf", "correctly rounded tanhf and expm1f", "fdlibm's tanhf and expm1f"


def load(op: str, isa: str) -> tk.Model:
    x, y = (Tensor((CHUNK,), FLOAT32) for _ in range(2))
    with override(isa=isa):
        return tk.Model(write(Network([Graph([Node(op, [x], [y])], [x], [y])])))


def relied_on(isa: str) -> str:
    compute("libm_traits", isa, traits=(traits := np.zeros(1, np.int32)))
    names = [name for bit, name in enumerate(TRAITS) if traits[0] >> bit & 1]
    return "; ".join(names) or "nothing, so it calls libm"


def count_differences(op: str, isas: list[str], stride: int) -> dict[str, int]:
    reference, models = load(op, "scalar"), {isa: load(op, isa) for isa in isas}
    counts = dict.fromkeys(isas, 0)
    bits = np.arange(CHUNK, dtype=np.uint32) * np.uint32(stride)
    x, (expected, found) = bits.view(FLOAT32), np.empty((2, CHUNK), FLOAT32)
    for _ in range(0, 1 << 32, CHUNK * stride):
        reference(x, out=expected)
        for isa, model in models.items():
            differs = model(x, out=found).view(np.uint32) != expected.view(np.uint32)
            if differs.any():
                counts[isa] += int((differs & ~(np.isnan(found) & np.isnan(expected))).sum())
        bits += np.uint32(CHUNK * stride)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", choices=OPS, help="by default, all")
    parser.add_argument("--isa", action="append", choices=tk.available_isas())
    parser.add_argument("--stride", type=int, default=1, help="try one float in so many")
    options = parser.parse_args()
    isas = options.isa or list(tk.available_isas())
    isas = [isa for isa in isas if find_kernel("libm_traits", isa).function]
    print(*platform.libc_ver(), platform.machine())
    for isa in isas:
        print(f"{isa} relies on {relied_on(isa)}")
    total = 0
    for op in options.op or OPS:
        for isa, count in count_differences(op, isas, options.stride).items():
            print(f"{op} on {isa}: {count} results differ", flush=True)
            total += count
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
