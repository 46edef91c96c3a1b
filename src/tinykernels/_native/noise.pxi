# How far a quantized tensor is from its float twin, for `compare`.

cdef enum:
    SUMS = 64


ctypedef fused Stored:
    int8_t
    uint8_t
    int16_t
    float


cdef void add_up_noise(
    const Stored *stored, const float *real, size_t size, const float *given, double *totals
) noexcept nogil:
    # Separate sums let the compiler use vectors, and short runs of them keep float32 precise.
    cdef float scale = given[0], zero_point = given[1], low = given[2], high = given[3], gap
    cdef float signal[SUMS]
    cdef float noise[SUMS]
    cdef int32_t outside[SUMS]
    cdef int32_t infinite[SUMS]
    cdef float value
    cdef bint counts
    cdef size_t start = 0, end, k, count
    while start < size:
        memset(signal, 0, sizeof(signal))
        memset(noise, 0, sizeof(noise))
        memset(outside, 0, sizeof(outside))
        memset(infinite, 0, sizeof(infinite))
        end = min(start + <size_t>SUMS * SUMS, size)
        while start < end:
            count = min(end - start, <size_t>SUMS)
            for k in range(count):
                # A converter may pad with the lowest float in place of minus infinity.
                counts = (real[start + k] > <float>-1e30) & (real[start + k] < <float>1e30)
                value = real[start + k] if counts else 0
                gap = (<float>stored[start + k] - zero_point) * scale - value
                gap = gap if counts else 0
                signal[k] += value * value
                noise[k] += gap * gap
                outside[k] += counts & ((value < low) | (value > high))
                infinite[k] += 1 - counts
            start += count
        for k in range(<size_t>SUMS):
            totals[0] += signal[k]
            totals[1] += noise[k]
            totals[2] += outside[k]
            totals[3] += infinite[k]


def add_noise(cnp.ndarray totals not None, stored, real, cnp.ndarray given not None):
    if not (is_plain(real, cnp.NPY_FLOAT32) and is_ready(stored) and stored.size == real.size):
        raise ValueError("expected plain arrays of one size")
    cdef int number = cnp.PyArray_TYPE(<cnp.ndarray>stored)
    cdef const uint8_t *values = data(stored)
    cdef const float *reals = <float *>data(real)
    cdef const float *scaling = <float *>data(given)
    cdef double *sums = <double *>data(totals)
    cdef size_t size = real.size
    if number == cnp.NPY_INT8:
        add_up_noise(<const int8_t *>values, reals, size, scaling, sums)
    elif number == cnp.NPY_UINT8:
        add_up_noise(values, reals, size, scaling, sums)
    elif number == cnp.NPY_INT16:
        add_up_noise(<const int16_t *>values, reals, size, scaling, sums)
    else:
        stored = stored.astype("float32", copy=False)
        add_up_noise(<const float *>data(stored), reals, size, scaling, sums)
