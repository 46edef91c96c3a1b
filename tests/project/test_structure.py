"""The public names, which are a promise, and the rules that keep the packages apart."""

import ast
import graphlib
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import tinykernels as tk
from support import f32, node, tensor, to_bytes

PACKAGE = Path(tk.__file__).parent
PROMISED = Path(__file__).parents[1] / "public_api.txt"

# A package imports only from itself and from those before it. So do the parts of the engine.
ORDER = """
    _native _engine _board _model _stages signal compat _data _tools testing _cli __init__ __main__
"""
ENGINE = """
    __init__ errors limits settings graph numerics targets program tflite lowering ops compiler
    runtime
"""
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in sorted(PACKAGE.rglob("*.py"))}


def public_modules():
    yield tk
    for module in pkgutil.walk_packages(tk.__path__, "tinykernels."):
        if "._" not in module.name and not module.name.startswith("tinykernels.include"):
            yield importlib.import_module(module.name)


def parameters(function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def described(name, member):
    if inspect.isfunction(member) or inspect.ismethod(member):
        yield f"{name}{parameters(member)}"
    elif inspect.isclass(member):
        yield name
        ours = [base for base in member.__mro__ if base.__module__.startswith("tinykernels")]
        names = {n for base in ours for n in vars(base) if not n.startswith("_") or n == "__init__"}
        for attribute in sorted(names):
            inner = getattr(member, attribute)
            yield from described(f"{name}.{attribute}", None if inspect.isclass(inner) else inner)
    else:
        yield name


def public_surface():
    seen = set()
    for module in public_modules():
        for name in sorted(module.__all__):
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            yield from described(path, None if id(member) in seen else member)
            seen.add(id(member))


def test_the_public_surface_is_the_promised_one():
    """Add to public_api.txt with care, and never take from it."""
    assert list(public_surface()) == PROMISED.read_text().splitlines()


def module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts)


def imports_of(path):
    """The modules of ours that a file imports, also inside functions and for types alone."""
    for statement in ast.walk(SOURCES[path]):
        if isinstance(statement, ast.ImportFrom) and statement.level:
            folder = path.parents[statement.level - 1]
            base = folder.joinpath(*(statement.module or "").split("."))
            for alias in statement.names:
                named = base / alias.name
                options = [f"{named}.py", named / "__init__.py", f"{base}.py", base / "__init__.py"]
                found = next((Path(each) for each in options if Path(each) in SOURCES), None)
                if found and alias.name != "__version__":
                    yield found


def uses_of(*attributes):
    """Where one is read from anything but `self`."""
    for path, tree in SOURCES.items():
        for use in ast.walk(tree):
            is_wanted = isinstance(use, ast.Attribute) and use.attr in attributes
            if is_wanted and ast.unparse(use.value) != "self":
                yield f"{module_name(path)}:{use.lineno}"


def test_imports_run_one_way():
    def place(path):
        top, inner, *_ = *module_name(path).split("."), ""
        return ORDER.split().index(top), ENGINE.split().index(inner) if top == "_engine" else 0

    for path in SOURCES:
        for target in imports_of(path):
            assert place(target) <= place(path), f"{path} imports {target}"


def test_no_modules_import_each_other():
    graphlib.TopologicalSorter({path: set(imports_of(path)) for path in SOURCES}).prepare()


def test_ops_stay_behind_their_interface():
    inside = uses_of("scope", "builder", "_scope", "_builder")
    assert not [use for use in inside if use.startswith("_engine.ops.")]


def test_only_the_runtime_reads_the_program_of_another_object():
    assert not [
        use for use in uses_of("_program", "_network") if not use.startswith("_engine.runtime.")
    ]


def test_the_compiler_knows_targets_and_not_their_switches():
    engine = "_engine"
    for path in SOURCES:
        if module_name(path).startswith(engine):
            assert "legacy" not in path.read_text("utf-8"), path


def test_examples_use_nothing_private():
    for path in PROMISED.parents[1].glob("examples/**/*.py"):
        for part in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(part, ast.Import | ast.ImportFrom):
                names = [f"{getattr(part, 'module', '')}.{alias.name}" for alias in part.names]
            elif isinstance(part, ast.Attribute) and ast.unparse(part.value) != "self":
                names = [f".{part.attr}"]
            else:
                continue
            private = [name for name in names if re.search(r"\._(?!_|(replace|asdict)$)", name)]
            assert not private, f"{path}:{part.lineno}"


def test_pickles_name_public_modules():
    for module in tk, tk.signal:
        for name in module.__all__:
            if inspect.isclass(member := getattr(module, name)):
                assert member.__module__ in ("tinykernels", "tinykernels.signal"), name
    info = tk.Model(to_bytes(node("NEG", tensor(1, f32), tensor(1, f32)))).inputs[0]
    assert type(info).__module__ == "tinykernels._model"


def test_importing_loads_only_numpy():
    script = (
        "import sys, numpy; before = set(sys.modules); import tinykernels;"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    command = [
        sys.executable,
        "-c",
        f"import sys; sys.path.insert(0, {str(PACKAGE.parent)!r}); {script}",
    ]
    loaded = set(subprocess.check_output(command, text=True).split()) - sys.stdlib_module_names
    assert {name for name in loaded if "cython" not in name} <= {"tinykernels", "numpy"}
