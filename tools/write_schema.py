"""Writes src/tinykernels/_engine/tflite/schema.json from the pinned LiteRT's generated bindings.

Run it after changing that pin. A test holds the file against the bindings.
"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as bindings

TARGET = Path(__file__).parents[1] / "src" / "tinykernels" / "_engine" / "tflite" / "schema.json"
SOURCE = inspect.getsource(bindings)
CLASSES = dict(re.findall(r"^class (\w+)\(object\):\n((?:(?: .*)?\n)+)", SOURCE, re.M))


def fields_of(table: str) -> Iterator[tuple[str, list[Any]]]:
    """Yields each field's name, with its slot, kind, default, and what it points to."""
    adding = rf"^def {table}Add(\w+)\(.*\n +builder.Prepend(\w+)Slot\((\d+), .*, (.+)\)$"
    for name, kind, slot, default in re.findall(adding, SOURCE, re.M):
        facts = [int(slot), kind, bool(int(default)) if kind == "Bool" else json.loads(default)]
        if kind == "UOffsetTRelative":
            facts.append(target_of(table, name))
        yield re.sub(r"(?<!^)[A-Z]", r"_\g<0>", name).lower(), facts


def target_of(table: str, field: str) -> str:
    """Returns "string", the name of a table or union, or a vector's element in brackets."""
    (reading,) = re.findall(rf"def {field}\(self.*\n((?:        .*\n)+)", CLASSES[table])
    if ".Union(" in reading:
        attribute = field[0].lower() + field[1:]
        return str(re.findall(rf"self.{attribute} = (\w+)Creator", CLASSES[f"{table}T"])[0])
    if found := re.search(r"obj = (\w+)\(\)", reading):
        element = found[1]
    elif ".String(" in reading:
        element = "string"
    else:
        element = re.findall(r"Get\(flatbuffers.number_types.(\w+)Flags", reading)[0].lower()
    return f"[{element}]" if ".Vector(" in reading else element


def facts() -> dict[str, dict[str, Any]]:
    tables = [name for name in CLASSES if hasattr(getattr(bindings, name), "GetRootAs")]
    enums = [name for name, body in CLASSES.items() if "def " not in body]
    return {
        "enums": {
            name: {k: v for k, v in vars(getattr(bindings, name)).items() if not k.startswith("_")}
            for name in enums
        },
        "tables": {name: dict(fields_of(name)) for name in tables},
    }


def as_text(sections: dict[str, dict[str, Any]]) -> str:
    """Gives each enum and table a line, so that a new pin shows as a short diff."""
    bodies = (
        f'"{section}": {{\n' + ",\n".join(f'"{k}": {json.dumps(v)}' for k, v in entries.items())
        for section, entries in sections.items()
    )
    return "{\n" + "\n},\n".join(bodies) + "\n}\n}\n"


if __name__ == "__main__":
    TARGET.write_text(as_text(facts()), newline="\n")
