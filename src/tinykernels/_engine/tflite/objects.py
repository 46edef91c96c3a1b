"""Reading classes in the style of flatbuffers' generated ones, made from the schema's facts.

Each table `X` gets a class with `GetRootAs` and an accessor for each field, and a class `XT`
whose `InitFromObj` copies the fields into attributes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partialmethod
from types import ModuleType
from typing import Any, Self

import flatbuffers
from flatbuffers import number_types

from . import schema
from .schema import Field


@cache
def object_schema() -> ModuleType:
    module = ModuleType("schema_fb")
    for name, members in schema.ENUMS.items():
        setattr(module, name, type(name, (), members))
    for name in schema.TABLES:
        setattr(module, name, type(name, (_Binding,), _accessors(name)))
        setattr(module, f"{name}T", type(f"{name}T", (_Object,), {}))
    return module


def _capitalized(field: str) -> str:
    return "".join(word.capitalize() for word in field.split("_"))


def _accessors(table: str) -> dict[str, Any]:
    found: dict[str, Any] = {f"GetRootAs{table}": vars(_Binding)["GetRootAs"]}
    for name, field in schema.fields(table).items():
        methods: dict[str, Callable[..., Any]] = {"": _Binding._read}
        if field.target.startswith("["):
            methods |= {"Length": _Binding._length, "IsNone": _Binding._is_none}
        if field.element is not None:
            methods["AsNumpy"] = _Binding._array
        found |= {_capitalized(name) + end: partialmethod(m, field) for end, m in methods.items()}
    return found


def _flags(kind: str) -> Any:
    return getattr(number_types, f"{kind[0].upper()}{kind[1:]}Flags")


class _Binding:
    @classmethod
    def GetRootAs(cls, buf: Any, offset: int = 0) -> Self:
        root = cls()
        root.Init(buf, flatbuffers.Table(buf, 0).Indirect(offset))
        return root

    def Init(self, buf: Any, pos: int) -> None:
        self._tab = flatbuffers.Table(buf, pos)

    def _offset(self, field: Field) -> int:
        return int(self._tab.Offset(4 + 2 * field.slot))

    def _is_none(self, field: Field) -> bool:
        return not self._offset(field)

    def _length(self, field: Field) -> int:
        return 0 if self._is_none(field) else int(self._tab.VectorLen(self._offset(field)))

    def _array(self, field: Field) -> Any:
        offset = self._offset(field)
        return offset and self._tab.GetVectorAsNumpy(_flags(field.target[1:-1]), offset)

    def _read(self, field: Field, index: int = 0) -> Any:
        table, offset, target = self._tab, self._offset(field), field.target.strip("[]")
        if not offset:
            return field.default if field.element is not None or not target else None
        if not target:
            return table.Get(_flags(field.kind), table.Pos + offset)
        if field.element is not None:
            return table.Get(_flags(target), table.Vector(offset) + index * field.element.itemsize)
        link = table.Pos + offset if target == field.target else table.Vector(offset) + 4 * index
        if target == "string":
            return table.String(link)
        if target in schema.ENUMS:  # a union, whose member only the caller knows
            return flatbuffers.Table(table.Bytes, table.Indirect(link))
        return _opened(target, table.Bytes, table.Indirect(link))


def _opened(name: str, buf: Any, pos: int) -> Any:
    table = getattr(object_schema(), name)()
    table.Init(buf, pos)
    return table


class _Object:
    @classmethod
    def InitFromObj(cls, table: _Binding) -> Self:
        unpacked = cls()
        for name in schema.fields(type(table).__name__):
            setattr(unpacked, name[0] + _capitalized(name)[1:], _unpacked_field(table, name))
        return unpacked


def _unpacked_field(table: _Binding, name: str) -> Any:
    fields = schema.fields(type(table).__name__)
    field = fields[name]
    if field.target and table._is_none(field):
        return None
    if field.element is not None:
        return table._array(field)
    if field.target.startswith("["):
        return [_unpacked(table._read(field, index)) for index in range(table._length(field))]
    if field.target not in schema.ENUMS:
        return _unpacked(table._read(field))
    member = schema.names(field.target).get(table._read(fields[f"{name}_type"]), "NONE")
    raw = table._read(field)
    return None if member == "NONE" else _unpacked(_opened(member, raw.Bytes, raw.Pos))


def _unpacked(value: Any) -> Any:
    if not isinstance(value, _Binding):
        return value
    return getattr(object_schema(), f"{type(value).__name__}T").InitFromObj(value)
