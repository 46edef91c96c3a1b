# Memory, and the copies that are too short to leave to NumPy.

cdef enum:
    ALIGNMENT = 64
    MAX_ARGS_WORDS = 128
    MAX_NUMPY_RANK = 64
    WORK_WORTH_RELEASING_THE_GIL = 1000000


cdef inline uint8_t *data(object array) noexcept:
    return <uint8_t *>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef void *allocate(size_t count, size_t size) except NULL:
    cdef void *memory = PyMem_Calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef object new_region(size_t nbytes):
    """Zeroed, aligned bytes with room behind them for the reads of tuned kernels."""
    cdef cnp.npy_intp padded = nbytes + ALIGNMENT + c.TK_READ_SLACK
    memory = cnp.PyArray_ZEROS(1, &padded, cnp.NPY_UINT8, 0)
    cdef size_t start = (0 - <size_t>data(memory)) % ALIGNMENT
    return memory[start:start + nbytes]


cdef inline bint overlap(object a, object b) noexcept:
    return (
        data(a) < data(b) + cnp.PyArray_NBYTES(<cnp.ndarray>b)
        and data(b) < data(a) + cnp.PyArray_NBYTES(<cnp.ndarray>a)
    )


cdef bint copy_alike(target, source) noexcept:
    if not (cnp.PyArray_CheckExact(target) and cnp.PyArray_CheckExact(source)):
        return False
    cdef cnp.ndarray a = <cnp.ndarray>target, b = <cnp.ndarray>source
    if not (cnp.PyArray_ISCARRAY(a) and cnp.PyArray_ISCARRAY_RO(b)):
        return False
    if cnp.PyArray_TYPE(a) != cnp.PyArray_TYPE(b) or not cnp.PyArray_ISNUMBER(a):
        return False
    if not cnp.PyArray_SAMESHAPE(a, b):
        return False
    memmove(data(a), data(b), cnp.PyArray_NBYTES(a))
    return True


cpdef fresh_copy(array):
    if not (cnp.PyArray_Check(array) and cnp.PyArray_NDIM(<cnp.ndarray>array)):
        return array[()]
    cdef cnp.ndarray x = <cnp.ndarray>array
    if not (cnp.PyArray_ISCARRAY_RO(x) and cnp.PyArray_ISNUMBER(x)):
        return array.copy()
    copy = new_like(x, cnp.PyArray_TYPE(x))
    memcpy(data(copy), data(x), cnp.PyArray_NBYTES(x))
    return copy


cdef inline bint is_plain(object array, int type_number) noexcept:
    """Whether it is an array of this type that C can read as it is."""
    return (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(<cnp.ndarray>array) == type_number
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>array)
    )


def is_ready(array):
    return cnp.PyArray_CheckExact(array) and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>array)


cdef inline bint can_take(object out, cnp.ndarray x) noexcept:
    """Whether C can write a result of the shape and type of `x` there, while it reads `x`."""
    if not (is_plain(out, cnp.PyArray_TYPE(x)) and cnp.PyArray_ISWRITEABLE(<cnp.ndarray>out)):
        return False
    return cnp.PyArray_SAMESHAPE(<cnp.ndarray>out, x) and not overlap(out, x)


cdef inline object new_like(object array, int type_number):
    cdef cnp.ndarray x = <cnp.ndarray>array
    return cnp.PyArray_SimpleNew(cnp.PyArray_NDIM(x), cnp.PyArray_DIMS(x), type_number)
