"""Between steps and the maps that they apply."""

from __future__ import annotations

from ...graph import Tensor
from ...program.builder import Builder, Origin, Step, copy_fields
from ...program.maps import Chain, Map
from ...program.memory import Kind, Value
from .flow import Flow

_OPERANDS = "input", "output", "count"


def map_of(step: Step, isa: str) -> Map | None:
    """Returns None unless each element of the output depends on that of the input alone."""
    if not step.kernel.is_pointwise or step.is_idle:
        return None
    values = []
    for name, value in step.fields.items():
        if name in _OPERANDS:
            continue
        if isinstance(value, Value):
            if value.data is None:
                return None
            value = value.data.tobytes()
        values.append((name, value))
    source, target = step.fields["input"].dtype, step.fields["output"].dtype
    return Map(step.kernel.name, isa, source, target, tuple(values))


def map_before(flow: Flow, y: Value, item_bytes: int) -> tuple[Map, Value] | None:
    """Returns the map that made the bytes of `y`, and the bytes that it read, if they are still
    there.
    """
    writers = flow.writers(y.home)
    if y.home.kind is not Kind.ROWS or len(writers) != 1:
        return None
    (step,) = writers
    map_ = map_of(step, flow.builder.settings.isa)
    if map_ is None or map_.target.itemsize != item_bytes:
        return None
    source, target = step.operand("input"), step.operand("output")
    first, misaligned = divmod(y.offset - target.offset, item_bytes)
    if first < 0 or misaligned or y.offset + y.nbytes > target.offset + target.extent:
        return None
    if source.buffer.kind is Kind.CONSTANT or not flow.is_settled(source.buffer, step):
        return None
    shape = (y.nbytes // item_bytes,)
    return map_, source.bytes().view(shape, map_.source, first * map_.source.itemsize)


def steps_for(
    builder: Builder, chain: Chain, x: Value, y: Value, origin: Origin | None
) -> list[Step]:
    """Steps that make all of `y` from all of `x`."""
    if not chain:
        return [builder.new_step("copy", copy_fields(x, y), origin)]
    steps, shape = [], (x.nbytes // chain[0].source.itemsize,)
    for index, map_ in enumerate(chain, 1):
        result = y if index == len(chain) else builder.allocate(Tensor(shape, map_.target), shape)
        operands = x.view(shape, map_.source), result.view(shape, map_.target), shape[0]
        fields = map_.fields() | dict(zip(_OPERANDS, operands, strict=True))
        steps.append(builder.new_step(map_.kernel, fields, origin))
        x = result
    return steps
