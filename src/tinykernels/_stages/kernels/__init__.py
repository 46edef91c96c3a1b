"""The public kernel classes and functions: each is a graph of one node."""
