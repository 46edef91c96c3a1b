"""Detections, against ESPHome's micro_wake_word."""

import pytest

from support import Rng
from tinykernels._tools.answers.wake_word import Detector


def detected(probabilities, cutoff, window, frames):
    detector = Detector(cutoff, window, frames)
    detector.add(probabilities[:3])
    detector.add(probabilities[3:])
    return [detection.step for detection in detector.detections]


@pytest.mark.parametrize(
    ("cutoff", "probabilities", "steps"),
    [
        (0.8, [255] * 4 + [0] * 9, []),  # the mean is 204, which does not exceed the cutoff of 204
        (0.8, [255] * 200, [4]),  # it cools off only below the cutoff
        (0.8, [255] * 5 + [0] * 32 + [255] * 9, [4]),  # 2 + 96 frames are too few
        (0.8, [255] * 5 + [0] * 33 + [255] * 9, [4, 42]),
        (0.85, [255] * 5 + [0] * 32 + [255] * 5 + [100] + [0] * 5, [4, 43]),  # between inferences
    ],
)
def test_known_streams(cutoff, probabilities, steps):
    assert detected(probabilities, cutoff, 5, 3) == steps


def frame_by_frame(probabilities, cutoff, window, frames):
    """With the firmware's own counters, but listening from the start."""
    level, recent, ignored, is_new = int(cutoff * 255), [0] * window, 0, False
    for frame in range(len(probabilities) * frames):
        if frame % frames == frames - 1:
            recent, is_new = [*recent[1:], probabilities[frame // frames]], True
        if recent[-1] < level:
            ignored = min(ignored + 1, 0)
        if is_new and ignored == 0:
            is_new = False
            if sum(recent) > level * window:
                yield frame // frames
                recent, ignored = [0] * window, -100


@pytest.mark.parametrize("frames", [1, 2, 3, 7, 150, 400])
def test_random_streams(frames):
    rng, total = Rng(frames), 0
    for _ in range(12):
        stream = [rng.choice([0, 100, 200, 255, 255, 255]) for _ in range(300)]
        settings = rng.choice([0, 0.5, 0.7, 0.85]), rng.integer(1, 8), frames
        expected = list(frame_by_frame(stream, *settings))
        assert detected(stream, *settings) == expected
        total += len(expected)
    assert total > 12
