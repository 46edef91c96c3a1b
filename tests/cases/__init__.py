"""Parity cases: seeded models on which we must give TFLM's bytes.

Each file here is a family, and is found by itself (files that start with `_` are not). It holds
functions that draw a model from `rng`:

    from support import Case, cases, f32, i8, i16, one_op, tensor

    @cases(seeds=12, op=["ADD", "SUB"], dtype=[i8, i16, f32])
    def same_shapes(rng, op, dtype):
        shape = rng.shape(rank=(1, 4), high=9)
        a, b, y = (tensor(shape, dtype, *rng.quantization(dtype)) for _ in range(3))
        return Case(one_op(op, [a, b], y, fused_activation_function=rng.integer(0, 3)))

A family whose name starts with `litert_` is loaded with `target="litert"`, and its oracle is
LiteRT's reference kernels.

Each combination of variants is one test, such as `binary.same_shapes-ADD-int8`, which runs all the
seeds. Give a variant as a dict to choose its labels. Stack `@cases` where a product won't do.

    python tools/record_answers.py binary     # after any change; needs only TFLM, not our kernels
    pytest tests/ops/test_parity.py -k binary.    # add --short for first seeds only

On every ISA the test compares calls, `run`, `reset`, a restored state and guard bytes;
with several nodes, also each intermediate tensor, and rewrites on and off.

Models (`support/builders.py`)
    tensor(shape, dtype, scale, zero_point, axis), like(other, shape), variable(...), resource()
    constant(values, scale, zero_point, axis, int4=False); None is an omitted input
    node(op, inputs, outputs, **options), one_op(the same)
    graph(nodes, inputs, outputs), network(main, *subgraphs); inputs and outputs can be inferred
  Options have the schema's snake_case names, and those left out take its defaults. A node with no
  options has no options table, which TFLM reads as zeros.

Values (`support/rng.py`; ranges include both ends)
    rng.integer, uniform, chance, choice, shuffled, shape, scale, scales, quantization, array
  Draw from nothing else, and keep libm (`np.exp`, `math.sin`, a float `**`) and float sums out of
  models and inputs: they must come out the same on every platform.

Case(model, inputs, ...)
    model               A network, a graph, a list of nodes or a file's bytes.
    inputs              A list of steps, each an array or a tuple of arrays; or a function that
                        draws one step. By default, loud and quiet random values.
    steps=6             How many steps to draw.
    specials=True       Drawn floats include NaN, infinities, -0 and denormals.
    libm=True           TFLM calls libm here, so the recorded answer holds only on glibc x86-64.
    legacy_multipliers=True    Load with that option, and ask the older wheel.
    mask=function       `mask(outputs, status)` zeroes in place what TFLM left unwritten in a step.
                        `unless_ready` and `skipped_cycles` are ready-made.
    bound=1e-6          LiteRT's own bits are not portable here. Ours must be within this of them,
                        absolutely plus relatively, and are then recorded in their place.
    resolver="AUTO"     Ask that resolver of LiteRT's, since the reference one has no kernel.
    constant_output=True       Without it, a function whose outputs never vary fails.

In ordinary tests
    assert_both_refuse(model, "part of our message")
    assert_parity(model, inputs)             # the whole check, on one model
    oracle.run(model, steps).outputs         # TFLM's arrays by step and output
    assert_same(actual, expected)            # equal bytes
"""
