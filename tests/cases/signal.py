"""The signal library, but for Delay and Stacker."""

import numpy as np

from support import Case, cases, constant, f32, i16, i32, node, one_op, tensor, u32, u64
from support.builders import type_code

_LONG_FRAMES = [128, 160, 256, 512, 1024, 2560, 8192, 65536]
FFT_LENGTHS = {
    "tiny": [4, 6, 8, 10, 12, 16, 18, 20, 24, 30],
    "powers_of_two": [32, 64, 128, 256, 512, 1024],
    "mixed": [36, 50, 54, 60, 90, 120, 250, 400, 480, 600, 960],
}


def _full_scale(rng, shape, dtype):
    """Only the extremes, which make integer transforms wrap."""
    low, high = (-1, 1) if dtype is f32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    period = rng.integer(1, 9)
    square = np.arange(np.prod(shape)).reshape(shape) // period % 2 == 0
    return np.where(square if rng.chance() else rng.array(shape, bool), low, high).astype(dtype)


def _any_magnitude(rng, size, dtype):
    """Unsigned values from every octave, with zeros and ones among them."""
    bits = 8 * np.dtype(dtype).itemsize
    return rng.array(size, dtype, specials=True) >> rng.array(size, dtype, 0, bits - 1)


@cases(seeds=10, prefill=[False, True])
def framer(rng, prefill):
    size = rng.integer(1, 40)
    step = rng.integer(1, size if prefill else size + 5)
    leading, frames = rng.shape((0, 2), high=3), rng.integer(1, 4)
    incomplete = (size - 1) // step
    if not prefill and incomplete > frames and incomplete % frames:
        frames = incomplete + 1  # the mask can tell a partly ready call only if it is the first
    x, y = tensor((*leading, frames * step), i16), tensor((*leading, frames, size), i16)
    options = {"frame_size": size, "frame_step": step, "prefill": prefill}
    model = one_op("SignalFramer", x, [y, tensor((), bool)], **options)

    def unwritten_frames(outputs, status):
        if not outputs[1]:
            outputs[0][..., :incomplete, :] = 0

    return Case(model, steps=12, mask=unwritten_frames)


@cases(seeds=10, dtype=[i16, f32])
def overlap_add(rng, dtype):
    size, leading, frames = rng.integer(1, 70), rng.shape((0, 2), high=3), rng.integer(1, 4)
    step = rng.integer(1, size)
    x, y = tensor((*leading, frames, size), dtype), tensor((*leading, frames * step), dtype)
    return Case(
        one_op("SignalOverlapAdd", x, y, T=type_code(dtype), frame_step=step), specials=True
    )


@cases(seeds=16, fed_weights=[False, True])
def window(rng, fed_weights):
    size = rng.integer(1, 100)
    shape = (*rng.shape((0, 2), high=3), size * rng.integer(1, 2))
    values = rng.array(size, i16, specials=True)
    weights = tensor(size, i16) if fed_weights else constant(values)
    shift = rng.choice([0, 12, 15, 16, 31, rng.integer(0, 31)])
    return Case(
        one_op("SignalWindow", [tensor(shape, i16), weights], tensor(shape, i16), shift=shift)
    )


@cases(seeds=16)
def fft_auto_scale(rng):
    size = rng.choice([1, 16, 32, 480, rng.integer(2, 100), rng.integer(2, 100)])

    def frame():
        x = rng.array(size, i16) >> i16(rng.integer(0, 15))
        if rng.chance(0.15):
            x[:] = 0
        for _ in range(rng.integer(0, 2)):  # -32768 makes the search for the peak start again
            x[rng.choice([0, size - 1, rng.integer(0, size - 1)])] = rng.choice(
                [-32768, 32767, 999]
            )
        if rng.chance(0.3):  # as a window shapes clipped audio
            start = rng.integer(0, size - 1)
            ramp = [-32768, *np.sort(rng.array(rng.integer(0, 6), i16, -32768, 0))][: size - start]
            x[start : start + len(ramp)] = ramp
        return x

    outputs = [tensor(size, i16), tensor((), i32)]
    return Case(one_op("SignalFftAutoScale", tensor(size, i16), outputs), frame, steps=24)


@cases(seeds=10, op=["SignalRfft", "SignalIrfft"], dtype=[i16, i32, f32], lengths=FFT_LENGTHS)
def fft(rng, op, dtype, lengths):
    length, leading = rng.choice(lengths), rng.choice([(), (), (3,), (2, 9), (16,)])
    if op == "SignalRfft":
        sizes = rng.choice([length, rng.integer(1, length)]), length + 2
    else:
        sizes = length + 2, length
    x, y = (tensor((*leading, size), dtype) for size in sizes)
    steps = [
        rng.array(x.shape, dtype),
        rng.array(x.shape, dtype, vary_loudness=True),
        _full_scale(rng, x.shape, dtype),
        _full_scale(rng, x.shape, dtype),
        rng.array(x.shape, dtype, specials=True),
        rng.array(x.shape, dtype) * dtype(0),  # floats keep their signs
    ]
    return Case(one_op(op, x, y, T=type_code(dtype), fft_length=length), steps)


@cases(seeds=16)
def energy(rng):
    bins = rng.integer(1, 80)
    start, end = sorted([rng.integer(0, bins), rng.choice([bins, rng.integer(0, bins)])])
    x, y = tensor(2 * bins, i16), tensor(rng.choice([bins, max(end, 1)]), u32)

    def outside_the_range(outputs, status):
        outputs[0][:start] = outputs[0][end:] = 0

    model = one_op("SignalEnergy", x, y, start_index=start, end_index=end)
    steps = [rng.array(x.shape, i16), _full_scale(rng, x.shape, i16), np.full(x.shape, -32768, i16)]
    return Case(model, steps, mask=outside_the_range)


