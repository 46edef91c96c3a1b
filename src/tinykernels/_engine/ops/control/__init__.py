"""Variables, subgraph calls and skipped cycles."""
