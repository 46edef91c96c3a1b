"""Loaded programs, and the protocol of the objects that run them."""
