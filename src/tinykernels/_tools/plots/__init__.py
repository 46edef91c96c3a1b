"""Draws the PNG files of all commands."""
