"""Layers planned for the vector kernels, with their weights packed."""
