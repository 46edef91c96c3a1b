"""Reads users' files, turns them into a model's steps, and writes results."""
