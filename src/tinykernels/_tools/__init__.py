"""Holds a module or folder for each command, and what they share."""
