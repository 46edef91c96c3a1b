"""Reads images, and turns their pixels into a model's input."""
