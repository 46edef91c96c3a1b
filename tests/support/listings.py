"""The models whose compiled form tests/listings/ pins, by the parity case that builds each."""

from pathlib import Path

import tinykernels as tk
from tinykernels._engine.program.listing import listing
from tinykernels._engine.settings import override

from . import registry

DIRECTORY = Path(__file__).parents[1] / "listings"
# One shows the passes alone, and the other the choice of tuned kernels too.
ISAS = [isa for isa in ("scalar", "avx2") if isa in tk.available_isas()]
CASES = {
    "wake_word": "control.streaming_layers-keep_last",
    "wake_word_dropping_first": "control.streaming_layers-drop_first",
    "float_history": "histories.spellings-rounded_window-frames",
    "transposed_history": "histories.spellings-int8-channels_first",
    "split_history": "histories.readers-channels",
    "circular_history": "histories.circular_buffers",
    "decaying_history": "histories.spellings-decaying-frames",
    "computed_history": "histories.computed_start-rounded_window",
    "recurrence": "control.running_sum",
    "branches": "control.branches",
    "loop": "control.loops-no_nested",
    "skipped_cycles": "control.circular_buffers_in_series-given",
    "padded_convolution": "folded_padding.folded-CONV_2D-int8",
    "dilated_convolution": "folded_layers.dilated-CONV_2D-float32-width",
    "depthwise": "depthwise.three_by_three-int8-stride1",
    "float_depthwise": "depthwise.in_place_floats-width3-1",
    "fed_weights": "products.fed_weights_for_many_rows-int8",
    "quotient_table": "binary.every_int8_quotient-no_legacy",
    "transposed_convolution": "transpose_conv.shapes-int8",
    "lstm": "lstm.sequences-int8-batch_major",
    "svdf": "svdf.integers-int16",
    "tables": "fusion.tables-no_shared",
    "quantize_pair": "fusion.quantize_pair-int8-same",
    "clamps": "fusion.clamps-int8-convolve",
    "residual": "fusion.residuals-int8",
    "winograd": "products.conv_2d_three_by_three_extremes-depth16",
    "int8_graph": "graphs.random_graph-int8",
    "float_graph": "graphs.random_graph-float32",
}


def model_bytes(name):
    family = CASES[name].partition(".")[0]
    (group,) = (group for group in registry.groups(family) if group.id == CASES[name])
    return group.case(0).model


def compiled(name, isa, **settings):
    with override(isa=isa, **settings):
        return "".join(f"{line}\n" for line in listing(tk.Model(model_bytes(name))._program.plan))


def path_of(name, isa):
    return DIRECTORY / isa / f"{name}.txt"
