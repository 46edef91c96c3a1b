"""Reads a model's outputs as answers: classes, scores and detections."""
