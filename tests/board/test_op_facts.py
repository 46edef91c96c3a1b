"""The table of what TFLM's kernels are like."""

from tinykernels._board.op_facts import OPS, facts_for
from tinykernels._engine import ops
from tinykernels._engine.lowering.registry import FUNCTIONS


def test_every_op_of_tflms_has_a_row_and_every_row_an_op():
    ops.register_all()
    registered = {key for key in FUNCTIONS if not key[0].startswith("tk.")}
    assert set(OPS) - {"ethos-u"} == {op for op, _ in registered}


def test_a_custom_op_is_not_the_builtin_of_its_name():
    assert (facts_for("ADD", True).method, facts_for("SignalDelay", False).method) == ("", "")
