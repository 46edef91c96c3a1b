"""Reads .npy, .npz and raw files."""
