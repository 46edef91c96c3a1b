"""What the signal ops ask for, with any library. Follows their kernels in signal/micro/kernels."""

from __future__ import annotations

from ..._engine.graph import FLOAT32
from ..geometry import dimension
from .requests import Kernels, Requests

KERNELS = Kernels()

_FFT_FACTORS = 8 + 64 * 4  # the part of kissfft's state that every length has


def _ring_bytes(ask: Requests, capacity: int) -> int:
    # A CircularBuffer holds each int16 sample twice.
    return 4 * ask.structs.pointer + 8 + 4 * capacity


def _keep_rings(ask: Requests, capacity: int) -> None:
    count = ask.input(0).size // max(dimension(ask.input(0), -1), 1)
    ask.keep(ask.structs.pointer * count, times=2)
    ask.keep(_ring_bytes(ask, capacity), times=count)


@KERNELS.of("SignalDelay")
def _delay(ask: Requests) -> None:
    _keep_rings(ask, dimension(ask.input(0), -1) + ask.option(0))


@KERNELS.of("SignalFramer")
def _framer(ask: Requests) -> None:
    size, step = ask.option(0), max(ask.option(1), 1)
    _keep_rings(ask, -(-size // step) * step)


@KERNELS.of("SignalStacker")
def _stacker(ask: Requests) -> None:
    channels, left, right = map(ask.option, range(3))
    ask.kept_by_init.append(_ring_bytes(ask, channels * (left + right + 1)))


@KERNELS.of("SignalOverlapAdd")
def _overlap_add(ask: Requests) -> None:
    frames = ask.input(0)
    count = frames.size // max(dimension(frames, -1) * dimension(frames, -2), 1)
    ask.keep(ask.structs.pointer * count)
    ask.keep(dimension(frames, -1) * frames.dtype.itemsize, times=count)


@KERNELS.of("SignalRfft SignalIrfft")
def _fft(ask: Requests) -> None:
    length, item = ask.option(1), ask.input(0).dtype.itemsize
    complex_numbers = length // 2 + length // 2 * 3 // 2
    state = 3 * ask.structs.pointer + _FFT_FACTORS + 2 * item * complex_numbers
    if ask.node.op == "SignalRfft":
        ask.scratch.append(length * item)
    elif ask.input(0).dtype == FLOAT32:
        state += 2 * ask.structs.pointer  # it also keeps the length, to scale by
    ask.kept_by_init.append(state)


@KERNELS.of("SignalFilterBank")
def _filter_bank(ask: Requests) -> None:
    ask.kept_by_init.append(8 * (ask.option(0) + 1))


@KERNELS.of("SignalFilterBankSpectralSubtraction")
def _spectral_subtraction(ask: Requests) -> None:
    ask.kept_by_init.append(4 * ask.option(4))
