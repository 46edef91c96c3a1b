# The state of one stream, and the calls that advance it, one thread at a time.

BUSY = (
    "this object is already running in another thread; "
    "give each thread its own copy, or use run_many"
)


@cython.auto_pickle(False)
cdef class Guard:
    cdef bint busy

    def __enter__(self):
        self.acquire()
        return self

    def __exit__(self, *_):
        self.release()

    def copy_in(self, target, source):
        self.acquire()
        cdef bint is_copied = copy_alike(target, source)
        self.release()
        return is_copied

    def copy_out(self, array):
        self.acquire()
        try:
            return fresh_copy(array)
        finally:
            self.release()

    # Where there is a GIL, it is the critical section, which then costs nothing.

    @cython.final
    cdef int acquire(self) except -1:
        cdef bint was_busy
        with cython.critical_section(self):
            was_busy, self.busy = self.busy, True
        if was_busy:
            raise RuntimeError(BUSY)
        return 0

    @cython.final
    cdef void release(self) noexcept:
        with cython.critical_section(self):
            self.busy = False


cdef c.c_bool poll(void *context) noexcept nogil:
    with gil:
        return (<Instance>context).should_stop()


@cython.final
@cython.auto_pickle(False)
cdef class Instance(Guard):
    cdef c.tk_machine machine
    cdef object check, interruption
    cdef readonly Executable executable
    cdef uint32_t usual_threads, most_threads
    cdef object step_worths
    cdef readonly object state, arena
    cdef readonly Py_ssize_t last_row

    def __cinit__(self, Executable executable not None):
        self.executable = executable
        self.state = new_region(len(executable.initial_state))
        self.arena = new_region(executable.program.arena_bytes)
        self.machine.program = &executable.program
        self.machine.regions = <uint8_t **>allocate(
            c.TK_FIRST_PORT + executable.program.port_count, sizeof(uint8_t *)
        )
        self.machine.regions[c.TK_CONSTANTS] = data(executable.constants)
        self.machine.regions[c.TK_STATE] = data(self.state)
        self.machine.regions[c.TK_ARENA] = data(self.arena)
        self.machine.args = <uint8_t *>allocate(executable.program.args_bytes, 1)
        memcpy(self.machine.args, executable.program.args, executable.program.args_bytes)
        self.machine.saved_state = <uint8_t *>allocate(len(self.state), 1)
        self.machine.poll = poll
        self.machine.context = <void *>self
        self.reset()

    def __dealloc__(self):
        c.tk_stop_sharing(&self.machine)
        PyMem_Free(self.machine.regions)
        PyMem_Free(self.machine.args)
        PyMem_Free(self.machine.saved_state)

    @property
    def skipped(self):
        return bool(self.machine.skipped)

    @property
    def can_share(self):
        return self.most_threads > 0

    def share(self, sharing, threads):
        cdef c.tk_sharing *own = &self.machine.sharing
        assert sharing.steps.nbytes == self.executable.program.step_count * sizeof(c.tk_worth)
        with self:
            self.step_worths = sharing.steps
            own.steps = <c.tk_worth *>data(self.step_worths)
            own.all_steps.fixed, own.all_steps.per_row = sharing.all_steps
            own.rows.fixed, own.rows.per_row = sharing.rows
            own.chunk_rows, self.most_threads = sharing.chunk_rows, sharing.most_threads
            self.machine.threads = self.usual_threads = min(threads, sharing.most_threads)

    def lend_to_c(self):
        self.machine.poll = NULL
        return <size_t>&self.machine

    def reset(self):
        with self:
            c.tk_copy_state(
                self.machine.program, data(self.state), data(self.executable.initial_state)
            )
            self.machine.skipped = False

    def call(self, tuple inputs not None, out=None):
        return self.execute(inputs, out, self.executable.match(inputs, out, False))

    def run(self, tuple inputs not None, out=None, threads=None):
        cdef uint32_t count = 0 if threads is None else min(threads, <object>self.most_threads)
        return self.execute(inputs, out, self.executable.match(inputs, out, True), None, count)

    def profile(self, tuple inputs not None, bint timed):
        cdef cnp.npy_intp count = self.executable.program.step_count
        nanoseconds = cnp.PyArray_ZEROS(1, &count, cnp.NPY_UINT64, 0)
        cdef Py_ssize_t rows = self.executable.match(inputs, None, timed)
        self.execute(inputs, None, rows, None, 0, data(nanoseconds))
        return nanoseconds

    def run_clips(self, list clips not None, check):
        cdef Executable executable = self.executable
        cdef size_t ports = executable.program.port_count, count = len(clips), clip
        cdef const uint8_t *initial_state = data(executable.initial_state)
        cdef uint8_t *state = data(self.state)
        cdef const char *error = NULL
        cdef Py_ssize_t *rows = NULL
        cdef uint8_t **pointers = NULL
        cdef uint8_t *saved_state = self.machine.saved_state
        results = []
        self.acquire()
        try:
            rows = <Py_ssize_t *>allocate(count, sizeof(Py_ssize_t))
            pointers = <uint8_t **>allocate(count * ports, sizeof(uint8_t *))
            for clip in range(count):
                rows[clip] = executable.match(clips[clip], None, True)
                if rows[clip] == MISMATCH:
                    return NotImplemented
                results.append(executable.new_outputs(rows[clip]))
                executable.point(pointers + clip * ports, clips[clip], results[clip])
            self.check = check
            self.machine.saved_state = NULL  # there is nothing to go back to
            with nogil:
                for clip in range(count):
                    c.tk_copy_state(self.machine.program, state, initial_state)
                    memcpy(
                        self.machine.regions + c.TK_FIRST_PORT,
                        pointers + clip * ports,
                        ports * sizeof(uint8_t *),
                    )
                    error = c.tk_execute(&self.machine, rows[clip])
                    if error != NULL:
                        break
            if error != NULL:
                raise self.failure(error)
            return results
        finally:
            self.machine.saved_state, self.check = saved_state, None
            self.release()
            PyMem_Free(rows)
            PyMem_Free(pointers)

    cdef object execute(
        self,
        tuple inputs,
        object out,
        Py_ssize_t rows,
        Caller owner=None,
        uint32_t threads=0,
        uint8_t *timings=NULL,
    ):
        if rows == MISMATCH:
            return NotImplemented
        cdef Executable executable = self.executable
        outputs = executable.new_outputs(rows) if out is None else out
        cdef size_t count = 1 if rows == ONE_CALL else rows
        cdef double work = <double>executable.program.work * count
        cdef const char *error

        self.acquire()
        try:
            if owner is not None and owner.current() is not self:  # another thread has moved on
                return NotImplemented
            executable.point(self.machine.regions + c.TK_FIRST_PORT, inputs, outputs)
            self.machine.step_nanoseconds = <uint64_t *>timings
            self.machine.threads = threads or self.usual_threads
            # A live stream runs a row at a time, and would wait to get the GIL back.
            if count <= 1 and work < WORK_WORTH_RELEASING_THE_GIL:
                error = c.tk_execute(&self.machine, count)
            else:
                with nogil:
                    error = c.tk_execute(&self.machine, count)
            self.machine.step_nanoseconds, self.machine.threads = NULL, self.usual_threads
            if error != NULL:
                raise self.failure(error)
            if count:
                self.last_row = 0 if count == 1 else (count - 1) % executable.program.block_rows
        finally:
            self.release()

        if executable.output_count == 1 and type(outputs) is tuple:
            return outputs[0]
        return outputs

    cdef bint should_stop(self) noexcept:
        try:
            PyErr_CheckSignals()
            if self.check is not None:
                self.check()
        except BaseException as interruption:
            self.interruption = interruption
            return True
        return False

    cdef object failure(self, const char *error):
        if error == c.tk_interrupted:
            interruption, self.interruption = self.interruption, None
            return interruption
        reason = error.decode()
        if error == c.tk_too_many_iterations:
            reason += f", which is {self.executable.program.max_loop_iterations}"
        elif error == c.tk_too_much_work:
            reason += f", which is {self.executable.program.max_loop_work}"
        return ValueError(f"{self.executable.labels[self.machine.failed_step]}: {reason}")


