"""Spares a product the staging of its input, where that only adds the 128 that VNNI needs."""

from __future__ import annotations

from ...program.builder import Step
from .flow import Flow

_CAN_ADD_OFFSET = (
    "product_i8",
    "winograd",
    "sliding_depthwise",
    "staged_depthwise_i8",
    "sliding_depthwise_offset",
    "staged_depthwise_offset",
    "quantize_rows_i8",
)


def pass_on_offsets(flow: Flow) -> None:
    # The step before it adds the offset to its outputs instead, at no cost.
    for step in flow.steps():
        if not (
            step.kernel.name.startswith(("product_i8", "product_hybrid"))
            and _only_adds_offset(step)
        ):
            continue
        first = flow.feeder(step, "input")
        if first is None or first.kernel.name not in _CAN_ADD_OFFSET:
            continue
        if first.fields.get("residual") is None:
            flow.replace(first, flow.builder.changed(first, output_offset=128))
            flow.replace(step, flow.builder.changed(step, staged=None))


def _only_adds_offset(product: Step) -> bool:
    fields = product.fields
    stages_bytes = fields["staged"] and fields["pixel_bytes"] == fields["groups"] * fields["depth"]
    staged_size = fields["staged_height"], fields["staged_width"]
    return bool(stages_bytes) and staged_size == (fields["input_height"], fields["input_width"])
