import numpy as np
import pytest

from support import i8, i16, node, oracle, tensor, to_bytes, variable
from support.side_by_side import assert_alike, plain
from tinykernels._engine import tflite
from tinykernels.compat.tflite_micro import runtime as ours

if not oracle.is_live():
    pytest.skip("needs the tflite-micro wheel", allow_module_level=True)

from tflite_micro import runtime as theirs


def both(content, config="kAllocationRecording"):
    return [
        module.Interpreter.from_bytes(
            content, arena_size=1 << 16, intrepreter_config=module.InterpreterConfig[config]
        )
        for module in (ours, theirs)
    ]


def stream(frames, outputs=1):
    def action(interpreter):
        return [
            (
                interpreter.set_input(frame, 0),
                interpreter.invoke(),
                *map(interpreter.get_output, range(outputs)),
            )
            for frame in frames
        ]

    return action


def test_a_stream_and_its_details(streaming_model, frames):
    interpreters = [module.Interpreter.from_file(streaming_model) for module in (ours, theirs)]
    assert_alike(
        *interpreters,
        lambda it: it.get_input_details(0),
        lambda it: it.get_output_details(0),
        stream(frames),
        lambda it: it.reset(),
        stream(frames[::2, :, ::-1]),
    )
    assert len({output.tobytes() for *_, output in stream(frames)(interpreters[0])}) > 6


def test_mistakes_raise_the_same_types(streaming_model, frames):
    x = frames[0]
    assert_alike(
        *both(streaming_model.read_bytes()),
        *(lambda it, bad=bad: it.set_input(bad, 0) for bad in (None, x[0], x.T, x * 1.0, [1], "x")),
        *(lambda it, index=index: it.set_input(x, index) for index in (-1, 1, None, 0.0)),
        *(lambda it, index=index: it.get_output(index) for index in (-1, 1, None)),
        lambda it: it.get_input_details(1),
        lambda it: it.get_output_details(-1),
        lambda it: it.GetTensor(0, 0),
    )
    unknown = to_bytes(node("NoSuchOp", tensor(1, i8), tensor(1, i8)))
    assert_alike(
        ours.Interpreter,
        theirs.Interpreter,
        lambda cls: cls.from_file(None),
        lambda cls: cls.from_file(streaming_model.parent),
        lambda cls: cls.from_bytes(None),
        lambda cls: cls.from_bytes("text"),
        lambda cls: cls.from_bytes(unknown, arena_size=9999),
        lambda cls: cls.from_file(streaming_model, "registerer"),
        lambda cls: cls.from_file(streaming_model, ["registerer"]),
    )


def test_every_tensor_can_be_kept(streaming_model, frames):
    tensors = tflite.read(streaming_model.read_bytes()).graphs[0].tensors
    numeric = [index for index, t in enumerate(tensors) if not t.special_type]
    interpreters = both(streaming_model.read_bytes(), "kPreserveAllTensors")
    assert_alike(
        *interpreters,
        stream(frames[:3]),
        lambda it: [it.GetTensor(index, 0) for index in numeric],
        lambda it: it.print_allocations(),
    )
    # TFLM crashes on these.
    with pytest.raises(ValueError, match="never holds numbers"):
        interpreters[0].GetTensor(next(i for i in range(9) if i not in numeric), 0)
    with pytest.raises(IndexError):
        interpreters[0].GetTensor(99, 0)


def test_statuses_and_scalars():
    x, y = tensor((1, 1, 1, 2), i8, 1.0), variable((1, 3, 1, 2), i8, 1.0)
    content = to_bytes(node("CIRCULAR_BUFFER", x, y, cycles_max=2))
    frames = np.arange(12, dtype=i8).reshape(6, 1, 1, 1, 2)
    assert_alike(*both(content), stream(frames))
    assert [status for _, status, _ in stream(frames)(both(content)[0])] == [15, 0] * 3

    options = {"stacker_left_context": 1, "stacker_right_context": 0, "stacker_step": 1}
    outputs = [tensor(4, i16), tensor((), bool)]
    stacker = node("SignalStacker", tensor(2, i16), outputs, num_channels=2, **options)
    assert_alike(*both(to_bytes(stacker)), stream(frames.reshape(6, 2).astype(i16), outputs=2))


def test_allocations_are_not_passed_off_as_a_devices(streaming_model, capsys):
    assert ours.Interpreter.from_file(streaming_model, arena_size=1).print_allocations() is None
    assert "no figure for a device" in capsys.readouterr().err


def unpacked(value):
    if isinstance(value, list):
        return [unpacked(item) for item in value]
    if type(value).__name__.endswith("T"):
        return {name: unpacked(item) for name, item in vars(value).items()}
    return plain(value)


def assert_contained(part, whole):
    """Their schema is newer, and has more fields."""
    if isinstance(part, dict):
        for name in part:
            assert_contained(part[name], whole[name])
    elif isinstance(part, list):
        for pair in zip(part, whole, strict=True):
            assert_contained(*pair)
    else:
        assert part == whole


@pytest.mark.parametrize("has_generated_schema", [True, False])
def test_the_schema_helpers(streaming_model, monkeypatch, has_generated_schema):
    if not has_generated_schema:
        monkeypatch.setattr(ours, "_schema", tflite.object_schema)
    content = streaming_model.read_bytes()
    models = [module.convert_bytearray_to_object(content) for module in (ours, theirs)]
    assert_contained(*map(unpacked, models))
    assert_alike(
        ours,
        theirs,
        lambda m: m.count_resource_variables(content),
        lambda m: [m.get_builtin_code_from_operator_code(c) for c in models[0].operatorCodes],
        lambda m: m.get_builtin_code_from_operator_code(
            m.schema_fb.Model.GetRootAs(content, 0).OperatorCodes(0)
        ),
        lambda m: m.schema_fb.BuiltinOperator.VAR_HANDLE,
    )
