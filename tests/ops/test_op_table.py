"""Every op of the wheel runs here, has parity cases, and is in the docs."""

import pytest

import tinykernels as tk
from support import i8, node, op_table, oracle, tensor, to_bytes
from tinykernels._engine import ops as _ops
from tinykernels._engine.lowering.registry import FUNCTIONS, LITERT_FUNCTIONS
from tinykernels._engine.tflite import schema


@pytest.fixture(scope="module")
def ours():
    _ops.register_all()
    return {name for name, _ in FUNCTIONS if not name.startswith("tk.")}


def test_the_shortcuts_lead_to_their_ops():
    _ops.register_all()
    for module, ops in _ops.COMMON_OPS.items():
        for op in ops.split():
            assert FUNCTIONS[op, False].__module__ == f"{_ops.__name__}.{module}"


def test_every_op_has_a_case_and_the_page_is_current(ours):
    tested = op_table.tested_ops("tflm")
    assert ours - set(op_table.NOT_IN_TFLM) == set(tested)
    added = op_table.tested_ops("litert")
    _ops.register_litert()
    assert {name for name, _ in LITERT_FUNCTIONS} <= set(added)
    current = op_table.PATH.read_text("utf-8")
    assert current == op_table.page(tested, added), "run `python tools/write_op_table.py`"


def test_the_wheel_has_no_builtin_that_we_lack(ours):
    for op in sorted(set(schema.ENUMS["BuiltinOperator"]) - ours - {"CUSTOM"}):
        with pytest.raises(oracle.Refused, match="Didn't find op for builtin"):
            oracle.run(node(op, tensor(1, i8), tensor(1, i8)), [])


def test_one_error_lists_every_missing_op():
    a, b, c, d = (tensor(1, i8) for _ in range(4))
    custom_add = node("ADD", [c, c], d)
    custom_add.is_custom = True
    model = to_bytes([node("TOPK_V2", a, b), node("Mystery", b, c), custom_add])
    with pytest.raises(tk.UnsupportedOpError, match=r"unsupported ops: ADD, Mystery, TOPK_V2\. "):
        tk.Model(model)
