"""Implements `tinykernels.signal`."""
