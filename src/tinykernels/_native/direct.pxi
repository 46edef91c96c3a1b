# Kernels that are called without a program, so that a new shape costs no compilation.

cdef enum:
    CHUNK = 1024  # values that are converted at a time; a multiple of every vector
    MOST_DELAYED = 1 << 28


def roll(cnp.ndarray x not None, shifts, axes, out):
    cdef c.tk_roll_axis along[MAX_NUMPY_RANK]
    cdef int index, rank = cnp.PyArray_NDIM(x)
    for index in range(rank):
        along[index].length, along[index].shift = cnp.PyArray_DIM(x, index), 0
    for shift, axis in zip(shifts, axes):
        index = axis
        assert 0 <= index < rank
        # In Python's arithmetic, since a shift may not fit in 64 bits.
        along[index].shift = (shift + along[index].shift) % (along[index].length or 1)

    if out is None or not cnp.PyArray_ISCARRAY(<cnp.ndarray>out) or overlap(x, out):
        out = empty_like(x)
    cdef uint8_t *source = data(x)
    cdef uint8_t *target = data(out)
    cdef size_t item_bytes = cnp.PyArray_ITEMSIZE(x)
    if cnp.PyArray_NBYTES(x) < WORK_WORTH_RELEASING_THE_GIL:
        c.tk_roll_arrays(target, source, 1, item_bytes, along, rank)
    else:
        with nogil:
            c.tk_roll_arrays(target, source, 1, item_bytes, along, rank)
    return out


@cython.auto_pickle(False)
cdef class DelayCaller(Caller):
    cdef object on_other_shape(self, Instance instance, tuple inputs, object out, bint timed):
        # The rings do not depend on the length of a chunk, so one instance serves every length.
        cdef const Port *port = instance.executable.ports
        if len(inputs) != 1 or not is_plain(inputs[0], port.type_number):
            return NotImplemented
        cdef cnp.ndarray x = inputs[0]
        cdef int axis, last = cnp.PyArray_NDIM(x) - 1
        if last + 1 != port.rank + timed or not 0 < cnp.PyArray_SIZE(x) <= MOST_DELAYED:
            return NotImplemented
        for axis in range(port.rank - 1):
            if cnp.PyArray_DIM(x, axis + timed) != port.shape[axis]:
                return NotImplemented
        if out is None:
            out = new_like(x, port.type_number)
        elif not can_take(out, x):
            return NotImplemented
        cdef const c.tk_step *step = instance.executable.program.steps
        if instance.executable.program.step_count != 1:  # an empty chunk has left it without one
            return NotImplemented
        cdef c.tk_delay_args args = (<c.tk_delay_args *>instance.executable.program.args)[0]
        args.input, args.output = data(x), data(out)
        args.position, args.rings = <int32_t *>data(instance.state), data(instance.state) + 4
        args.calls, args.chunk = cnp.PyArray_DIM(x, 0) if timed else 1, cnp.PyArray_DIM(x, last)
        instance.acquire()
        cdef bint is_current = self.current() is instance
        if is_current and cnp.PyArray_SIZE(x) < WORK_WORTH_RELEASING_THE_GIL:
            step.function(&args)
        elif is_current:
            with nogil:
                step.function(&args)
        instance.release()
        return out if is_current else NotImplemented


@cython.final
@cython.auto_pickle(False)
cdef class Converter:
    cdef c.tk_kernel_function store, load_i8, load_u8, load_i16

    def __cinit__(self, size_t store, size_t load_i8, size_t load_u8, size_t load_i16):
        self.store, self.load_i8 = <c.tk_kernel_function>store, <c.tk_kernel_function>load_i8
        self.load_u8, self.load_i16 = <c.tk_kernel_function>load_u8, <c.tk_kernel_function>load_i16

    def quantize(self, real, cnp.dtype dtype not None, double scale, zero_point):
        cdef bint is_double = is_plain(real, cnp.NPY_FLOAT64)
        cdef int number = dtype.num
        if not (is_double or is_plain(real, cnp.NPY_FLOAT32)) or self.loader(number) == NULL:
            return NotImplemented
        if not is_usual(scale, zero_point):
            return NotImplemented
        cdef c.tk_store_reals_args args
        args.scale, args.zero_point, args.item_bytes = <float>scale, zero_point, dtype.itemsize
        args.low = 0 if number == cnp.NPY_UINT8 else -(1 << 8 * args.item_bytes - 1)
        args.high = args.low + (1 << 8 * args.item_bytes) - 1
        stored = new_like(real, number)
        cdef float chunk[CHUNK]
        cdef const uint8_t *source = data(real)
        cdef Py_ssize_t start, size = cnp.PyArray_SIZE(<cnp.ndarray>real)
        cdef const char *error = NULL
        cdef uint32_t mode = c.tk_enter_default_float_mode()
        for start in range(0, size, CHUNK):
            args.count, args.input = min(size - start, CHUNK), chunk
            args.output = data(stored) + start * args.item_bytes
            if is_double:
                narrow(chunk, <const double *>source + start, args.count)
            elif args.count == CHUNK:
                args.input = <const float *>source + start
            else:  # the kernel reads whole vectors
                memcpy(chunk, <const float *>source + start, args.count * sizeof(float))
            error = self.store(&args)
            if error != NULL:
                break
        c.tk_restore_float_mode(mode)
        if error != NULL:
            raise ValueError(f"NaN cannot be stored as {dtype}")
        return stored

    def dequantize(self, stored, double scale, zero_point):
        if not cnp.PyArray_Check(stored):
            return NotImplemented
        cdef int number = cnp.PyArray_TYPE(<cnp.ndarray>stored)
        cdef c.tk_kernel_function load = self.loader(number)
        if load == NULL or not (is_plain(stored, number) and is_usual(scale, zero_point)):
            return NotImplemented
        cdef c.tk_affine_args args
        args.scale, args.zero_point = <float>scale, zero_point
        real = new_like(stored, cnp.NPY_FLOAT32)
        cdef int16_t last[CHUNK]
        cdef Py_ssize_t start, size = cnp.PyArray_SIZE(<cnp.ndarray>stored)
        cdef size_t item_bytes = cnp.PyArray_ITEMSIZE(<cnp.ndarray>stored)
        cdef uint32_t mode = c.tk_enter_default_float_mode()
        for start in range(0, size, CHUNK):
            args.count, args.input = min(size - start, CHUNK), data(stored) + start * item_bytes
            args.output = <float *>data(real) + start
            if args.count < CHUNK:  # the kernel reads whole vectors
                args.input = memcpy(last, args.input, args.count * item_bytes)
            load(&args)
        c.tk_restore_float_mode(mode)
        return real

    cdef c.tk_kernel_function loader(self, int number) noexcept:
        if number == cnp.NPY_INT8:
            return self.load_i8
        if number == cnp.NPY_UINT8:
            return self.load_u8
        return self.load_i16 if number == cnp.NPY_INT16 else NULL


cdef inline bint is_usual(double scale, zero_point) except -1:
    """Whether float32 holds the scale, and every stored value less the zero point."""
    is_small = type(zero_point) is int and -65536 <= zero_point <= 65536
    return is_small and 1e-37 < scale < 1e37 and <float>scale == scale


cdef inline void narrow(float *singles, const double *doubles, size_t count) noexcept:
    cdef size_t k
    for k in range(count):
        singles[k] = <float>doubles[k]
