"""The schema's facts against LiteRT's bindings, and the fields that change what a tensor means."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import constant, f32, graph, i8, network, node, tensor, to_bytes
from support.builders import altered
from support.command import loudness_model
from tinykernels._engine.graph import Sparsity
from tinykernels._engine.tflite import schema
from tinykernels._engine.tflite.objects import object_schema


@pytest.fixture
def bindings():
    return pytest.importorskip("ai_edge_litert.schema_py_generated")


def test_the_table_is_that_of_the_pinned_bindings(bindings):
    tool = runpy.run_path(Path(__file__).parents[2] / "tools" / "write_schema.py")
    assert tool["facts"]() == {"enums": schema.ENUMS, "tables": schema.TABLES}
    for name in schema.TABLES:
        attributes = {key.lower() for key in vars(getattr(bindings, f"{name}T")())}
        assert {field.replace("_", "") for field in schema.fields(name)} == attributes


def plain(value):
    if isinstance(value, list | np.ndarray):
        return [plain(item) for item in list(value)]
    return {k: plain(v) for k, v in vars(value).items()} if hasattr(value, "__dict__") else value


def test_our_reading_classes_agree_with_the_generated_ones(bindings):
    content = to_bytes(loudness_model())
    ours, theirs = (each.Model.GetRootAsModel(content, 0) for each in (object_schema(), bindings))
    assert plain(object_schema().ModelT.InitFromObj(ours)) == plain(
        bindings.ModelT.InitFromObj(theirs)
    )
    for model in ours, theirs:
        port = model.Subgraphs(0).Tensors(model.Subgraphs(0).Inputs(0))
        assert (port.ShapeLength(), port.Shape(2), port.Type()) == (3, 40, 9)
        assert (port.ShapeSignatureIsNone(), port.ShapeSignatureAsNumpy()) == (True, 0)
        assert (port.Sparsity(), port.Quantization().ZeroPoint(0)) == (None, -128)


def dense(weights, **options):
    x, y = tensor((1, 4), f32), tensor((1, 2), f32)
    return network(graph(node("FULLY_CONNECTED", [x, weights, None], y, **options), inputs=x))


def assert_refused_by_name(content, name):
    for target in "tflm", "litert":
        with pytest.raises(tk.ModelError, match=name):
            tk.Model(content, target=target)
    assert name in str(tk.check(content))
    assert not tk.check(content).ok


@pytest.mark.parametrize("name", list(schema.ENUMS["QuantizationDetails"])[1:])
def test_another_scheme_of_quantization(name):
    def with_details(writer, fields):
        return {
            "details": writer._table(name),
            "details_type": schema.ENUMS["QuantizationDetails"][name],
        }

    model = dense(constant(np.ones((2, 4), i8), 0.5))
    assert tk.Model(to_bytes(model), target="litert")(np.ones((1, 4), f32))[0, 0] == 2
    assert_refused_by_name(altered("QuantizationParameters", with_details, model), name)


def test_a_layer_with_a_quantization_of_its_own():
    model = dense(constant(np.ones((2, 4), f32)), quant_spec=[1, 2])
    assert_refused_by_name(to_bytes(model), "quant_spec")


def test_sparse_weights_that_fill_their_buffer():
    """Stored by columns, they are as large as the dense ones, in another order."""
    values = np.arange(8, dtype=f32)
    weights = tensor((2, 4), f32, sparsity=Sparsity(values, [1, 0], [], [4, 2]))
    assert_refused_by_name(to_bytes(dense(weights)), "sparse")
