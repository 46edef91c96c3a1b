"""Measures a model on a data set."""
