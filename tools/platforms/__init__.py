"""Builds and checks tinykernels for other platforms on one Debian machine, without containers.

Each module with a `main` is behind a `make` target; README.md here lists them.
"""
