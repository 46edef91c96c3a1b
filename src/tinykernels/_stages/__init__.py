"""Holds what else has state and runs: the core kernels, the audio front ends, and chains."""
