"""The packages that we stand in for. `install()` and the stand-in wheels both go by this table.

It imports nothing of ours, so that the wheels can be built without compiling the package.
"""

from __future__ import annotations

from typing import NamedTuple

LOCAL_LABEL = "+tinykernels"  # ends a stand-in's version; no public index accepts such a label


class Original(NamedTuple):
    version: str  # the one that we are tested against, or else the last that was published
    # Its modules, each with the one of `compat` that takes its place.
    replaced: dict[str, str]
    supplied: dict[str, str] = {}  # noqa: RUF012  # likewise, but only where it is missing
    imports: tuple[str, ...] = ()  # the modules that its `__init__` imports


ORIGINALS = {
    "tflite_runtime": Original("2.14.0", {"interpreter": "litert"}),
    "ai_edge_litert": Original(
        "2.4.1",
        {
            "interpreter": "litert",
            "compiled_model": "compiled_model",
            "environment": "compiled_model",
            "tensor_buffer": "compiled_model",
        },
        supplied={
            "cpu_kernel_mode": "compiled_model",
            "cpu_options": "compiled_model",
            "gpu_options": "compiled_model",
            "hardware_accelerator": "compiled_model",
            "options": "compiled_model",
        },
    ),
    "tflite_micro": Original(
        "0.dev20261023182759",
        {"runtime": "tflite_micro.runtime", "python.tflite_micro.runtime": "tflite_micro.runtime"},
        imports=("runtime",),
    ),
}
