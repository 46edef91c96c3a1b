"""The docs' examples run, their commands exist, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import oracle
from support.command import command

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
OTHERS = [ROOT / "benchmarks/results.md", *ROOT.glob("[et]*/*/README.md")]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands_of(page):
    lines = (line for block in blocks_of(page, "sh") for line in block.splitlines())
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tinykernels ")
    ]


def each(pages):
    pages = sorted(page for page in pages if page.exists())
    return pytest.mark.parametrize("page", pages, ids=[str(p.relative_to(ROOT)) for p in pages])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Examples may use a recording, a wake-word model, and the folder `examples`."""
    models = Path(pytest.importorskip("pymicro_wakeword").__file__).with_name("models")
    shutil.copy(models / "okay_nabu.tflite", tmp_path)
    shutil.copy(ROOT / "examples/speech.wav", tmp_path / "recording.wav")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@each([page for page in PAGES if blocks_of(page, "python")])
def test_the_python_examples_run(page, folder):
    """A page's blocks share their names, and the tests that they define are called."""
    names = {}
    for block in blocks_of(page, "python"):
        exec(compile(block, str(page), "exec"), names)
    for name, function in names.items():
        if name.startswith("test_") and oracle.is_live():
            function()


@each([page for page in PAGES if commands_of(page)])
def test_the_commands_run_or_at_least_have_their_options(page, folder):
    for name, *arguments in commands_of(page):
        known = command(name, "--help").output
        assert not [word for word in arguments if word.startswith("-") and word not in known]
        if arguments[0].startswith("examples/") and oracle.is_live():
            command(name, *arguments)


@each(ROOT.glob("docs/*.md"))
def test_a_page_of_the_manual_opens_with_its_job(page):
    title, first, *_ = page.read_text("utf-8").split("\n\n")
    assert title.startswith("# ")
    assert re.match(r"[A-Z`]", first)
    assert not first.startswith("```")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each(PAGES + OTHERS)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
