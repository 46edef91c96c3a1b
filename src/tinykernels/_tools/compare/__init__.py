"""Compares a float model with its quantized form."""
