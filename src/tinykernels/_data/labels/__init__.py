"""Reads the names of classes, and which file belongs to which."""
