"""Arithmetic that preparation does, in the precision that decides the bits."""


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
