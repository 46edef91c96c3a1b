"""Runs a model on files."""
