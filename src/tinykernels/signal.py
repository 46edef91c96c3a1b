"""TFLM's signal library on NumPy arrays, under the names of upstream's Python ops.

Every op works on the last axis and takes any leading axes. Ops with state are classes.
"""

from ._stages.kernels.delay import Delay
from ._stages.kernels.stacker import Stacker
from ._stages.signal.functions import (
    energy,
    fft_auto_scale,
    filter_bank,
    filter_bank_log,
    filter_bank_square_root,
    irfft,
    pcan,
    rfft,
    window,
)
from ._stages.signal.streams import FilterBankSpectralSubtraction, Framer, OverlapAdd
from ._stages.signal.tables import (
    calc_start_end_indices,
    filter_bank_weights,
    get_pow2_fft_length,
    hann_window_weights,
    square_root_hann_cwola_window_weights,
    square_root_hann_window_weights,
    wide_dynamic_func_lut,
)

__all__ = [
    "Delay",
    "FilterBankSpectralSubtraction",
    "Framer",
    "OverlapAdd",
    "Stacker",
    "calc_start_end_indices",
    "energy",
    "fft_auto_scale",
    "filter_bank",
    "filter_bank_log",
    "filter_bank_square_root",
    "filter_bank_weights",
    "get_pow2_fft_length",
    "hann_window_weights",
    "irfft",
    "pcan",
    "rfft",
    "square_root_hann_cwola_window_weights",
    "square_root_hann_window_weights",
    "wide_dynamic_func_lut",
    "window",
]

# Pickles name a class by its module, so they must name the public one.
for _class in (FilterBankSpectralSubtraction, Framer, OverlapAdd):
    _class.__module__ = __name__
