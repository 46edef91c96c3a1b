# How far a quantized tensor is from its float twin, for `compare`.

cdef enum:
    SUMS = 64


ctypedef fused Stored:
    int8_t
    uint8_t
    int16_t
    float


ctypedef struct Lanes:
    float signal[SUMS]
    float noise[SUMS]
    int32_t outside[SUMS]


cdef inline void add_to_lanes(
    Lanes *lanes, const Stored *stored, const float *real, size_t count, const float *given
) noexcept nogil:
    cdef float scale = given[0], zero_point = given[1], low = given[2], high = given[3], gap
    cdef size_t k
    for k in range(count):
        gap = (<float>stored[k] - zero_point) * scale - real[k]
        lanes.signal[k] += real[k] * real[k]
        lanes.noise[k] += gap * gap
        lanes.outside[k] += <int32_t>(real[k] < low) + <int32_t>(real[k] > high)


cdef void add_up_noise(
    const Stored *stored, const float *real, size_t size, const float *given, double *totals
) noexcept nogil:
    # Separate sums of a fixed number let the compiler use vectors, and short runs of them keep
    # float32 precise.
    cdef Lanes lanes
    cdef size_t start = 0, end, k
    while start < size:
        memset(&lanes, 0, sizeof(lanes))
        end = min(start + <size_t>SUMS * SUMS, size)
        while start + SUMS <= end:
            add_to_lanes(&lanes, stored + start, real + start, SUMS, given)
            start += SUMS
        add_to_lanes(&lanes, stored + start, real + start, end - start, given)
        start = end
        for k in range(<size_t>SUMS):
            totals[0] += lanes.signal[k]
            totals[1] += lanes.noise[k]
            totals[2] += lanes.outside[k]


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
