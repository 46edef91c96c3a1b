"""Reads sensor logs and other tables of numbers."""
