"""Run by an installed copy: uses openWakeWord as its README does, and saves what it computed."""

import sys

import numpy as np
from openwakeword.model import Model

models, recording, results = sys.argv[1:]
detector = Model(
    wakeword_models=[f"{models}/alexa.tflite"],
    melspec_model_path=f"{models}/melspectrogram.tflite",
    embedding_model_path=f"{models}/embedding_model.tflite",
)
scores = [frame["alexa"] for frame in detector.predict_clip(recording, padding=0)]
np.savez(results, features=detector.preprocessor.get_features(16), score=scores[-1])
interpreter = type(detector.models["alexa"])
print(f"{len(scores)} frames on Python {sys.version.split()[0]}, by {interpreter.__module__}")
