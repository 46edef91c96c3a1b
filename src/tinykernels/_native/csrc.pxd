# The parts of csrc/ that the extension calls. Kernels are reached through the registry.
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t


cdef extern from "runtime/registry.h" nogil:
    ctypedef const char *(*tk_kernel_function)(const void *args) noexcept nogil

    ctypedef struct tk_field:
        const char *name
        const char *role
        const char *type
        const char *extent
        size_t offset

    ctypedef struct tk_kernel:
        const char *name
        const tk_field *fields
        size_t args_bytes
        bint can_fail
        const tk_kernel_function *by_isa

    const tk_kernel *tk_kernels
    const char **tk_isa_names


cdef extern from "runtime/cpu.h":
    bint tk_cpu_supports(const char *isa)


cdef extern from "simd/lanes/tuned.h":
    const int TK_READ_SLACK


cdef extern from "runtime/executor.h" nogil:
    ctypedef bint c_bool "bool"

    enum:
        TK_CONSTANTS
        TK_STATE
        TK_ARENA
        TK_FIRST_PORT

    const uint32_t TK_SKIP_ROW
    const char *tk_interrupted
    const char *tk_too_many_iterations
    const char *tk_too_much_work

    ctypedef struct tk_operand:
        uint32_t field
        uint32_t region
        size_t offset
        size_t stride
        uint8_t item_bytes
        c_bool is_private
        uint32_t extent
        c_bool is_written
        c_bool has_slack

    ctypedef struct tk_step:
        tk_kernel_function function
        size_t args
        uint32_t args_bytes
        uint32_t first_operand
        uint32_t operand_count
        int32_t count
        int32_t rows_field
        int32_t part_field
        uint32_t span_end
        uint32_t jump
        uint64_t work

    ctypedef struct tk_state_piece:
        size_t offset
        size_t bytes

    ctypedef struct tk_program:
        const tk_step *steps
        const tk_operand *operands
        const size_t *port_bytes
        const uint8_t *args
        size_t args_bytes
        uint32_t step_count
        uint32_t port_count
        uint32_t block_rows
        uint32_t max_loop_iterations
        uint64_t max_loop_work
        const tk_state_piece *state_pieces
        uint32_t state_piece_count
        size_t arena_bytes
        uint64_t work
        c_bool can_fail

    ctypedef struct tk_worth:
        float fixed
        float per_row

    ctypedef struct tk_sharing:
        const tk_worth *steps
        tk_worth all_steps
        tk_worth rows
        size_t chunk_rows

    ctypedef struct tk_machine:
        const tk_program *program
        uint8_t **regions
        uint8_t *args
        uint8_t *saved_state
        c_bool (*poll)(void *context) noexcept nogil
        void *context
        uint64_t *step_nanoseconds
        uint32_t threads
        tk_sharing sharing
        uint32_t failed_step
        c_bool skipped

    const char *tk_execute(tk_machine *machine, size_t rows)
    void tk_copy_state(const tk_program *program, uint8_t *target, const uint8_t *source)


cdef extern from "runtime/sharing.h" nogil:
    void tk_stop_sharing(tk_machine *machine)


cdef extern from "runtime/float_mode.h" nogil:
    uint32_t tk_enter_default_float_mode()
    void tk_restore_float_mode(uint32_t mode)


cdef extern from "tensor/roll.h" nogil:
    ctypedef struct tk_roll_axis:
        size_t length
        size_t shift

    void tk_roll_arrays(
        uint8_t *output, const uint8_t *input, size_t count, size_t item_bytes,
        tk_roll_axis *axes, int32_t rank,
    )


cdef extern from "signal/delay.h" nogil:
    ctypedef struct tk_delay_args:
        const void *input
        void *output
        void *rings
        int32_t *position
        int32_t calls
        int32_t chunk


cdef extern from "elementwise/conversion.h" nogil:
    ctypedef struct tk_affine_args:
        const void *input
        void *output
        int32_t count
        float scale
        int32_t zero_point

    ctypedef struct tk_store_reals_args:
        const void *input
        void *output
        int32_t count
        float scale
        int32_t zero_point
        int32_t low
        int32_t high
        int32_t item_bytes
