"""The public names, which are a promise, and the rules that keep the packages apart."""

import ast
import dataclasses
import graphlib
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import textwrap
from collections import Counter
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
    """CONTRIBUTING.md says when a line of public_api.txt may go."""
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


def test_the_tools_see_a_network_and_not_the_program_behind_it():
    """Only those that run programs of their own may ask for one."""
    assert not [use for use in uses_of("_program") if not use.startswith("_engine.runtime.")]
    askers = {
        module_name(path)
        for path, tree in SOURCES.items()
        if any(isinstance(part, ast.alias) and part.name == "program_of" for part in ast.walk(tree))
    }
    above = {name for name in askers if name.startswith(("_board", "_data", "_tools", "_cli"))}
    assert above == {"_tools.runner", "_tools.compare.layers"}


def test_ops_ask_the_target_to_round_and_never_read_its_switch():
    assert not [use for use in uses_of("float32_multipliers") if use.startswith("_engine.ops")]
    assert uses_of("float32_multipliers")


def test_the_command_line_only_calls_the_tools():
    """It may name the choices of an option, but it reads and computes nothing."""
    for path in SOURCES:
        if module_name(path).startswith("_cli."):
            imported = {module_name(target) for target in imports_of(path)}
            assert not imported & {"_model", "_data.setup", "_data.outputs", "_tools.runner"}, path


def test_the_top_of_the_package_stays_small():
    assert len([entry for entry in PACKAGE.iterdir() if entry.name != "__pycache__"]) <= 16


def test_no_two_classes_share_a_name():
    """Only `compat` may, since it must use the names of the runtimes that it stands in for."""
    names = [
        part.name.lstrip("_")
        for path, tree in SOURCES.items()
        for part in ast.walk(tree)
        if isinstance(part, ast.ClassDef) and not re.match(r"compat\.[^_]", module_name(path))
    ]
    assert [name for name, count in Counter(names).items() if count > 1] == []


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
            if inspect.isclass(member := getattr(module, name)) and not dataclasses.is_dataclass(
                member
            ):
                assert member.__module__ in ("tinykernels", "tinykernels.signal"), name
    info = tk.Model(to_bytes(node("NEG", tensor(1, f32), tensor(1, f32)))).inputs[0]
    assert type(info).__module__ == "tinykernels._model"


def test_a_model_loads_only_numpy(tmp_path):
    """The libraries for files, tables and plots wait for the tools that use them."""
    (path := tmp_path / "m.tflite").write_bytes(
        to_bytes(node("NEG", tensor(1, f32), tensor(1, f32)))
    )
    script = f"""
        import sys, numpy
        before = set(sys.modules)
        sys.path.insert(0, {str(PACKAGE.parent)!r})
        import tinykernels as tk
        tk.Model({str(path)!r})(numpy.ones(1, "f"))
        tk.Frontend()(numpy.ones(480, "h"))
        print(*{{name.partition(".")[0] for name in set(sys.modules) - before}})
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)], text=True)
    loaded = set(printed.split()) - sys.stdlib_module_names
    assert {name for name in loaded if "cython" not in name} <= {"tinykernels", "numpy"}
