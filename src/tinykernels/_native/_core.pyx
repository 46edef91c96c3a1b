"""Hands NumPy arrays to the executor. All decisions are made in Python, before this."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from . cimport csrc as c

from numpy import empty_like

cnp.import_array()

CONSTANTS, STATE, ARENA, FIRST_PORT = c.TK_CONSTANTS, c.TK_STATE, c.TK_ARENA, c.TK_FIRST_PORT
SKIP_ROW = c.TK_SKIP_ROW
READ_SLACK = c.TK_READ_SLACK

include "arrays.pxi"
include "executable.pxi"
include "instance.pxi"
include "direct.pxi"
include "noise.pxi"


def built_isas():
    cdef size_t index = 0
    names = []
    while c.tk_isa_names[index] != NULL:
        names.append(c.tk_isa_names[index].decode())
        index += 1
    return tuple(names)


def cpu_supports(str isa):
    return c.tk_cpu_supports(isa.encode())


def kernel_names():
    cdef size_t index = 0
    names = []
    while c.tk_kernels[index].name != NULL:
        names.append(c.tk_kernels[index].name.decode())
        index += 1
    return names


def describe_kernel(size_t index, size_t isa):
    cdef const c.tk_kernel *kernel = &c.tk_kernels[index]
    cdef const c.tk_field *field = kernel.fields
    fields = []
    while field.name != NULL:
        texts = field.name, field.role, field.type, field.extent
        fields.append((*[text.decode() for text in texts], field.offset))
        field += 1
    is_tuned = kernel.by_isa[isa] != kernel.by_isa[0]
    return <size_t>kernel.by_isa[isa], is_tuned, bool(kernel.can_fail), kernel.args_bytes, fields


def enter_default_float_mode():
    return c.tk_enter_default_float_mode()


def restore_float_mode(uint32_t mode):
    c.tk_restore_float_mode(mode)


def call_kernel(size_t function, bytes args not None, list pointers not None):
    cdef uint64_t filled[MAX_ARGS_WORDS]
    assert <size_t>len(args) <= sizeof(filled)
    memcpy(filled, <char *>args, len(args))
    cdef uint8_t *address
    cdef cnp.ndarray array
    cdef size_t field
    for field, array in pointers:
        address = data(array)
        memcpy(<uint8_t *>filled + field, &address, sizeof(address))
    cdef uint32_t mode = c.tk_enter_default_float_mode()
    cdef const char *error = (<c.tk_kernel_function>function)(filled)
    c.tk_restore_float_mode(mode)
    return None if error == NULL else error.decode()


def with_slack(cnp.ndarray array not None):
    cdef cnp.ndarray source = cnp.PyArray_GETCONTIGUOUS(array)
    cdef cnp.npy_intp size = cnp.PyArray_SIZE(source), padded = size + c.TK_READ_SLACK
    copy = cnp.PyArray_ZEROS(1, &padded, cnp.PyArray_TYPE(source), 0)
    memcpy(data(copy), data(source), cnp.PyArray_NBYTES(source))
    return copy[:size]
