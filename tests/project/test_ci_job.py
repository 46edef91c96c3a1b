"""The commands of the CI job that users copy, in a project that has the keyword spotter."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import soundfile

from support import f32, node, oracle, tensor
from support.command import command, save_model, save_wav

EXAMPLES = Path(__file__).parents[2] / "examples"
LINES = re.findall(r"run: tinykernels (.*)", (EXAMPLES / "ci/model.yml").read_text("utf-8"))
STEPS = {words[0]: words for words in map(shlex.split, LINES)}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "model.tflite", "labels.txt":
        shutil.copy(EXAMPLES / "keyword_spotter" / name, name)
    samples, _ = soundfile.read(EXAMPLES / "keyword_spotter/yes_no.wav", dtype="int16")
    for word, clip in ("yes", samples[:28_800]), ("no", samples[28_800:]):
        Path("test", word).mkdir(parents=True)
        save_wav(Path("test", word, "1.wav"), clip)


def test_a_good_model_passes():
    assert list(STEPS) == ["check", "verify", "eval"]
    for name, words in STEPS.items():
        if name != "verify" or oracle.is_live():
            command(*words)


def test_a_model_that_does_not_fit_fails():
    save_model(Path("model.tflite"), node("NEG", tensor(10_000, f32), tensor(10_000, f32)))
    assert "arena" in command(*STEPS["check"], status=1).output


def test_a_wrong_answer_fails():
    Path("test/yes/1.wav").rename("test/no/2.wav")
    assert "50" in command(*STEPS["eval"], status=1).output


def test_nothing_installs_tinykernels_by_name():
    """pip would take a stranger's higher version from PyPI, even beside --find-links."""
    root = EXAMPLES.parent
    pages = [*root.glob("*.md"), *root.glob("docs/*.md"), *EXAMPLES.rglob("*.yml")]
    lines = [line for page in pages for line in page.read_text("utf-8").splitlines()]
    installs = [line for line in lines if "pip install" in line]
    assert len(installs) > 3
    assert not [line for line in installs if re.search(r"pip install[^`]*[ \"']tinykernels", line)]
