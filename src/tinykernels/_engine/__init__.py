"""Turns the bytes of a model into a running program."""
