"""Reads recordings, and takes them through a front end."""