ctypedef struct Copy:
    void *target
    const void *source
    size_t nbytes


@cython.final
@cython.auto_pickle(False)
cdef class BoundCall:
    cdef Instance instance
    cdef tuple inputs, outputs
    cdef readonly tuple copies
    cdef Copy *table
    cdef size_t count

    def __cinit__(self, Instance instance not None, tuple inputs, tuple outputs, tuple copies):
        assert instance.executable.match(inputs, outputs, False) == ONE_CALL
        self.instance, self.inputs, self.outputs, self.copies = instance, inputs, outputs, copies
        self.table = <Copy *>allocate(len(copies), sizeof(Copy))
        for target, source in copies:
            self.table[self.count] = Copy(data(target), data(source), target.nbytes)
            self.count += 1

    def __dealloc__(self):
        PyMem_Free(self.table)

    def invoke(self):
        cdef size_t k
        self.instance.acquire()
        for k in range(self.count):
            memcpy(self.table[k].target, self.table[k].source, self.table[k].nbytes)
        self.instance.release()
        try:
            self.instance.execute(self.inputs, self.outputs, ONE_CALL)
        except ValueError as error:
            raise RuntimeError(str(error)) from None


@cython.auto_pickle(False)
cdef class Caller:
    cdef Instance instance

    @property
    def _instance(self):
        return self.current()

    @_instance.setter
    def _instance(self, Instance instance):
        with cython.critical_section(self):
            instance, self.instance = self.instance, instance  # the old one is freed outside

    def __call__(self, *inputs, out=None):
        return self.dispatch(inputs, out, False)

    def _run(self, tuple inputs not None, out):
        return self.dispatch(inputs, out, True)

    @cython.final
    cdef Instance current(self):
        with cython.critical_section(self):
            return self.instance

    @cython.final
    cdef object dispatch(self, tuple inputs, object out, bint timed):
        cdef Instance instance = self.current()
        if instance is not None:
            result = instance.execute(
                inputs, out, instance.executable.match(inputs, out, timed), self
            )
            if result is NotImplemented:
                result = self.on_other_shape(instance, inputs, out, timed)
            if result is not NotImplemented:
                return result
        return self._execute(inputs, out, timed)

    cdef object on_other_shape(self, Instance instance, tuple inputs, object out, bint timed):
        return NotImplemented
