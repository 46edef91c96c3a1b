import os
from pathlib import Path

import pytest

import tinykernels
from tinykernels._engine.runtime.cache import forget_all


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="run only each parity case's first seed")
    parser.addoption("--one-isa", action="store_true", help="run parity cases on the default ISA")
    parser.addoption("--expect-isa", metavar="ISA", help="stop unless this ISA is the default")


def pytest_sessionstart(session):
    expected = session.config.getoption("expect_isa")
    if expected and tinykernels.isa() != expected:
        raise pytest.UsageError(f"the default ISA is {tinykernels.isa()}, not {expected}")


@pytest.fixture(scope="session")
def corpus():
    """The directory of third-party models (`models/`) and recordings (`data/`)."""
    if not (directory := os.environ.get("TINYKERNELS_CORPUS")):
        pytest.skip("TINYKERNELS_CORPUS is not set")
    assert Path(directory, "models").is_dir(), f"{directory} has no models/ directory"
    return Path(directory)


@pytest.fixture(autouse=True)
def _without_the_programs_of_other_tests():
    forget_all()
