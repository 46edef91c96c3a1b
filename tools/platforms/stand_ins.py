"""Wheels that satisfy a tool's requirement of another runtime, and give it tinykernels instead."""

from __future__ import annotations

import runpy
import shutil
from pathlib import Path

from .host import PYPROJECT, ROOT

_TABLE = runpy.run_path(str(ROOT / "src/tinykernels/compat/_originals.py"))
ORIGINALS, LOCAL_LABEL = _TABLE["ORIGINALS"], _TABLE["LOCAL_LABEL"]

_PROJECT = """\
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "{name}"
version = "{version}"
description = "Not the real {name}: a stand-in that runs models on tinykernels"
readme = {{ content-type = "text/plain", text = '''
This is not {name}, holds none of its code, and does not come from its makers.
It is part of tinykernels, and lets a tool that requires {name} run on that instead,
with TensorFlow Lite Micro's arithmetic. To go back, uninstall it and install the original.
''' }}
license = "Apache-2.0"
requires-python = "{python}"
dependencies = ["tinykernels"]

[tool.setuptools.packages.find]
include = ["{package}*"]
"""
_PACKAGE = '''\
"""Not the real {package}: a stand-in that runs models on tinykernels."""

__version__ = "{version}"
'''
_MODULE = '''\
"""Importing this gives the module of tinykernels that takes its place."""

import importlib
import sys

sys.modules[__name__] = importlib.import_module("tinykernels.compat.{ours}")
'''


def write_project(package: str, folder: Path) -> None:
    original = ORIGINALS[package]
    facts = {"package": package, "version": original.version + LOCAL_LABEL}
    for module, ours in (original.replaced | original.supplied).items():
        path = folder.joinpath(package, *module.split(".")).with_suffix(".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_MODULE.format(ours=ours))
    for inner in (folder / package).glob("**/"):
        (inner / "__init__.py").touch()
    imports = "".join(f"\nfrom . import {module}\n" for module in original.imports)
    (folder / package / "__init__.py").write_text(_PACKAGE.format(**facts) + imports)
    name, python = package.replace("_", "-"), PYPROJECT["project"]["requires-python"]
    (folder / "pyproject.toml").write_text(_PROJECT.format(name=name, python=python, **facts))
    shutil.copy(ROOT / "LICENSE", folder)
