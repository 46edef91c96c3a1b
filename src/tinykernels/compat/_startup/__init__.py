"""Holds only what Python is to import as a child process starts."""