@cases(seeds=12, lowest_weight=[0, -32768], fed_tables=[False, True])
def filter_bank(rng, lowest_weight, fed_tables):
    bins, channels, count = rng.integer(12, 140), rng.integer(1, 45), rng.integer(12, 90)

    def draw_tables():
        widths = rng.array(channels + 1, i16, -1, 12)
        starts = [rng.array(channels + 1, i16, 0, size - 12) for size in (bins, count)]
        weights = [rng.array(count, i16, lowest_weight, specials=True) for _ in range(2)]
        return [*weights, *starts, widths]

    def step():
        return (rng.array(bins, u32, specials=True), *(draw_tables() if fed_tables else ()))

    tables = [tensor(t.shape, i16) if fed_tables else constant(t) for t in draw_tables()]
    x, y = tensor(bins, u32), tensor(channels, u64)
    return Case(one_op("SignalFilterBank", [x, *tables], y, num_channels=channels), step, steps=21)


@cases(seeds=8, bits=[16, 24, 26, 32])
def square_root(rng, bits):
    size = rng.integer(1, 70)

    def step():
        roots = rng.array(size, u64, 0, (1 << bits) - 1, specials=True)
        roots[0] = rng.choice([65535, 65536, int(roots[0])])
        # Rounding turns between root * (root + 1) and the next integer.
        near_ties = roots * (roots + rng.array(size, u64, 0, 2)) + rng.array(size, u64, 0, 1)
        x = near_ties if rng.chance(0.7) else _any_magnitude(rng, size, u64) >> u64(64 - 2 * bits)
        return x, np.array(rng.choice([0, 0, 0, 3, 15, 31]), i32)

    inputs = [tensor(size, u64), tensor((), i32)]
    return Case(one_op("SignalFilterBankSquareRoot", inputs, tensor(size, u32)), step, steps=10)


@cases(seeds=12, clamping=[False, True], wild=[False, True])
def spectral_subtraction(rng, clamping, wild):
    channels, bits = rng.integer(1, 50), rng.integer(0, 63 if wild else 20)
    factors = [
        rng.integer(*((-(1 << 31), (1 << 31) - 1) if wild else (0, 1 << bits))) for _ in "12345"
    ]
    model = one_op(
        "SignalFilterBankSpectralSubtraction",
        tensor(channels, u32),
        [tensor(channels, u32), tensor(channels, u32)],
        alternate_one_minus_smoothing=factors[0] if wild else (1 << bits) - factors[1],
        alternate_smoothing=factors[1],
        clamping=clamping,
        min_signal_remaining=factors[2] >> 3,
        num_channels=channels,
        one_minus_smoothing=factors[3] if wild else (1 << bits) - factors[4],
        smoothing=factors[4],
        smoothing_bits=rng.integer(0, 31 if wild else 12),
        spectral_subtraction_bits=bits,
    )
    return Case(model, lambda: _any_magnitude(rng, channels, u32), steps=10)


@cases(seeds=16, fed_gains=[False, True])
def pcan(rng, fed_gains):
    size, gains = rng.integer(1, 90), rng.array(125, i16, vary_loudness=True, specials=True)
    table = tensor(125, i16) if fed_gains else constant(gains)
    shift = rng.choice([0, 6, 6, 12, 32, rng.integer(0, 63)])

    def step():
        x, noise = _any_magnitude(rng, size, u32), _any_magnitude(rng, size, u32)
        return (x, noise, rng.array(125, i16)) if fed_gains else (x, noise)

    inputs = [tensor(size, u32), tensor(size, u32), table]
    return Case(one_op("SignalPCAN", inputs, tensor(size, u32), snr_shift=shift), step)


@cases(seeds=6, scale=[1, 64, 1600, 2900, 4096, 65535, -7])
def log(rng, scale):
    size = rng.integer(1, 300)
    options = {"output_scale": scale, "input_correction_bits": rng.choice([0, 0, 3, 9, 31])}
    model = one_op("SignalFilterBankLog", tensor(size, u32), tensor(size, i16), **options)
    return Case(model, lambda: _any_magnitude(rng, size, u32))


@cases(seeds=4)
def analysis_and_synthesis(rng):
    step, frames = rng.choice([8, 30, 64]), rng.integer(1, 3)
    size = 2 * step
    x, y = (tensor(frames * step, i16) for _ in range(2))
    framed, windowed, restored = (tensor((frames, size), i16) for _ in range(3))
    spectrum, fft_options = tensor((frames, size + 2), i16), {"T": 7, "fft_length": size}
    framing = {"frame_size": size, "frame_step": step, "prefill": True}
    return Case(
        [
            node("SignalFramer", x, [framed, tensor((), bool)], **framing),
            node("SignalWindow", [framed, constant(rng.array(size, i16))], windowed, shift=14),
            node("SignalRfft", windowed, spectrum, **fft_options),
            node("SignalIrfft", spectrum, restored, **fft_options),
            node("SignalOverlapAdd", restored, y, T=7, frame_step=step),
        ],
        steps=20,
    )


@cases(seeds=1, op=["SignalRfft", "SignalIrfft"], dtype=[i16, i32, f32], length=_LONG_FRAMES)
def fft_of_one_frame(rng, op, dtype, length):
    x, y = (
        tensor(size, dtype) for size in (length, length + 2)[:: 1 if op == "SignalRfft" else -1]
    )
    steps = [rng.array(x.shape, dtype, vary_loudness=True), _full_scale(rng, x.shape, dtype)]
    return Case(one_op(op, x, y, T=type_code(dtype), fft_length=length), steps)
