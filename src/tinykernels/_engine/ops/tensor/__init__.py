"""Ops that move, select and reshape elements without computing on them."""
